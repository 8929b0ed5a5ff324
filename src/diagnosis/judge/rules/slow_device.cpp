// A device that takes longer for the same work: by its clock, its memory, or otherwise.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "diagnosis/judge/kernel_evidence.hpp"
#include "diagnosis/judge/pace_outliers.hpp"
#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of a time whose logarithm is too large by `excess`.
double shareOf(double excess) {
  return std::max(0.0, 1 - std::exp(-excess));
}

class DeviceRule {
 public:
  DeviceRule(const Job& job, const DevicePaces& paces, const std::set<int>& accused)
      : job_(job), rules_(job.rules["slow_device"]), paces_(paces), accused_(accused) {}

  Suspect accuse(const SlowPace& slow) {
    const int rank = slow.outlier.id;
    Suspect suspect{{.cause = Cause::Compute, .ranks = {rank}}};
    Verdict& verdict = suspect.verdict;
    verdict.peer =
        healthyPeerOf(rank, accused_, job_, [&](int r) { return job_.kernelsOf(r) != nullptr; });
    suspect.leastCost = rules_["least_cost"].number();
    const bool hasFewPeers = slow.outlier.others < 3 && job_.steps.size() < 2;
    if (slow.mayBeWork || slow.measure == Measure::Computing)
      verdict.confidence = slow.mayBeWork && hasFewPeers ? Confidence::Low : Confidence::Medium;

    const std::vector<double> computing = job_.byStep(rank, &RankMeasure::computing);
    std::vector<double> lost(computing.size());
    std::vector<StepId> struck;
    for (std::size_t step = 0; step < lost.size(); ++step) {
      if (!(slow.outlier.excess[step] > 0 && computing[step] > 0)) continue;
      const WorkMix byKind = lostByKind(slow, step, computing[step]);
      lost[step] = lostIn(slow, step, computing[step], byKind);
      struck.push_back(job_.stepIds[step]);
      suspect.edit.steps[struck.back()].ranks.push_back(
          {.rank = rank,
           .scales = {.work = 1 - lost[step] / computing[step]},
           .idleSaved = -idleHiddenBy(lost[step], rank, step, verdict.peer),
           .lost = byKind});
    }
    suspect.delay = meanOfKnown(lost);
    const double own = whenStruck(slow.outlier, computing);
    const double usual = own - whenStruck(slow.outlier, lost);
    verdict.evidence.push_back(
        tr("Rank {} computes for {:.1f} ms a step; its peers need {:.1f} ms for that work.",
           "rank {} 每迭代计算 {:.1f} ms，同类 rank 完成同样的计算需要 {:.1f} ms。", rank,
           msFromNs(own), msFromNs(usual)));
    explainByKernels(slow, struck, verdict);
    if (isOneHiccup(suspect, struck)) {
      verdict.confidence = Confidence::Low;
      suspect.leastCost = job_.rules["unexplained_idle"]["least_cost_once"].number();
      verdict.evidence.push_back(
          tr("Most of that is a single run of one kernel.", "其中大部分来自某个算子的单次执行。"));
    }
    explainByClock(slow, std::log(own / usual), suspect);
    if (verdict.confidence == Confidence::High) suspect.heldUp = suspect.delay;
    suspect.isProven = suspect.heldUp > 0 && struck.size() == lost.size();
    return suspect;
  }

 private:
  /// Over the healthy ranks' pace in that step.
  double excessOf(const Paces& paces, int rank, std::size_t step) {
    if (!paces.contains(rank)) return NAN;
    const auto [usual, isNew] = usualPaces_.try_emplace({&paces, step});
    if (isNew) {
      std::vector<double> healthy;
      for (const auto& [other, values] : paces) {
        if (!accused_.contains(other) && !std::isnan(values[step])) healthy.push_back(values[step]);
      }
      usual->second = lowerMedian(healthy);
    }
    return paces.at(rank)[step] - usual->second;
  }

