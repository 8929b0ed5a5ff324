#include "diagnosis/judge/imbalances.hpp"

#include <algorithm>

#include "diagnosis/judge/kernel_comparison.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// Compute time over that of the lighter stages, or of the stage's mean rank.
constexpr double kHeavyStage = 1.06;
constexpr double kFarHeavierStage = 1.25;  ///< reported even if moving its work would gain little
constexpr double kHeavyRank = 1.03;
/// Of the step.
constexpr double kLeastShare = 0.01;
/// Not every rank's dump may have kernels.
constexpr std::size_t kRanksTried = 3;

/// Compute time by step and rank, without what the faults add.
using Work = std::map<StepId, std::map<int, double>>;

Work workOf(const Prices& prices, const Inquiry& inquiry) {
  Work work;
  for (const auto& [step, report] : inquiry.steps) {
    for (const RankMeasure& measure : report.ranks) work[step][measure.rank] = measure.computing;
  }
  for (const Suspicion& fault : prices.faults) {
    if (fault.verdict.cause != Cause::Compute && fault.verdict.cause != Cause::Frequency) continue;
    for (const Speedup& speedup : fault.mend.speedups)
      work[speedup.step][speedup.rank] -= speedup.nanoseconds;
  }
  return work;
}

Verdict priced(Kind kind, const std::map<StepId, double>& savings) {
  Verdict verdict{.kind = kind};
  for (const auto& [step, saving] : savings) {
    verdict.lostUsPerStep += saving / 1e3 / static_cast<double>(savings.size());
    if (step != kNoStep && saving > 0) verdict.steps.push_back(step);
  }
  verdict.lostUsIfAlone = verdict.lostUsPerStep;
  return verdict;
}

bool costsEnough(const Verdict& verdict, const Inquiry& inquiry) {
  return verdict.lostUsPerStep * 1e3 >= kLeastShare * inquiry.meanPeriod;
}

/// The first of the ranks that has kernels and is not at fault.
std::optional<int> withKernels(std::span<const int> ranks, const Prices& prices, Inquiry& inquiry) {
  std::size_t tried = 0;
  for (const int rank : ranks) {
    const bool isFaulty =
        std::any_of(prices.faults.begin(), prices.faults.end(), [&](const Suspicion& fault) {
          return fault.verdict.kind == Kind::Rank && fault.verdict.ranks.front() == rank;
        });
    if (isFaulty && ranks.size() > 1) continue;
    if (!inquiry.kernels.of(rank).empty()) return rank;
    if (++tried == kRanksTried) break;
  }
  return std::nullopt;
}

std::optional<Verdict> findHeavyStages(const Prices& prices, const Work& work, Inquiry& inquiry) {
  const auto& cohorts = inquiry.peers.cohorts;
  if (cohorts.size() < 2) return std::nullopt;
  std::optional verdict = priced(Kind::Stage, prices.ofStages);

  std::vector<std::pair<double, std::size_t>> loads;
  for (std::size_t cohort = 0; cohort < cohorts.size(); ++cohort) {
    std::vector<double> values;
    for (const auto& entry : work) {
      for (const int rank : cohorts[cohort]) {
        if (entry.second.contains(rank)) values.push_back(entry.second.at(rank));
      }
    }
    loads.emplace_back(median(std::move(values)), cohort);
  }
  std::sort(loads.begin(), loads.end());
  const auto [usualLoad, usual] = loads[(loads.size() - 1) / 2];
  const auto [heaviestLoad, heaviest] = loads.back();
  if (heaviestLoad <= usualLoad * (costsEnough(*verdict, inquiry) ? kHeavyStage : kFarHeavierStage))
    return std::nullopt;
  for (const auto& [load, cohort] : loads) {
    if (load - usualLoad < 0.6 * (heaviestLoad - usualLoad)) continue;
    verdict->ranks.insert(verdict->ranks.end(), cohorts[cohort].begin(), cohorts[cohort].end());
  }
  std::sort(verdict->ranks.begin(), verdict->ranks.end());
  verdict->evidence.push_back(tr(
      "They compute for {:.0f} ms a step, against {:.0f} ms on {}.",
      "其每迭代计算 {0:.0f} ms，{2}为 {1:.0f} ms。", msFromNs(heaviestLoad), msFromNs(usualLoad),
      cohorts.size() == 2 ? tr("the other stage", "另一阶段") : tr("a typical stage", "一般阶段")));

  if (!costsEnough(*verdict, inquiry)) {
    verdict->evidence.push_back(
        tr("With so few microbatches, moving work to other stages would gain little.",
           "micro-batch 数量较少，将负载移到其他阶段收益不大。"));
  }

  inquiry.kernels.fetch({cohorts[heaviest].front(), cohorts[usual].front()});
  const auto heavy = withKernels(cohorts[heaviest], prices, inquiry);
  verdict->peer = withKernels(cohorts[usual], prices, inquiry);
  std::optional<KernelComparison> comparison;
  if (heavy && verdict->peer) {
    comparison = compareKernels(inquiry.kernels.of(*heavy), inquiry.kernels.of(*verdict->peer),
                                inquiry.stepIds(), false);
  }
  if (comparison) {
    for (Text& line : describeExtraWork(*comparison)) verdict->evidence.push_back(std::move(line));
  }
  if ((!comparison || !comparison->hasShapes) && inquiry.liesOnOneHost(cohorts[heaviest]) &&
      inquiry.topology.hosts.size() > 1) {
    inquiry.notes.push_back(
        tr("The heavy stage lies on one host, and without kernel shapes a slow host would look the "
           "same; "
           "profile at Level1 and keep kernel_details.csv or the profiler database.",
           "较重的阶段位于同一台主机上，没有算子形状时无法与慢主机区分；请使用 Level1 采集并保留 "
           "kernel_details.csv 或数据库。"));
  }
  return verdict;
}

