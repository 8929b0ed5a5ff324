#include "diagnosis/budget/budget.hpp"

#include <algorithm>

#include "diagnosis/budget/axes.hpp"

namespace rankscope::diagnosis {
namespace {

/// Below the rounding of `verdict.json`.
constexpr double kShortestLineUs = 0.05;

/// By detail, in any one unit.
using Weights = std::map<std::string, double>;

/// Nanoseconds on the mean rank in the mean step.
class Ledger {
 public:
  void add(BudgetPart part, std::string_view detail, double time) {
    times_[{part, std::string(detail)}] += time;
  }

  void share(BudgetPart part, const Weights& weights, double time) {
    double total = 0;
    for (const auto& entry : weights) total += entry.second;
    if (total <= 0) return add(part, kUnknownDetail, time);
    for (const auto& [detail, weight] : weights) add(part, detail, time * weight / total);
  }

  Budget lines() const {
    Budget budget;
    for (const auto& [key, time] : times_) {
      if (time / 1e3 >= kShortestLineUs) budget.push_back({key.first, key.second, time / 1e3});
    }
    std::ranges::stable_sort(
        budget, {}, [](const BudgetLine& line) { return std::pair(line.part, -line.usPerStep); });
    return budget;
  }

 private:
  std::map<std::pair<BudgetPart, std::string>, double> times_;
};

/// What one rank adds to the mean rank's step, in nanoseconds. The four add up to its period.
struct Contribution {
  double compute = 0;
  double idle = 0;
  double waiting = 0;
  double transfer = 0;
};

/// The profiler's columns are rounded, and in a damaged dump need not add up.
std::map<int, Contribution> contributionsOf(const Job& job) {
  std::map<int, Contribution> all;
  for (const auto& entry : job.steps) {
    const double weight = 1 / static_cast<double>(job.steps.size() * entry.second.ranks.size());
    for (const RankMeasure& measure : entry.second.ranks) {
      double left = measure.period;
      const auto take = [&](double time) {
        const double taken = std::clamp(time, 0.0, std::max(left, 0.0));
        left -= taken;
        return weight * taken;
      };
      Contribution& own = all[measure.rank];
      own.compute += take(measure.computing);
      own.idle += take(measure.idle);
      own.waiting += take(measure.waitingSuffered + measure.hiddenWait);
      own.transfer += take(left);
    }
  }
  return all;
}

const char* detailOf(KernelClass kind) {
  switch (kind) {
    case KernelClass::Matmul:
    case KernelClass::Convolution:
    case KernelClass::Expert:
      return "matmul";
    case KernelClass::Attention:
      return "attention";
    case KernelClass::Vector:
      return "vector";
    case KernelClass::AiCpu:
      return "aicpu";
    default:
      return "other";
  }
}

Weights classesOf(const KernelFeatures* kernels, const Job& job) {
  if (kernels == nullptr) return {};
  Weights weights{{"matmul", kernels->fusedMatmuls.time}};
  const std::vector<KindTotal> totals = totalsOf(*kernels, job);
  for (std::size_t kind = 0; kind < totals.size(); ++kind)
    weights[detailOf(kernels->kinds[kind].kernelClass)] += totals[kind].exposed;
  return weights;
}

bool lacksMembers(const Group& group, const Job& job, const Coverage& coverage) {
  const auto present = static_cast<std::size_t>(std::ranges::count_if(
      group.reporting, [&](int rank) { return job.peers.roles.contains(rank); }));
  // Without metadata, a group's members are known only as far as they have dumps.
  return present < group.members.size() ||
         (group.id.empty() && std::cmp_less(job.peers.roles.size(), coverage.jobRanks));
}

/// Where a member has no dump, the wait for it looks like transfer time, unless sizes tell.
void shareTransfers(double time, const Job& job, const Coverage& coverage, Ledger& ledger) {
  Weights weights;
  double total = 0;
  double waiting = 0;
  for (std::size_t index = 0; index < job.peers.groups.size(); ++index) {
    const Group& group = job.peers.groups[index];
    const std::string_view axis = axisOf(group);
    const bool isPartial = lacksMembers(group, job, coverage);
    const bool hasSize = !group.id.empty() || (!isPartial && group.members.size() > 1);
    double& weight = weights[!axis.empty() ? std::string(axis)
                             : hasSize     ? std::to_string(group.members.size())
                                           : kUnknownDetail];
    for (const auto& entry : job.steps) {
      const GroupTransfer& own = entry.second.transfers[index];
      const double unseen = isPartial ? own.beyondBytes : 0;
      weight += own.exposed - unseen;
      waiting += unseen;
      total += own.exposed;
    }
  }
  waiting *= total > 0 ? time / total : 0;
  ledger.add(BudgetPart::Wait, kUnknownDetail, waiting);
  ledger.share(BudgetPart::Transfer, weights, time - waiting);
}

/// Each cause's share is the waiting that goes with it in the replay: first the faults, then the
/// imbalances. What then still waits for another stage is the bubble.
void shareWaiting(double time, const Prices& prices, const Diagnosis& diagnosis, Ledger& ledger) {
  if (prices.recorded.waiting <= 0) return ledger.add(BudgetPart::Wait, kUnknownDetail, time);
  const double scale = time / prices.recorded.waiting;
  double left = time;
  const auto bookDownTo = [&](BudgetPart part, std::string_view detail, double waiting) {
    const double rest = std::clamp(scale * waiting, 0.0, left);
    ledger.add(part, detail, left - rest);
    left = rest;
  };
  const bool isUneven = std::ranges::any_of(
      diagnosis.imbalances, [](const Verdict& verdict) { return verdict.kind != Kind::Stage; });
  bookDownTo(BudgetPart::Wait, "fault", prices.mended.waiting);
  bookDownTo(BudgetPart::Wait, "imbalance",
             (isUneven ? prices.balanced : prices.evenStages).waiting);
  bookDownTo(BudgetPart::Wait, "jitter", prices.balanced.waitingForStages);
  ledger.add(BudgetPart::Bubble, "schedule", left);
}

/// Of one rank in the mean step.
struct Effort {
  double operations = 0;
  double timeAtPeak = 0;  ///< ns, as is the next
  double time = 0;
};

std::optional<Effort> effortOf(const KernelFeatures* kernels, const Job& job) {
  if (kernels == nullptr || kernels->aiCores <= 0 || kernels->ratedMegahertz <= 0) return {};
  const double cyclesPerNs = kernels->aiCores * (kernels->ratedMegahertz / 1e3);
  const FusedMatmuls& fused = kernels->fusedMatmuls;
  Effort effort{fused.operations, fused.cyclesAtPeak / cyclesPerNs, fused.time};
  double convolving = 0;
  const std::vector<KindTotal> totals = totalsOf(*kernels, job);
  for (std::size_t index = 0; index < totals.size(); ++index) {
    const KernelKind& kind = kernels->kinds[index];
    if (kind.kernelClass == KernelClass::Convolution) convolving += totals[index].time;
    if (kind.modelOperations <= 0 || kind.peakOperations <= 0) continue;
    const double operations = totals[index].count * kind.modelOperations;
    const double timeAtPeak = operations / kind.peakOperations / cyclesPerNs;
    // It skipped work that its shapes do not show: padding, or what a mask hides.
    if (timeAtPeak > totals[index].time) continue;
    effort.operations += operations;
    effort.timeAtPeak += timeAtPeak;
    effort.time += totals[index].time;
  }
  // A convolution's operations are not counted, so the figure would be far too low.
  return effort.operations > 0 && convolving < effort.time / 10 ? std::optional(effort)
                                                                : std::nullopt;
}

}  // namespace

Budget budgetOf(const Job& job, const Sample& sample, const Prices& prices,
                const Diagnosis& diagnosis) {
  Ledger ledger;
  std::map<const KernelFeatures*, Weights> classes;
  const std::map<int, Contribution> contributions = contributionsOf(job);
  Contribution total;
  for (const auto& [rank, own] : contributions) {
    const auto [known, isNew] = classes.try_emplace(sample.kernelsFor(rank));
    if (isNew) known->second = classesOf(known->first, job);
    ledger.share(BudgetPart::Compute, known->second, own.compute);
    const double idle = own.idle + job.tail / static_cast<double>(contributions.size());
    const IdleMix& mix = sample.idleOf(rank);
    for (std::size_t cause = 0; cause < kIdleCauseCount; ++cause)
      ledger.add(BudgetPart::Idle, nameOf(static_cast<IdleCause>(cause)), idle * mix.shares[cause]);
    total.waiting += own.waiting;
    total.transfer += own.transfer;
  }
  shareTransfers(total.transfer, job, diagnosis.coverage, ledger);
  shareWaiting(total.waiting, prices, diagnosis, ledger);
  return ledger.lines();
}

std::optional<FlopUtilisation> utilisationOf(const Job& job, const Sample& sample, double stepUs) {
  std::map<const KernelFeatures*, std::optional<Effort>> efforts;
  Effort total;
  for (const auto& entry : job.peers.roles) {
    const auto [known, isNew] = efforts.try_emplace(sample.kernelsFor(entry.first));
    if (isNew) known->second = effortOf(known->first, job);
    const std::optional<Effort>& own = known->second;
    if (!own) return std::nullopt;
    total = {total.operations + own->operations, total.timeAtPeak + own->timeAtPeak,
             total.time + own->time};
  }
  const double available = 1e3 * stepUs * static_cast<double>(job.peers.roles.size());
  return FlopUtilisation{.ofStep = total.timeAtPeak / available,
                         .whileRunning = total.timeAtPeak / total.time,
                         .teraflops = total.operations / available / 1e3,
                         .peakTeraflops = total.operations / total.timeAtPeak / 1e3};
}

}  // namespace rankscope::diagnosis