  /// Each class of its kernels at the healthy pace; attention and experts go with the cube.
  /// All 0 where its kernels do not tell.
  WorkMix lostByKind(const SlowPace& slow, std::size_t step, double computing) {
    const int rank = slow.outlier.id;
    const double overall = slow.outlier.excess[step];
    const KernelFeatures* kernels = job_.kernelsOf(rank);
    if (kernels == nullptr || !kernels->steps.contains(job_.stepIds[step]) ||
        slow.measure == Measure::Computing || slow.measure == Measure::Clock ||
        slow.measure == Measure::AcrossStages) {
      return {};
    }
    const auto known = [&](double excess) { return std::isnan(excess) ? overall : excess; };
    const double cube = known(excessOf(paces_.cube, rank, step));
    const double memory = known(excessOf(paces_.memory, rank, step));
    WorkMix lost{};
    double total = 0;
    for (const KindTiming& row : kernels->steps.at(job_.stepIds[step]).timings) {
      const KernelKind& kind = kernels->kinds[row.kind];
      const bool isAttention =
          kind.kernelClass == KernelClass::Attention && slow.measure == Measure::Attention;
      total += static_cast<double>(row.timing.total);
      const double excess = isAttention ? overall : isMemoryBound(kind) ? memory : cube;
      addTo(lost, workKindOf(kind.kernelClass),
            static_cast<double>(row.timing.total) * shareOf(excess));
    }
    for (float& time : lost) time *= static_cast<float>(computing / std::max(total, 1.0));
    return lost;
  }

  /// Healthy ranks that do the same work give the most exact figure.
  double lostIn(const SlowPace& slow, std::size_t step, double computing, const WorkMix& byKind) {
    constexpr std::size_t kPeersSampled = 31;
    const double known = std::reduce(byKind.begin(), byKind.end(), 0.0);
    const double byClass = known > 0 ? known : computing * shareOf(slow.outlier.excess[step]);
    const Role& role = job_.peers.of(slow.outlier.id);
    const std::vector<int>& cohort = job_.peers.cohorts[role.cohort];
    const StepReport& report = job_.steps.at(job_.stepIds[step]);
    for (const bool inTeam : {true, false}) {
      std::vector<double> times;
      for (const int peer :
           inTeam ? job_.hostMates(slow.outlier.id) : evenSample(cohort, kPeersSampled)) {
        if (!accused_.contains(peer) && report.of(peer) != nullptr &&
            (!inTeam || job_.peers.of(peer).team == role.team))
          times.push_back(report.of(peer)->computing);
      }
      if (times.empty()) continue;
      const double spread = std::ranges::max(times) - std::ranges::min(times);
      const double direct = computing - lowerMedian(times);
      const bool isSameWork =
          (inTeam && !job_.peers.hasExperts) || (times.size() > 1 && spread < direct / 2);
      if (direct > 0 &&
          (isSameWork || std::abs(direct - byClass) < rules_["same_work"].number() * byClass))
        return direct;
    }
    return byClass;
  }

  /// A slow device gives its host time to spare. Without launches, its peer shows how much.
  double idleHiddenBy(double lost, int rank, std::size_t step, std::optional<int> peer) const {
    const StepReport& report = job_.steps.at(job_.stepIds[step]);
    if (!peer || report.of(*peer) == nullptr ||
        job_.peers.of(*peer).cohort != job_.peers.of(rank).cohort)
      return 0;
    return std::clamp(report.of(*peer)->idle - report.of(rank)->idle, 0.0, lost);
  }

  /// Any device has a slow kernel now and then; a slow one has many.
  bool isOneHiccup(const Suspect& suspect, std::span<const StepId> struck) const {
    const KernelFeatures* own = job_.kernelsOf(suspect.verdict.ranks.front());
    const KernelFeatures* peer =
        suspect.verdict.peer ? job_.kernelsOf(*suspect.verdict.peer) : nullptr;
    return own != nullptr && peer != nullptr &&
           longestHiccup(*own, *peer, struck) >
               rules_["hiccup"].number() * suspect.delay * static_cast<double>(job_.steps.size());
  }

  void explainByKernels(const SlowPace& slow, std::span<const StepId> struck, Verdict& verdict) {
    const int rank = slow.outlier.id;
    const auto meanExcess = [&](const Paces& paces) {
      std::vector<double> values;
      for (std::size_t step = 0; step < job_.steps.size(); ++step)
        values.push_back(excessOf(paces, rank, step));
      return whenStruck(slow.outlier, values);
    };
    if (paces_.cube.contains(rank) && paces_.memory.contains(rank)) {
      const double cube = meanExcess(paces_.cube);
      const double memory = meanExcess(paces_.memory);
      if (slow.measure <= Measure::Memory && cube < rules_["explained"].number() * memory)
        verdict.cause = Cause::Memory;
      verdict.evidence.push_back(tr(
          "For the same work, its compute-bound kernels take {:.2f} times as long as its peers', "
          "and its memory-bound kernels {:.2f} times.",
          "相同计算量下，其计算受限算子的耗时是同类 rank 的 {:.2f} 倍，访存受限算子为 {:.2f} 倍。",
          std::exp(cube), std::exp(memory)));
    }
    const KernelFeatures* peer = verdict.peer ? job_.kernelsOf(*verdict.peer) : nullptr;
    if (job_.kernelsOf(rank) != nullptr && peer != nullptr)
      std::ranges::move(describeSlowKernels(*job_.kernelsOf(rank), *peer, struck),
                        std::back_inserter(verdict.evidence));
  }