/// The heaviest and the lightest rank of one cohort in one step.
struct Spread {
  StepId step = kNoStep;
  int heavy = 0;
  int light = 0;
  double most = 0;
  double least = 0;
  double mean = 0;
};

struct Unevenness {
  Spread widest;
  std::map<int, std::size_t> heavySteps;  ///< by rank
};

Unevenness measureUnevenness(const Work& work, const Inquiry& inquiry) {
  Spread widest;
  std::map<int, std::size_t> heavySteps;
  for (const auto& [step, byRank] : work) {
    for (const std::vector<int>& cohort : inquiry.peers.cohorts) {
      std::vector<std::pair<double, int>> loads;
      double total = 0;
      for (const int rank : cohort) {
        if (byRank.contains(rank)) total += loads.emplace_back(byRank.at(rank), rank).first;
      }
      if (loads.size() < 2) continue;
      const auto [least, most] = std::minmax_element(loads.begin(), loads.end());
      const Spread spread{step,        most->second, least->second,
                          most->first, least->first, total / static_cast<double>(loads.size())};
      if (spread.most < spread.mean * kHeavyRank) continue;
      if (spread.most - spread.mean > widest.most - widest.mean) widest = spread;
      for (const auto& [load, rank] : loads) {
        if (load - spread.mean > 0.6 * (spread.most - spread.mean)) ++heavySteps[rank];
      }
    }
  }
  return {widest, std::move(heavySteps)};
}

std::optional<Verdict> findUnevenWork(const Prices& prices, const Work& work, Inquiry& inquiry) {
  std::optional verdict = priced(Kind::Workload, prices.ofWork);
  if (!costsEnough(*verdict, inquiry)) return std::nullopt;
  auto [widest, heavySteps] = measureUnevenness(work, inquiry);
  if (heavySteps.empty()) return std::nullopt;
  for (const auto& entry : heavySteps) verdict->ranks.push_back(entry.first);

  verdict->peer = widest.light;
  verdict->evidence.push_back(
      (widest.step == kNoStep ? tr("At worst, ", "最严重时，")
                              : tr("In step {}, ", "在迭代 {} 中，", widest.step)) +
      tr("rank {} computes for {:.1f} ms and rank {}, of the same stage, for {:.1f} ms.",
         "rank {} 计算 {:.1f} ms，同阶段的 rank {} 为 {:.1f} ms。", widest.heavy,
         msFromNs(widest.most), widest.light, msFromNs(widest.least)));
  inquiry.kernels.fetch({widest.heavy, widest.light});
  const auto comparison = compareKernels(
      inquiry.kernels.of(widest.heavy), inquiry.kernels.of(widest.light), {&widest.step, 1}, false);
  const bool staysHeavy = heavySteps[widest.heavy] == work.size();
  if (comparison ? comparison->expertExcess > (widest.most - widest.least) / 2
                 : inquiry.peers.hasExperts && staysHeavy) {
    verdict->kind = Kind::Expert;
  }
  if (comparison) {
    for (Text& line : describeExtraWork(*comparison)) verdict->evidence.push_back(std::move(line));
  }
  return verdict;
}

}  // namespace

std::vector<Verdict> findImbalances(const Prices& prices, Inquiry& inquiry) {
  const Work work = workOf(prices, inquiry);
  std::vector<Verdict> imbalances;
  if (auto stages = findHeavyStages(prices, work, inquiry))
    imbalances.push_back(std::move(*stages));
  if (auto uneven = findUnevenWork(prices, work, inquiry)) imbalances.push_back(std::move(*uneven));
  std::stable_sort(imbalances.begin(), imbalances.end(), [](const Verdict& a, const Verdict& b) {
    return a.lostUsPerStep > b.lostUsPerStep;
  });
  return imbalances;
}

std::optional<Bubble> measureBubble(const Inquiry& inquiry) {
  const auto& cohorts = inquiry.peers.cohorts;
  const std::optional<ParallelSizes>& sizes = inquiry.topology.sizes;
  Bubble bubble{.stages = std::max(static_cast<int>(cohorts.size()), sizes ? sizes->pipeline : 0)};
  for (const auto& entry : inquiry.peers.roles) {
    bubble.measured += inquiry.meanOf(entry.first, &RankMeasure::waitingForStages) /
                       inquiry.meanPeriod / static_cast<double>(inquiry.peers.roles.size());
  }
  if (cohorts.size() < 2 || bubble.measured <= 0) return std::nullopt;

  // A middle stage sends each microbatch of each chunk on, and its gradient back.
  int mostSent = 0;
  for (const RankMeasure& measure : inquiry.steps.begin()->second.ranks)
    mostSent = std::max(mostSent, measure.tensorsSent);
  bubble.microbatches = bubble.stages > 2 ? mostSent / 2 : mostSent;
  if (bubble.microbatches > 0) {
    bubble.theoretical = (bubble.stages - 1.0) / (bubble.microbatches + bubble.stages - 1.0);
  }
  return bubble;
}

}  // namespace rankscope::diagnosis
