#include "diagnosis/step/roster.hpp"

#include <algorithm>

#include "rankscope/ranking.hpp"

namespace rankscope::diagnosis {
namespace {

/// The op and its other ends.
std::vector<Index> transferOf(Index op, std::span<const std::pair<Index, Index>> transfers) {
  std::vector<Index> ends{op};
  for (const auto& [a, b] : transfers) {
    if (a == op || b == op) ends.push_back(a == op ? b : a);
  }
  std::ranges::sort(ends);
  return ends;
}

}  // namespace

std::vector<Operation> Roster::costliest(const Graph& graph,
                                         std::span<const std::uint64_t> names) const {
  const auto lengthOf = [&](Index op) { return graph.ops[op].end - graph.ops[op].start; };
  struct Candidate {
    Index op;
    const std::vector<Index>* collective;
  };
  std::vector<Candidate> candidates;
  candidates.reserve(collectives.size());
  for (const std::vector<Index>& members : collectives)
    candidates.push_back({std::ranges::max(members, {}, lengthOf), &members});
  for (const std::vector<Index>& own : ops) {
    for (const Index op : own) {
      if (isPointToPoint(graph.ops[op].kind)) candidates.push_back({op, nullptr});
    }
  }
  // Each end of a transfer is a candidate, and a batch has up to three.
  keepLargest(candidates, 3 * GroupStep::kCostliest,
              [&](const Candidate& candidate) { return lengthOf(candidate.op); });

  std::vector<Operation> operations;
  std::vector<Index> shown;
  for (const auto& [op, collective] : candidates) {
    if (operations.size() == GroupStep::kCostliest) break;
    if (std::ranges::count(shown, op) > 0) continue;
    Operation& operation = operations.emplace_back(Operation{names[op], lengthOf(op)});
    for (const Index member : collective != nullptr ? *collective : transferOf(op, transfers)) {
      const Op& own = graph.ops[member];
      operation.spans.emplace_back(graph.tracks[own.track].rank, Interval{own.start, own.end});
      if (collective == nullptr) shown.push_back(member);
    }
  }
  return operations;
}

std::vector<MemberStep> Roster::totals(const Graph& graph) const {
  std::vector<MemberStep> members;
  members.reserve(tracks.size());
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    MemberStep total{graph.tracks[tracks[i]].rank, static_cast<std::int32_t>(ops[i].size())};
    for (const Index index : ops[i]) {
      const Op& op = graph.ops[index];
      total.elapsed += op.end - op.start;
      if (op.waitsOn == kNone) continue;
      const Meeting& meeting = graph.meetings[op.waitsOn];
      if (meeting.size < 2 && !graph.channels[meeting.channel].isPair) continue;
      const Ns ready = std::min(graph.readyOf(op), op.end);
      total.wait += ready - op.start;
      total.transfer += op.end - ready;
    }
    members.push_back(total);
  }
  return members;
}

}  // namespace rankscope::diagnosis
