// Bringing the hosts' clocks together. Nothing synchronises them, but the members of a collective
// end at nearly the same moment, and none ends before all have started.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "rankscope/communication.hpp"
#include "rankscope/intervals.hpp"

namespace rankscope {

/// How far apart the members of a collective or a transfer end on one clock: 3 ms has been seen.
inline constexpr Ns kWidestSkew = 5'000'000;
/// How far two ops that ran together may seem apart through errors of the clocks.
inline constexpr Ns kClockSlack = 1'000'000;

/// The root of a broadcast, reduce or scatter need not end with the others.
constexpr bool endsTogether(OpKind kind) {
  return kind != OpKind::Broadcast && kind != OpKind::Reduce && kind != OpKind::Scatter;
}

constexpr bool overlap(Interval a, Interval b, Ns slack) {
  return a.start <= b.end + slack && b.start <= a.end + slack;
}

/// Two ranks' ops that ran together, each on its own clock.
using OpSpans = std::pair<Interval, Interval>;

struct ClockDifference {
  Ns offset = 0;     ///< the second's clock less the first's
  double error = 0;  ///< ns
};

/// From at least one pair.
ClockDifference clockDifference(std::span<const OpSpans> ops);

class ClockSolver {
 public:
  /// `hosts[i]` is the host of rank i. Ranks of a host share its clock, unless their ops disprove
  /// it.
  explicit ClockSolver(std::vector<int> hosts) : hosts_(std::move(hosts)) {}

  void addMeetings(int first, int second, std::span<const OpSpans> ops);
  void forgetMeetings() { edges_.clear(); }

  /// What a call of `addMeetings` found: the second's clock less the first's.
  struct Edge {
    int first;
    int second;
    Ns offset;
    double error;  ///< ns
  };
  const std::vector<Edge>& edges() const { return edges_; }
  void add(const Edge& edge) { edges_.push_back(edge); }

  struct Clock {
    Ns offset = 0;   ///< to subtract from the rank's times
    int anchor = 0;  ///< offsets are comparable between ranks with the same anchor
  };
  /// By rank.
  std::vector<Clock> solve() const;

 private:
  std::vector<int> hosts_;
  std::vector<Edge> edges_;
};

}  // namespace rankscope
