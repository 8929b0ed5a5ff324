#include "advisor/compare/totals.hpp"

#include <algorithm>

#include "rankscope/nesting.hpp"

namespace rankscope::advisor {
namespace {

bool isOperator(const FrameworkCall& call) {
  return call.kind == FrameworkCallKind::Op && !call.name.view().starts_with("ProfilerStep#");
}

/// `aten::mm` or `npu::npu_rms_norm`, but no annotation or autograd node that wraps many of them.
bool isDispatched(const FrameworkCall& call) {
  const std::string_view name = call.name.view();
  return isOperator(call) && name.find("::") != std::string_view::npos &&
         !name.starts_with("autograd::") && !name.starts_with("torch::autograd::");
}

/// For each call, the outermost call around or at it that `isWanted`, or the innermost.
std::vector<Row> enclosing(const RankProfile& rank, const Nesting& nesting,
                           bool (*isWanted)(const FrameworkCall&), bool outermost) {
  std::vector<Row> found(rank.frameworkCalls.size(), kNoRow);
  for (const Row row : nesting.order) {
    const Row parent = nesting.parents[row];
    const Row above = parent == kNoRow ? kNoRow : found[parent];
    const bool takesOver = isWanted(rank.frameworkCalls[row]) && (above == kNoRow || !outermost);
    found[row] = takesOver ? row : above;
  }
  return found;
}

KernelTotals kernelsByOperator(const RankProfile& rank, const Nesting& nesting,
                               std::span<const StepId> steps) {
  const std::vector<Row> issuers = enclosing(rank, nesting, isDispatched, /*outermost=*/true);
  const auto keyOf = [&](const Kernel& kernel) {
    const Row call = kernel.frameworkCall;
    if (call == kNoRow) return std::pair(kernel.name, Symbol());
    return std::pair(rank.frameworkCalls[issuers[call] == kNoRow ? call : issuers[call]].name,
                     Symbol());
  };
  return totalKernels(rank, keyOf, steps);
}

KernelTotals kernelsBy(Grouping grouping, const RankProfile& rank, const Nesting& nesting,
                       std::span<const StepId> steps) {
  if (grouping == Grouping::Operator) return kernelsByOperator(rank, nesting, steps);
  if (grouping == Grouping::BareName) {
    return totalKernels(
        rank, [](const Kernel& kernel) { return std::pair(kernel.name, Symbol()); }, steps);
  }
  return totalKernels(rank, grouping == Grouping::Type ? KernelKey::Type : KernelKey::NameAndShapes,
                      steps);
}

std::vector<Ns> selfTimesOf(const RankProfile& rank, const Nesting& nesting) {
  const std::vector<Row> operators = enclosing(rank, nesting, isOperator, /*outermost=*/false);
  std::vector<Ns> self(rank.frameworkCalls.size());
  for (const Row row : nesting.order) {
    if (operators[row] != row) continue;
    self[row] = rank.frameworkCalls[row].span.length();
    const Row parent = nesting.parents[row];
    if (parent != kNoRow && operators[parent] != kNoRow) self[operators[parent]] -= self[row];
  }
  return self;
}

void addCalls(const RankProfile& rank, const Nesting& nesting, std::optional<StepId> step,
              RankTotals& totals) {
  struct Sum {
    Symbol name;
    Timing whole;
    Timing self;
  };
  const std::vector<Ns> self = selfTimesOf(rank, nesting);
  std::vector<Sum> sums(rank.strings.size() + 1);
  for (std::size_t row = 0; row < self.size(); ++row) {
    const FrameworkCall& call = rank.frameworkCalls[row];
    if (!isOperator(call) || (step && call.step != *step)) continue;
    Sum& sum = sums[call.name.index()];
    sum.name = call.name;
    sum.whole.add(call.span.length());
    sum.self.add(std::max<Ns>(self[row], 0));  // children may overlap each other
  }
  std::erase_if(sums, [](const Sum& sum) { return sum.whole.count == 0; });
  std::ranges::sort(sums, {}, [](const Sum& sum) { return sum.name.view(); });
  for (const Sum& sum : sums) {
    totals.calls.rows.push_back({std::string(sum.name.view()), "", sum.whole});
    totals.selfTimes.rows.push_back({std::string(sum.name.view()), "", sum.self});
  }
  totals.calls.steps = totals.selfTimes.steps = totals.kernels.steps;
}

}  // namespace

Grouping groupingNamed(std::string_view name) {
  if (name == "op") return Grouping::Operator;
  if (name == kBareName) return Grouping::BareName;
  return name == "name" ? Grouping::NameAndShapes : Grouping::Type;
}

RankTotals totalsOf(const RankProfile& rank, Grouping grouping, std::optional<StepId> step) {
  std::vector<StepId> steps;
  if (step) steps.push_back(*step);
  const Nesting nesting = nestEvents(rank.frameworkCalls);
  RankTotals totals{kernelsBy(grouping, rank, nesting, steps)};
  addCalls(rank, nesting, step, totals);
  totals.hasStepMarks = !rank.info.steps.empty();
  return totals;
}

}  // namespace rankscope::advisor
