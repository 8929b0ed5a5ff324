// The sends and receives of a group's members: who may talk to whom, and which ops end together.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "facts/clocks.hpp"
#include "rankscope/matching.hpp"

namespace rankscope::matching {

// The ends of one transfer finish up to 3 ms apart on synchronised clocks.
inline constexpr Ns kEndTolerance = 4'000'000;
// Bounds the work for one op where many end within the tolerance.
inline constexpr std::size_t kNearestEnds = 4;

struct Transfer;
using Transfers = std::vector<Transfer>;

struct Transfer {
  Interval span;
  OpKind kind;
  OpRef ref;
  const Transfers* pairedWith = nullptr;  ///< the member of its latest partner
  Ns ready = span.start;  ///< when it and its partners so far had all started, on its own clock
};

/// Two members that may talk, and what to subtract from the second's times to reach the first's.
struct Neighbours {
  Transfers* first;
  Transfers* second;
  Ns offset;

  Interval secondSpan(const Transfer& op) const {
    return {op.span.start - offset, op.span.end - offset};
  }
};

inline bool complement(OpKind a, OpKind b) {
  return a != b || a == OpKind::BatchSendRecv;
}

/// From 1 for ends that coincide toward 0.
inline double closeness(Ns distance) {
  constexpr double kCloseNs = 300'000;
  return 1 / (1 + static_cast<double>(distance) / kCloseNs);
}

/// Calls `visit(other, distance)` for the second's ops that could be the other end of `op`.
void forEndingWith(const Neighbours& pair, const Transfer& op, const auto& visit) {
  Transfers& others = *pair.second;
  const auto after = static_cast<std::size_t>(
      std::partition_point(
          others.begin(), others.end(),
          [&](const Transfer& other) { return pair.secondSpan(other).end < op.span.end; }) -
      others.begin());
  const std::size_t end = std::min(others.size(), after + kNearestEnds);
  for (std::size_t i = after - std::min(after, kNearestEnds); i < end; ++i) {
    const Interval span = pair.secondSpan(others[i]);
    const Ns distance = std::abs(span.end - op.span.end);
    if (distance <= kEndTolerance && complement(op.kind, others[i].kind) &&
        overlap(op.span, span, kClockSlack)) {
      visit(others[i], distance);
    }
  }
}

/// How well the first's ops end with the second's: the sum of their `closeness`, of a sample.
double closenessOf(const Neighbours& pair);

/// The members that may talk, the lower first: as recorded, and for the others as in a pipeline.
std::set<std::pair<std::uint32_t, std::uint32_t>> linksAmong(std::span<const Member> members);

/// Of each member, by end.
std::vector<Transfers> transfersOf(std::span<const Member> members);

/// They point into `transfers`. Clock offsets that the members do not give are estimated.
std::vector<Neighbours> neighboursOf(std::span<const Member> members,
                                     std::vector<Transfers>& transfers);

}  // namespace rankscope::matching