  void explainByClock(const SlowPace& slow, double slowdown, Suspect& suspect) const {
    const int rank = slow.outlier.id;
    Verdict& verdict = suspect.verdict;
    const auto megahertzOf = [&](int of, double CoreClock::*member) {
      return whenStruck(slow.outlier, clockOf(of, job_, member));
    };
    const double recorded = megahertzOf(rank, &CoreClock::recorded);
    if (recorded <= 0) {
      suspect.caveat =
          job_.kernelsOf(rank) == nullptr
              ? tr("A slow rank's dump has no kernels, so slow hardware cannot be told for certain "
                   "from more work; keep kernel_details.csv or the profiler database, at Level1.",
                   "慢 rank 的数据中没有算子信息，无法确切区分硬件慢与负载多；请使用 Level1 "
                   "采集并保留 kernel_details.csv 或数据库。")
              : tr("A slow rank's AI Core frequency was not recorded, so a dropped clock cannot be "
                   "ruled out; keep the profiler database or trace_view.json.",
                   "未记录慢 rank 的 AI Core 频率，无法排除降频；请保留数据库或 trace_view.json。");
      return;
    }
    double usual = verdict.peer ? megahertzOf(*verdict.peer, &CoreClock::working) : 0;
    if (usual <= 0) usual = job_.kernels.at(rank).ratedMegahertz;
    double own = megahertzOf(rank, &CoreClock::working);
    // The idle clock was in force if the kernels were slow to match, and the peer's was not.
    const double peerRecorded = verdict.peer ? megahertzOf(*verdict.peer, &CoreClock::recorded) : 0;
    const double idleDrop =
        std::log(std::max(peerRecorded, 0.0) > 0 ? peerRecorded / recorded : usual / recorded);
    if (own <= 0 || (slowdown > idleDrop / 2 && std::log(usual / own) < idleDrop / 2))
      own = recorded;
    const double drop = own == recorded ? idleDrop : std::log(usual / own);
    if (!(drop > rules_["explained"].number() * slowdown) &&
        drop < std::log1p(rules_["clock"]["least"].number()))
      return;
    if (own == FrequencySample::kIdleMegahertz && slowdown < rules_["explained"].number() * drop)
      return;
    verdict.cause = Cause::Frequency;
    verdict.confidence = Confidence::High;
    verdict.evidence.insert(
        verdict.evidence.begin(),
        tr("The AI Core of rank {} runs at {:.0f} MHz instead of {:.0f} MHz.",
           "rank {} 的 AI Core 频率为 {:.0f} MHz，正常为 {:.0f} MHz。", rank, own, usual));
  }

  const Job& job_;
  const Rule& rules_;
  const DevicePaces& paces_;
  const std::set<int>& accused_;
  std::map<std::pair<const Paces*, std::size_t>, double> usualPaces_;
};

}  // namespace

Suspects slowDevice(Job& job, DevicePaces& paces) {
  std::map<int, SlowPace> slow = findSlowPaces(job, paces);
  std::set<int> accused;
  for (const auto& entry : slow) accused.insert(entry.first);
  // Nobody is accused by a lookalike's kernels.
  std::vector<int> unread(accused.begin(), accused.end());
  std::erase_if(unread, [&](int rank) { return job.hasRead(rank); });
  if (!unread.empty()) {
    job.read(unread);
    paces = devicePacesOf(job);
    return slowDevice(job, paces);
  }
  std::vector<int> withClocks(accused.begin(), accused.end());
  for (const int rank : accused) {
    if (const auto peer =
            healthyPeerOf(rank, accused, job, [&](int r) { return job.kernelsOf(r) != nullptr; }))
      withClocks.push_back(*peer);
  }
  job.read(withClocks, Part::Frequencies);

  DeviceRule rule(job, paces, accused);
  Suspects suspects;
  for (const auto& entry : slow) suspects.push_back(rule.accuse(entry.second));
  return mergeByHost(std::move(suspects), job);
}

}  // namespace rankscope::diagnosis
