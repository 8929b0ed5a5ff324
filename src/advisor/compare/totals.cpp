#include "advisor/compare/totals.hpp"

#include <algorithm>
#include <map>

#include "rankscope/operators.hpp"
#include "rankscope/rank_time.hpp"

namespace rankscope::advisor {
namespace {

/// A timing for each name.
class Sums {
 public:
  explicit Sums(const RankProfile& rank) : sums_(rank.strings.size() + 1) {}

  void add(Symbol name, Ns time) {
    sums_[name.index()].first = name;
    sums_[name.index()].second.add(time);
  }

  KernelTotals totals(int steps) const {
    KernelTotals totals{.steps = steps};
    for (const auto& [name, timing] : sums_) {
      if (timing.count > 0) totals.rows.push_back({std::string(name.view()), "", timing});
    }
    std::ranges::sort(totals.rows, {}, &KernelTotal::name);
    return totals;
  }

 private:
  std::vector<std::pair<Symbol, Timing>> sums_;
};

/// An operator's call counts once, with all its kernels. A kernel without one goes by its name.
Sums kernelsByOperator(const RankProfile& rank, const Nesting& nesting,
                       std::optional<StepId> step) {
  const std::vector<Row> issuers = outermostOperators(rank, nesting);
  std::vector<std::optional<Ns>> times(issuers.size());
  Sums sums(rank);
  for (const Kernel& kernel : rank.kernels) {
    if (step && kernel.step != *step) continue;
    if (kernel.frameworkCall == kNoRow) {
      sums.add(kernel.name, kernel.span.length());
    } else {
      std::optional<Ns>& time = times[issuers[kernel.frameworkCall]];
      time = time.value_or(0) + kernel.span.length();
    }
  }
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (const std::optional<Ns> time = times[row]) sums.add(rank.frameworkCalls[row].name, *time);
  }
  return sums;
}

/// For each thread, when it waited for its device or for other hosts.
std::map<ThreadId, IntervalSet> synchronisationsOf(const RankProfile& rank) {
  std::vector<std::optional<IdleCause>> causes(rank.strings.size() + 1);
  std::map<ThreadId, std::vector<Interval>> spans;
  const auto add = [&](const HostEvent& call) {
    std::optional<IdleCause>& cause = causes[call.name.index()];
    if (!cause) cause = causeOfCall(call.name.view());
    if (cause == IdleCause::Sync || cause == IdleCause::Barrier)
      spans[call.thread].push_back(call.span);
  };
  std::ranges::for_each(rank.cannCalls, add);
  for (const FrameworkCall& call : rank.frameworkCalls) {
    if (isOperator(call)) add(call);
  }
  std::map<ThreadId, IntervalSet> waits;
  for (auto& [thread, ofThread] : spans) waits[thread] = IntervalSet(std::move(ofThread));
  return waits;
}

/// For each operator, `timeOf` it less that of the operators inside.
std::vector<Ns> selfTimesOf(const RankProfile& rank, const Nesting& nesting, const auto& timeOf) {
  std::vector<Row> innermost(rank.frameworkCalls.size(), kNoRow);
  std::vector<Ns> self(rank.frameworkCalls.size());
  for (const Row row : nesting.order) {
    const Row parent = nesting.parents[row];
    const Row above = innermost[row] = parent == kNoRow ? kNoRow : innermost[parent];
    if (!isOperator(rank.frameworkCalls[row])) continue;
    innermost[row] = row;
    self[row] = timeOf(rank.frameworkCalls[row]);
    if (above != kNoRow) self[above] -= self[row];
  }
  return self;
}

void addCalls(const RankProfile& rank, const Nesting& nesting, std::optional<StepId> step,
              RankTotals& totals) {
  std::map<ThreadId, IntervalSet> waits = synchronisationsOf(rank);
  const std::vector<Ns> self =
      selfTimesOf(rank, nesting, [](const FrameworkCall& call) { return call.span.length(); });
  const std::vector<Ns> waited = selfTimesOf(rank, nesting, [&](const FrameworkCall& call) {
    return waits[call.thread].clippedTo(call.span).length();
  });
  Sums calls(rank);
  Sums selfTimes(rank);
  Sums hostTimes(rank);
  for (std::size_t row = 0; row < self.size(); ++row) {
    const FrameworkCall& call = rank.frameworkCalls[row];
    if (!isOperator(call) || (step && call.step != *step)) continue;
    calls.add(call.name, call.span.length());
    selfTimes.add(call.name, std::max<Ns>(self[row], 0));  // children may overlap each other
    hostTimes.add(call.name, std::max<Ns>(self[row] - std::max<Ns>(waited[row], 0), 0));
  }
  totals.calls = calls.totals(totals.kernels.steps);
  totals.selfTimes = selfTimes.totals(totals.kernels.steps);
  totals.hostTimes = hostTimes.totals(totals.kernels.steps);
}

}  // namespace

Grouping groupingNamed(std::string_view name) {
  if (name == "op") return Grouping::Operator;
  return name == "name" ? Grouping::NameAndShapes : Grouping::Type;
}

RankTotals totalsOf(const RankProfile& rank, Grouping grouping, std::optional<StepId> step) {
  std::vector<StepId> steps;
  if (step) steps.push_back(*step);
  const Nesting nesting = nestEvents(rank.frameworkCalls);
  RankTotals totals{
      .hasStepMarks = !rank.info.steps.empty(),
      .kernelsByName = totalKernels(
          rank, [](const Kernel& kernel) { return std::pair(kernel.name, Symbol()); }, steps),
      .hasKernelTypes = std::ranges::any_of(
          rank.kernels, [](const Kernel& kernel) { return !kernel.type.view().empty(); })};
  const KernelKey key = grouping == Grouping::Type ? KernelKey::Type : KernelKey::NameAndShapes;
  totals.kernels = grouping == Grouping::Operator
                       ? kernelsByOperator(rank, nesting, step).totals(totals.kernelsByName.steps)
                       : totalKernels(rank, key, steps);
  addCalls(rank, nesting, step, totals);
  return totals;
}

}  // namespace rankscope::advisor
