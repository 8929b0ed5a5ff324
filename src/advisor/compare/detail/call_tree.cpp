#include "advisor/compare/detail/call_tree.hpp"

#include <algorithm>

#include "rankscope/kernel_work.hpp"
#include "rankscope/operators.hpp"

namespace rankscope::advisor {
namespace {

template <typename T>
std::span<const T> partOf(const std::vector<T>& byCall, const std::vector<Call>& calls, Row call) {
  if (call == kNoRow) return {};
  return {std::ranges::lower_bound(byCall, call, {}, &T::call),
          std::ranges::lower_bound(byCall, calls[call].end, {}, &T::call)};
}

class TreeBuilder {
 public:
  TreeBuilder(const RankProfile& rank, std::optional<StepId> step)
      : rank_(rank),
        textIds_(rank.strings.size() + 1),
        places_(rank.frameworkCalls.size() + rank.cannCalls.size(), kNoRow) {
    std::vector<Row> sources;
    std::vector<Call> calls;
    const auto add = [&](const HostEvent& event, std::size_t source) -> Call& {
      sources.push_back(static_cast<Row>(source));
      return calls.emplace_back(
          Call{.name = idOf(event.name), .span = event.span, .thread = event.thread});
    };
    for (std::size_t row = 0; row < rank.frameworkCalls.size(); ++row) {
      const FrameworkCall& op = rank.frameworkCalls[row];
      if (!isOperator(op) || !isIn(step, op)) continue;
      Call& call = add(op, row);
      call.shapes = idOf(op.inputShapes);
      call.types = idOf(op.inputTypes);
      call.stack = idOf(op.stack);
    }
    for (std::size_t row = 0; isGpu() && row < rank.cannCalls.size(); ++row) {
      if (isIn(step, rank.cannCalls[row]))
        add(rank.cannCalls[row], rank.frameworkCalls.size() + row);
    }
    arrange(calls, sources);
  }

  void addWork(Convention convention) {
    const std::vector<KernelClass> classes = classesOf(rank_.kernels);
    for (std::size_t row = 0; row < classes.size(); ++row) {
      const Kernel& kernel = rank_.kernels[row];
      if (classes[row] == KernelClass::Twin && convention == Convention::Traces) continue;
      add(kernel, kernel.name,
          {.core = idOf(kernel.core),
           .shapes = idOf(kernel.inputs.shapes),
           .taskId = kernel.taskId});
    }
    if (convention == Convention::Traces) {
      for (const CommOp& op : rank_.commOps) add(op, op.name, {});
      for (const Task& task : rank_.tasks) {
        const bool isFilling = isGpu() && task.type.view() == "MEMSET_ASYNC";
        if (task.role == TaskRole::Other && !isFilling)
          add(task, task.type, {.taskId = task.taskId});
      }
    }
    std::ranges::stable_sort(tree.work, {}, &Work::call);
  }

  void addBlocks() {
    const std::vector<Row> operators = allocatingOperators(rank_);
    for (std::size_t i = 0; i < operators.size(); ++i) {
      const Allocation& block = rank_.allocations[i];
      if (operators[i] == kNoRow || places_[operators[i]] == kNoRow || block.bytes <= 0) continue;
      tree.blocks.push_back({places_[operators[i]], idOf(block.name), block.bytes,
                             block.allocatedAt.value_or(0), block.releasedAt});
    }
    std::ranges::stable_sort(tree.blocks, {}, &Block::call);
  }

  CallTree tree;

 private:
  bool isGpu() const { return rank_.info.producer == Producer::Gpu; }

  TextId idOf(Symbol text) {
    TextId& id = textIds_[text.index()];
    if (id != 0 || text.view().empty()) return id;
    tree.texts.emplace_back(text.view());
    return id = tree.texts.size() - 1;
  }

  void arrange(const std::vector<Call>& calls, const std::vector<Row>& sources) {
    const Nesting nesting = nestEvents(calls);
    std::vector<Row> roots(calls.size());
    for (Row next = 0; const Row row : nesting.order) {
      roots[row] = nesting.parents[row] == kNoRow ? next++ : roots[nesting.parents[row]];
    }
    std::vector<Row> order = nesting.order;
    std::ranges::stable_sort(order, {}, [&](Row row) { return roots[row]; });
    for (const Row row : order) {
      const Row place = places_[sources[row]] = static_cast<Row>(tree.calls.size());
      Call& call = tree.calls.emplace_back(calls[row]);
      call.end = place + 1;
      if (nesting.parents[row] == kNoRow) continue;
      call.parent = places_[sources[nesting.parents[row]]];
      call.depth = tree.calls[call.parent].depth + 1;
    }
    for (std::size_t place = tree.calls.size(); place-- > 0;) {
      const Call& call = tree.calls[place];
      if (call.parent == kNoRow) continue;
      tree.calls[call.parent].end = std::max(tree.calls[call.parent].end, call.end);
    }
  }

  void add(const DeviceEvent& event, Symbol name, Work work) {
    if (isGpu() && event.launch != kNoRow) {
      work.call = places_[rank_.frameworkCalls.size() + event.launch];
    } else if (event.frameworkCall != kNoRow) {
      work.call = places_[event.frameworkCall];
    }
    if (work.call == kNoRow) return;
    work.name = idOf(name);
    work.duration = event.span.length();
    tree.work.push_back(work);
  }

  const RankProfile& rank_;
  std::vector<TextId> textIds_;  ///< by symbol
  std::vector<Row> places_;      ///< in the tree, of the framework's calls and then of CANN's
};

}  // namespace

std::vector<Row> CallTree::childrenOf(Row call) const {
  const Row end = call == kNoRow ? static_cast<Row>(calls.size()) : calls[call].end;
  std::vector<Row> children;
  for (Row child = call + 1; child < end; child = calls[child].end) children.push_back(child);
  return children;
}

std::span<const Work> CallTree::workOf(Row call) const {
  return partOf(work, calls, call);
}

std::span<const Block> CallTree::blocksOf(Row call) const {
  return partOf(blocks, calls, call);
}

std::optional<ThreadId> backwardThreadOf(const RankProfile& rank) {
  for (const FrameworkCall& call : rank.frameworkCalls) {
    if (call.forward != kNoRow && rank.frameworkCalls[call.forward].thread != call.thread) {
      return call.thread;
    }
  }
  return std::nullopt;
}

CallTree callTreeOf(const RankProfile& rank, std::optional<StepId> step, Convention convention) {
  TreeBuilder builder(rank, step);
  builder.addWork(convention);
  builder.addBlocks();
  builder.tree.backwardThread = backwardThreadOf(rank);
  return std::move(builder.tree);
}

}  // namespace rankscope::advisor
