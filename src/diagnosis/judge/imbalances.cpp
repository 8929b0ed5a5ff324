#include "diagnosis/judge/imbalances.hpp"

#include <algorithm>

#include "diagnosis/judge/kernel_evidence.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// Compute time by step and rank, without what the faults add.
using Work = std::map<StepId, std::map<int, double>>;

Work workOf(const Prices& prices, const Job& job) {
  Work work;
  for (const auto& [step, report] : job.steps) {
    for (const RankMeasure& measure : report.ranks) work[step][measure.rank] = measure.computing;
  }
  for (const Suspect& fault : prices.faults) {
    for (const auto& [step, edit] : fault.edit.steps) {
      for (const RankEdit& rank : edit.ranks) work[step][rank.rank] *= rank.scales.work;
    }
  }
  return work;
}

Verdict priced(Kind kind, const std::map<StepId, double>& savings) {
  Verdict verdict{.kind = kind};
  for (const auto& [step, saving] : savings) {
    verdict.lostUsPerStep += saving / 1e3 / static_cast<double>(savings.size());
    if (saving > 0) verdict.steps.push_back(step);
  }
  verdict.lostUsIfAlone = verdict.lostUsPerStep;
  return verdict;
}

double alsoHeavy(const Job& job) {
  return job.rules["imbalance"]["also_heavy"].number();
}

bool costsEnough(const Verdict& verdict, const Job& job) {
  return verdict.lostUsPerStep * 1e3 >=
         job.rules["imbalance"]["least_cost"].number() * job.meanPeriod;
}

/// The rank whose kernels stand for those of `rank`, if there is one.
const KernelFeatures* kernelsLike(int rank, const Job& job) {
  return job.lookalikes.contains(rank) ? job.kernelsOf(job.lookalikes.at(rank)) : nullptr;
}

/// The first of the ranks whose kernels were read and that is not at fault.
std::optional<int> withKernels(std::span<const int> ranks, const Prices& prices, const Job& job) {
  const auto found = std::ranges::find_if(ranks, [&](int rank) {
    return job.kernelsOf(rank) != nullptr &&
           std::ranges::none_of(prices.faults, [&](const Suspect& fault) {
             return fault.verdict.kind == Kind::Rank && fault.verdict.ranks.front() == rank &&
                    ranks.size() > 1;
           });
  });
  return found == ranks.end() ? std::nullopt : std::optional(*found);
}

