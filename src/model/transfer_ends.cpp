#include "model/transfer_ends.hpp"

#include <set>
#include <tuple>
#include <utility>

#include "rankscope/ranking.hpp"

namespace rankscope::matching {
namespace {

struct Fit {
  double share = 0;  ///< of the ops that have another ending with them
  double closeness = 0;
};

Fit fitOf(const Neighbours& pair) {
  constexpr std::size_t kScored = 128;
  const std::span scored = leading(*pair.first, kScored);
  Fit fit;
  std::size_t matched = 0;
  for (std::size_t i = 0; i < scored.size(); ++i) {
    // Nearly all offsets that are tried are hopeless, and show it early.
    constexpr std::size_t kTrial = 8;
    if (i == kTrial && matched < 2 && pair.first->size() < 3 * pair.second->size()) return {};
    double best = 0;
    forEndingWith(pair, scored[i], [&](const Transfer&, Ns distance) {
      best = std::max(best, closeness(distance));
    });
    fit.closeness += best;
    matched += best > 0 ? 1 : 0;
  }
  fit.share = static_cast<double>(matched) / static_cast<double>(std::max<std::size_t>(
                                                 1, std::min(scored.size(), pair.second->size())));
  return fit;
}

/// The offset at which most ops end together. A pipeline repeats itself, but an offset that is
/// wrong by a period leaves ops over and fits the rest less closely. A `known` offset is only
/// corrected, and only if it fits badly: a middle stage shares half its ops with each neighbour.
Ns estimateOffset(Transfers& first, Transfers& second, std::optional<Ns> known) {
  constexpr std::size_t kFirstTried = 6;
  constexpr std::size_t kSecondTried = 24;
  constexpr Ns kLargestCorrection = 20'000'000;
  Ns best = known.value_or(0);
  const Fit given = fitOf({&first, &second, best});
  if (known && given.share > 0.2) return best;
  double toBeat = known ? 2 * given.closeness + 1 : given.closeness;
  for (const Transfer& a : leading(first, kFirstTried)) {
    for (const Transfer& b : leading(second, kSecondTried)) {
      const Ns offset = b.span.end - a.span.end;
      if (!complement(a.kind, b.kind) || (known && std::abs(offset - *known) > kLargestCorrection))
        continue;
      const double fit = fitOf({&first, &second, offset}).closeness;
      if (fit > toBeat) std::tie(best, toBeat) = std::pair(offset, fit);
    }
  }
  return best;
}

/// The ends of a chain have half as many ops as its middle. In a ring, they have about as many.
bool isChain(const std::vector<Transfers>& transfers) {
  std::size_t most = 0;
  for (const Transfers& ops : transfers) most = std::max(most, ops.size());
  return transfers.front().size() * 3 <= most * 2 && transfers.back().size() * 3 <= most * 2;
}

}  // namespace

std::vector<Transfers> transfersOf(std::span<const Member> members) {
  std::vector<Transfers> all(members.size());
  for (std::uint32_t member = 0; member < members.size(); ++member) {
    for (std::uint32_t op = 0; op < members[member].ops.size(); ++op) {
      const TimedOp& timed = members[member].ops[op];
      if (isPointToPoint(timed.kind)) all[member].push_back({timed.span, timed.kind, {member, op}});
    }
    std::ranges::stable_sort(all[member], {}, [](const Transfer& op) { return op.span.end; });
  }
  return all;
}

std::vector<Neighbours> neighboursOf(std::span<const Member> members,
                                     std::vector<Transfers>& transfers) {
  const auto count = static_cast<std::uint32_t>(members.size());
  std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
  for (std::uint32_t member = 0; member < count; ++member) {
    for (const std::uint32_t peer : members[member].peers) pairs.insert(std::minmax(member, peer));
  }
  if (pairs.empty()) {
    for (std::uint32_t member = 1; member < count; ++member) pairs.emplace(member - 1, member);
    if (!isChain(transfers)) pairs.emplace(0, count - 1);
  }
  std::vector<Neighbours> neighbours;
  for (const auto& [a, b] : pairs) {
    if (a == b) continue;
    std::optional<Ns> known;
    if (members[a].clockOffset && members[b].clockOffset)
      known = *members[b].clockOffset - *members[a].clockOffset;
    neighbours.push_back(
        {&transfers[a], &transfers[b], estimateOffset(transfers[a], transfers[b], known)});
  }
  return neighbours;
}

}  // namespace rankscope::matching
