// Modules come from the Python calls that `with_stack` or `with_modules` records.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "advisor/compare/detail/call_tree.hpp"
#include "rankscope/operators.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

bool startsLike(std::string_view name, std::string_view prefix) {
  return equalsIgnoringCase(name.substr(0, prefix.size()), prefix);
}

bool isModule(const FrameworkCall& call) {
  return call.kind == FrameworkCallKind::Python && startsLike(call.name.view(), "nn.Module:");
}

ThreadSpan moment(Ns time, ThreadId thread) {
  return {{time, time}, thread};
}

/// Some of a rank's calls, nested among themselves.
struct Forest {
  Forest(const RankProfile& rank, const auto& belongs) {
    for (const FrameworkCall& call : rank.frameworkCalls) {
      if (!belongs(call)) continue;
      calls.push_back(&call);
      spans.push_back({call.span, call.thread});
    }
    parents = nest(spans).parents;
  }

  /// The names from the outermost down to `row`.
  std::string path(Row row, std::string_view separator) const {
    std::vector<std::string_view> names;
    for (; row != kNoRow; row = parents[row]) names.push_back(calls[row]->name.view());
    return fmt::to_string(fmt::join(names.rbegin(), names.rend(), separator));
  }

  std::vector<const FrameworkCall*> calls;
  std::vector<ThreadSpan> spans;
  std::vector<Row> parents;
};

class ModuleBuilder {
 public:
  ModuleBuilder(const RankProfile& rank, std::optional<StepId> step, CallTree& tree)
      : rank_(rank), tree_(tree), forward_(rank, [&](const FrameworkCall& call) {
          return isIn(step, call) &&
                 (isModule(call) ||
                  (isOperator(call) && startsLike(call.name.view(), "Optimizer")));
        }) {
    for (std::size_t row = 0; row < forward_.calls.size(); ++row) {
      const FrameworkCall& call = *forward_.calls[row];
      tree.modules.push_back({.name = idOf(std::string(call.name.view())),
                              .start = call.span.start,
                              .parent = forward_.parents[row]});
      callers_.push_back(moment(call.span.start, call.thread));
    }
    addBackwardModules();
    addStacks();
    addOperators();
  }

 private:
  TextId idOf(const std::string& text) {
    const auto [entry, isNew] = textIds_.try_emplace(text, tree_.texts.size());
    if (isNew) tree_.texts.push_back(text);
    return entry->second;
  }

  void addBackwardModules() {
    std::vector<const FrameworkCall*> ops;
    std::vector<ThreadSpan> origins;
    for (const FrameworkCall& call : rank_.frameworkCalls) {
      if (call.forward == kNoRow) continue;
      const FrameworkCall& origin = rank_.frameworkCalls[call.forward];
      ops.push_back(&call);
      origins.push_back(moment(origin.span.start, origin.thread));
    }
    const std::vector<Row> modules = innermostHolders(forward_.spans, origins);
    for (std::size_t i = 0; i < ops.size(); ++i) {
      if (modules[i] == kNoRow) continue;
      tree_.modules.push_back({.name = idOf("[ BACKWARD ]/" + forward_.path(modules[i], "/")),
                               .start = ops[i]->span.start,
                               .isBackward = true});
      backward_.push_back({ops[i]->span, ops[i]->thread});
      // Meanwhile the forward thread waits in `backward()`.
      callers_.push_back(moment(ops[i]->span.start, origins[i].thread));
    }
    const std::vector<Row> parents = nest(backward_).parents;
    for (std::size_t i = 0; i < parents.size(); ++i) {
      tree_.modules[forward_.calls.size() + i].parent = ofBackward(parents[i]);
    }
  }

  Row ofBackward(Row row) const {
    return row == kNoRow ? kNoRow : row + static_cast<Row>(forward_.calls.size());
  }

  void addStacks() {
    const Forest functions(rank_, [](const FrameworkCall& call) {
      return call.kind == FrameworkCallKind::Python && !isModule(call);
    });
    const std::vector<Row> callers = innermostHolders(functions.spans, callers_);
    for (Row row = 0; row < std::ssize(callers); ++row) {
      Module& module = tree_.modules[row];
      if (callers[row] != kNoRow) {
        module.stack = idOf(functions.path(callers[row], ";\n"));
      } else {
        module.stack = module.isBackward ? module.name : idOf(forward_.path(row, ";\n"));
      }
    }
  }

  void addOperators() {
    const std::vector<Call>& calls = tree_.calls;
    std::vector<ThreadSpan> starts;
    starts.reserve(calls.size());
    for (const Call& call : calls) starts.push_back(moment(call.span.start, call.thread));
    std::vector<Row> modules = innermostHolders(forward_.spans, starts);
    const std::vector<Row> backward = innermostHolders(backward_, starts);

    std::vector<Row> operators(calls.size(), kNoRow);  // in its module's list
    for (Row row = 0; row < std::ssize(calls); ++row) {
      if (modules[row] == kNoRow) modules[row] = ofBackward(backward[row]);
      if (modules[row] == kNoRow) continue;
      Module& module = tree_.modules[modules[row]];
      const Row parent = calls[row].parent;
      if (parent != kNoRow && modules[parent] == modules[row] && operators[parent] != kNoRow) {
        operators[row] = operators[parent];
      } else if (calls[row].span.start > module.start) {
        operators[row] = static_cast<Row>(module.operators.size());
        module.operators.push_back({row});
      }
    }
    for (Row row = 0; row < std::ssize(tree_.work); ++row) {
      const Work& work = tree_.work[row];
      if (modules[work.call] == kNoRow) continue;
      Module& module = tree_.modules[modules[work.call]];
      module.selfTime += work.duration;
      if (operators[work.call] != kNoRow)
        module.operators[operators[work.call]].work.push_back(row);
    }
    for (std::size_t row = tree_.modules.size(); row-- > 0;) {
      Module& module = tree_.modules[row];
      module.totalTime += module.selfTime;
      if (module.parent != kNoRow) tree_.modules[module.parent].totalTime += module.totalTime;
    }
  }

  const RankProfile& rank_;
  CallTree& tree_;
  Forest forward_;                    ///< the first of the tree's modules
  std::vector<ThreadSpan> backward_;  ///< the others
  std::vector<ThreadSpan> callers_;   ///< for each module, where its Python stack is found
  std::unordered_map<std::string, TextId> textIds_;
};

}  // namespace

void addModules(const RankProfile& rank, std::optional<StepId> step, CallTree& tree) {
  if (std::ranges::any_of(rank.frameworkCalls, isModule)) ModuleBuilder(rank, step, tree);
}

}  // namespace rankscope::advisor
