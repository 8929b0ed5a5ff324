#include "facts/transfer_ends.hpp"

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

/// The ends of a plain pipeline have half the transfers of an inner stage. Those of an interleaved
/// one, which also talk to each other, have at least three quarters.
bool isRing(std::span<const Member> members) {
  const auto transfersIn = [](const Member& member) {
    return std::ranges::count_if(member.ops, isPointToPoint, &TimedOp::kind);
  };
  std::ptrdiff_t inner = 0;
  for (std::size_t i = 1; i + 1 < members.size(); ++i)
    inner = std::max(inner, transfersIn(members[i]));
  return inner > 0 && 4 * (transfersIn(members.front()) + transfersIn(members.back())) > 5 * inner;
}

}  // namespace

double closenessOf(const Neighbours& pair) {
  return fitOf(pair).closeness;
}

std::set<std::pair<std::uint32_t, std::uint32_t>> linksAmong(std::span<const Member> members) {
  const auto count = static_cast<std::uint32_t>(members.size());
  std::set<std::pair<std::uint32_t, std::uint32_t>> links;
  std::vector<bool> isKnown(count);
  for (std::uint32_t member = 0; member < count; ++member) {
    if (members[member].hasAbsentPeer) isKnown[member] = true;
    for (const std::uint32_t peer : members[member].peers) {
      if (peer == member) continue;
      links.insert(std::minmax(member, peer));
      isKnown[member] = isKnown[peer] = true;
    }
  }
  // Given an unknown clock offset to choose, even ranks that never talk would seem to.
  const auto guess = [&](std::uint32_t a, std::uint32_t b) {
    const auto isSilent = [&](std::uint32_t member) {
      return members[member].peers.empty() && !members[member].hasAbsentPeer;
    };
    if (!isKnown[a] || !isKnown[b] || (isSilent(a) && isSilent(b))) links.emplace(a, b);
  };
  for (std::uint32_t member = 1; member < count; ++member) guess(member - 1, member);
  if (isRing(members)) guess(0, count - 1);
  return links;
}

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
  std::vector<Neighbours> neighbours;
  for (const auto& [a, b] : linksAmong(members)) {
    std::optional<Ns> known;
    if (members[a].clockOffset && members[b].clockOffset)
      known = *members[b].clockOffset - *members[a].clockOffset;
    neighbours.push_back(
        {&transfers[a], &transfers[b], estimateOffset(transfers[a], transfers[b], known)});
  }
  return neighbours;
}

}  // namespace rankscope::matching
