#include "recipes/communication/transfers.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace rankscope::recipes {
namespace {

bool namesItsEnds(const Stage& stage) {
  return stage.ops.empty() || (std::ranges::any_of(stage.ends, &Ends::areKnown) &&
                               std::ranges::none_of(stage.ends, &Ends::areSeveral));
}

std::vector<OpPair> pairByEnds(std::span<const Stage> stages) {
  struct Side {
    std::vector<TimedOp> ops;
    std::vector<OpRef> refs;
  };
  std::map<std::pair<std::int32_t, std::int32_t>, std::array<Side, 2>> links;
  for (std::uint32_t stage = 0; stage < stages.size(); ++stage) {
    for (std::uint32_t op = 0; op < stages[stage].ops.size(); ++op) {
      const Ends& ends = stages[stage].ends[op];
      if (!ends.areKnown()) continue;
      Side& side = links[std::minmax(ends.own, ends.other)][ends.own < ends.other ? 0 : 1];
      side.ops.push_back(stages[stage].ops[op]);
      side.refs.push_back({stage, op});
    }
  }
  std::vector<OpPair> pairs;
  for (const auto& [ranks, sides] : links) {
    const std::array<Member, 2> members{Member{sides[0].ops}, Member{sides[1].ops}};
    for (const auto& [first, second] : matchTransfers(members)) {
      pairs.push_back({sides[0].refs[first.op], sides[1].refs[second.op]});
    }
  }
  return pairs;
}

/// The ends of a plain pipeline have half the transfers of an inner stage. Those of an interleaved
/// one, which also talk to each other, have at least three quarters.
bool isRing(std::span<const Stage> stages) {
  std::size_t inner = 0;
  for (std::size_t i = 1; i + 1 < stages.size(); ++i) inner = std::max(inner, stages[i].ops.size());
  const std::size_t ends = stages.front().ops.size() + stages.back().ops.size();
  return inner > 0 && 4 * ends > 5 * inner;
}

std::vector<OpPair> pairByTimes(std::span<const Stage> stages) {
  // Given an unknown clock offset to choose, even ranks that never talk would seem to.
  const std::size_t linkCount = stages.size() - (isRing(stages) ? 0 : 1);
  std::vector<Member> members(stages.size());
  for (std::uint32_t i = 0; i < stages.size(); ++i) {
    members[i].ops = stages[i].ops;
    if (i < linkCount) members[i].peers = {static_cast<std::uint32_t>((i + 1) % stages.size())};
  }
  return matchTransfers(members);
}

}  // namespace

std::vector<Ends> endsOf(const RankProfile& rank) {
  const Symbol record = rank.strings.find("Notify_Record");
  const Symbol wait = rank.strings.find("Notify_Wait");
  std::vector<Ends> ends(rank.commOps.size());
  for (const CommTask& task : rank.commTasks) {
    if (task.op == kNoRow || !task.type || (task.type != record && task.type != wait)) continue;
    // The streams of one rank notify each other too.
    if (task.source == kUnknown || task.destination == kUnknown ||
        task.source == task.destination) {
      continue;
    }
    Ends& seen = ends[task.op];
    if (seen.own == kUnknown) seen = {task.source, task.destination};
    seen.areSeveral |= seen.own != task.source || seen.other != task.destination;
  }
  return ends;
}

std::vector<OpPair> pairTransfers(std::span<const Stage> stages) {
  return std::ranges::all_of(stages, namesItsEnds) ? pairByEnds(stages) : pairByTimes(stages);
}

}  // namespace rankscope::recipes
