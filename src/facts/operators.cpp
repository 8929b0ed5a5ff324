#include "rankscope/operators.hpp"

#include <algorithm>

namespace rankscope {
namespace {

bool isDispatched(const FrameworkCall& call) {
  const std::string_view name = call.name.view();
  return isOperator(call) && name.find("::") != std::string_view::npos &&
         !name.starts_with("autograd::") && !name.starts_with("torch::autograd::");
}

/// One thread runs the ops that the others have queued, in their order.
class TaskQueue {
 public:
  explicit TaskQueue(const RankProfile& rank) {
    for (const FrameworkCall& call : rank.frameworkCalls) {
      if (call.kind != FrameworkCallKind::Queue) continue;
      (call.name.view().starts_with("Dequeue") ? runs_ : entries_).push_back(call.span);
    }
  }

  /// When the op that runs at `time` was queued. A capture may begin with ops in the queue, but
  /// ends with none, so they are counted from its end.
  std::optional<Ns> queuedAt(Ns time) const {
    const auto later = std::ranges::upper_bound(runs_, time, {}, &Interval::start);
    if (later == runs_.begin() || !later[-1].holds(time)) return std::nullopt;
    const auto following = runs_.end() - later;
    if (following >= std::ssize(entries_)) return std::nullopt;
    const Ns queued = entries_.rbegin()[following].start;
    return queued <= time ? std::optional(queued) : std::nullopt;
  }

 private:
  std::vector<Interval> entries_;
  std::vector<Interval> runs_;
};

/// CANN's blocks are named after a kernel, and in some versions begin with `cann::`.
bool isWorkspace(const Allocation& block) {
  const std::string_view name = block.name.view();
  return name.starts_with("cann::") || name.find("::") == std::string_view::npos;
}

}  // namespace

bool isOperator(const FrameworkCall& call) {
  return call.kind == FrameworkCallKind::Op && !call.name.view().starts_with("ProfilerStep#");
}

std::vector<Row> outermostOperators(const RankProfile& rank, const Nesting& nesting) {
  std::vector<Row> found(rank.frameworkCalls.size(), kNoRow);
  for (const Row row : nesting.order) {
    const Row parent = nesting.parents[row];
    if (parent != kNoRow) found[row] = found[parent];
    if (found[row] == kNoRow && isDispatched(rank.frameworkCalls[row])) found[row] = row;
  }
  for (const Row row : nesting.order) {
    if (found[row] == kNoRow) found[row] = row;
  }
  return found;
}

// An allocation records no thread, so the operator that began last counts.
std::vector<Row> allocatingOperators(const RankProfile& rank) {
  if (rank.allocations.empty()) return {};
  std::vector<Row> rows;
  std::vector<ThreadSpan> operators;
  for (Row row = 0; row < std::ssize(rank.frameworkCalls); ++row) {
    if (!isOperator(rank.frameworkCalls[row])) continue;
    rows.push_back(row);
    operators.push_back({rank.frameworkCalls[row].span});
  }
  const auto operatorsAt = [&](const auto& timeOf) {
    std::vector<ThreadSpan> moments;
    for (const Allocation& block : rank.allocations) {
      const Ns time = block.allocatedAt ? timeOf(block, *block.allocatedAt) : -1;
      moments.push_back({{time, time}});
    }
    return innermostHolders(operators, moments);
  };
  const TaskQueue queue(rank);
  std::vector<Row> running = operatorsAt([](const Allocation& /*block*/, Ns time) { return time; });
  const std::vector<Row> queuing = operatorsAt([&](const Allocation& block, Ns time) {
    return isWorkspace(block) ? queue.queuedAt(time).value_or(time) : time;
  });
  const std::vector<Row> parents = nest(operators).parents;
  for (std::size_t i = 0; i < running.size(); ++i) {
    // A block that is named after a running operator is that one's, however it is spelled.
    Row namesake = running[i];
    while (namesake != kNoRow &&
           rank.frameworkCalls[rows[namesake]].name != rank.allocations[i].name) {
      namesake = parents[namesake];
    }
    if (namesake == kNoRow) running[i] = queuing[i];
    if (running[i] != kNoRow) running[i] = rows[running[i]];
  }
  return running;
}

}  // namespace rankscope