std::optional<Verdict> findHeavyStages(const Prices& prices, const Work& work, const Job& job) {
  const auto& cohorts = job.peers.cohorts;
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
  const Rule& least =
      job.rules["imbalance"][costsEnough(*verdict, job) ? "heavy_stage" : "far_heavier_stage"];
  if (heaviestLoad <= usualLoad * (1 + least.number())) return std::nullopt;
  for (const auto& [load, cohort] : loads) {
    if (load - usualLoad < alsoHeavy(job) * (heaviestLoad - usualLoad)) continue;
    verdict->ranks.insert(verdict->ranks.end(), cohorts[cohort].begin(), cohorts[cohort].end());
  }
  std::sort(verdict->ranks.begin(), verdict->ranks.end());
  verdict->evidence.push_back(tr(
      "They compute for {:.0f} ms a step, against {:.0f} ms on {}.",
      "其每迭代计算 {0:.0f} ms，{2}为 {1:.0f} ms。", msFromNs(heaviestLoad), msFromNs(usualLoad),
      cohorts.size() == 2 ? tr("the other stage", "另一阶段") : tr("a typical stage", "一般阶段")));

  if (!costsEnough(*verdict, job)) {
    verdict->evidence.push_back(
        tr("With so few microbatches, moving work to other stages would gain little.",
           "micro-batch 数量较少，将负载移到其他阶段收益不大。"));
  }

  const auto heavy = withKernels(cohorts[heaviest], prices, job);
  verdict->peer = withKernels(cohorts[usual], prices, job);
  verdict->shownRank = heavy;
  if (heavy && verdict->peer) {
    std::ranges::move(
        describeExtraWork(*job.kernelsOf(*heavy), *job.kernelsOf(*verdict->peer), job.stepIds),
        std::back_inserter(verdict->evidence));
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

Unevenness measureUnevenness(const Work& work, const Job& job) {
  Spread widest;
  std::map<int, std::size_t> heavySteps;
  for (const auto& [step, byRank] : work) {
    for (const std::vector<int>& cohort : job.peers.cohorts) {
      std::vector<std::pair<double, int>> loads;
      double total = 0;
      for (const int rank : cohort) {
        if (byRank.contains(rank)) total += loads.emplace_back(byRank.at(rank), rank).first;
      }
      if (loads.size() < 2) continue;
      const auto [least, most] = std::minmax_element(loads.begin(), loads.end());
      const Spread spread{step,        most->second, least->second,
                          most->first, least->first, total / static_cast<double>(loads.size())};
      if (spread.most < spread.mean * (1 + job.rules["imbalance"]["heavy_rank"].number())) continue;
      if (spread.most - spread.mean > widest.most - widest.mean) widest = spread;
      for (const auto& [load, rank] : loads) {
        if (load - spread.mean > alsoHeavy(job) * (spread.most - spread.mean)) ++heavySteps[rank];
      }
    }
  }
  return {widest, std::move(heavySteps)};
}

std::optional<Verdict> findUnevenWork(const Prices& prices, const Work& work, const Job& job) {
  std::optional verdict = priced(Kind::Workload, prices.ofWork);
  if (!costsEnough(*verdict, job)) return std::nullopt;
  auto [widest, heavySteps] = measureUnevenness(work, job);
  if (heavySteps.empty()) return std::nullopt;
  for (const auto& entry : heavySteps) verdict->ranks.push_back(entry.first);

  verdict->shownRank = widest.heavy;
  verdict->peer = widest.light;
  verdict->evidence.push_back(
      (!job.isMarked() ? tr("At worst, ", "最严重时，")
                       : tr("In step {}, ", "在迭代 {} 中，", widest.step)) +
      tr("rank {} computes for {:.1f} ms and rank {}, of the same stage, for {:.1f} ms.",
         "rank {} 计算 {:.1f} ms，同阶段的 rank {} 为 {:.1f} ms。", widest.heavy,
         msFromNs(widest.most), widest.light, msFromNs(widest.least)));
  const KernelFeatures* heavy = kernelsLike(widest.heavy, job);
  const KernelFeatures* light = kernelsLike(widest.light, job);
  if (heavy == nullptr || light == nullptr || !heavy->steps.contains(widest.step) ||
      !light->steps.contains(widest.step)) {
    if (job.peers.hasExperts && heavySteps[widest.heavy] == work.size())
      verdict->kind = Kind::Expert;
    return verdict;
  }
  const auto inExperts = [step = widest.step](const KernelFeatures* kernels) {
    return kernels->steps.at(step).timeByClass[static_cast<std::size_t>(KernelClass::Expert)];
  };
  if (inExperts(heavy) - inExperts(light) > (widest.most - widest.least) / 2)
    verdict->kind = Kind::Expert;
  std::ranges::move(describeExtraWork(*heavy, *light, {&widest.step, 1}),
                    std::back_inserter(verdict->evidence));
  return verdict;
}

}  // namespace

std::vector<Verdict> findImbalances(const Prices& prices, const Job& job) {
  const Work work = workOf(prices, job);
  std::vector<Verdict> imbalances;
  if (auto stages = findHeavyStages(prices, work, job)) imbalances.push_back(std::move(*stages));
  if (auto uneven = findUnevenWork(prices, work, job)) imbalances.push_back(std::move(*uneven));
  std::stable_sort(imbalances.begin(), imbalances.end(), [](const Verdict& a, const Verdict& b) {
    return a.lostUsPerStep > b.lostUsPerStep;
  });
  return imbalances;
}

std::optional<Bubble> measureBubble(const Job& job) {
  const auto& cohorts = job.peers.cohorts;
  const std::optional<ParallelSizes>& sizes = job.topology.sizes;
  Bubble bubble{.stages = std::max(static_cast<int>(cohorts.size()), sizes ? sizes->pipeline : 0)};
  for (const auto& entry : job.peers.roles) {
    bubble.measured += job.meanOf(entry.first, &RankMeasure::waitingForStages) / job.meanPeriod /
                       static_cast<double>(job.peers.roles.size());
  }
  if (cohorts.size() < 2 || bubble.measured <= 0) return std::nullopt;

  // A middle stage sends each microbatch of each chunk on, and its gradient back.
  int mostSent = 0;
  for (const RankMeasure& measure : job.steps.begin()->second.ranks)
    mostSent = std::max(mostSent, measure.tensorsSent);
  bubble.microbatches = bubble.stages > 2 ? mostSent / 2 : mostSent;
  if (bubble.microbatches > 0) {
    bubble.theoretical = (bubble.stages - 1.0) / (bubble.microbatches + bubble.stages - 1.0);
  }
  return bubble;
}

}  // namespace rankscope::diagnosis
