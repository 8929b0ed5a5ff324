#include "diagnosis/judge/dropped_clocks.hpp"

#include <algorithm>
#include <cmath>

#include "rankscope/ranking.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kMostChecked = 12;
constexpr std::size_t kMostScreened = 64;
/// The usual clock over a dropped one: to explain slow kernels, and to stand as the only evidence.
constexpr double kDrop = 1.025;
constexpr double kClearDrop = 1.06;
constexpr double kLeastShare = 0.015;

/// 0 if unknown.
double megahertzOf(int rank, StepId step, Inquiry& inquiry, bool fromStart = false) {
  const RankMeasure* measure = inquiry.steps.at(step).of(rank);
  return measure == nullptr ? 0 : inquiry.clocks.of(rank).megahertzDuring(measure->span, fromStart);
}

double meanMegahertz(int rank, std::span<const StepId> steps, Inquiry& inquiry,
                     bool fromStart = false) {
  double total = 0;
  for (const StepId step : steps) total += megahertzOf(rank, step, inquiry, fromStart);
  return total / static_cast<double>(steps.size());
}

void checkClock(Suspicion& suspicion, Inquiry& inquiry) {
  const Speedup& first = suspicion.mend.speedups.front();
  const std::vector<StepId> steps = suspicion.steps();
  double own = meanMegahertz(first.rank, steps, inquiry);
  if (own <= 0) {
    suspicion.caveat =
        inquiry.kernels.of(first.rank).empty()
            ? tr("A slow rank's dump has no kernels, so slow hardware cannot be told for certain "
                 "from more work; keep "
                 "kernel_details.csv or the profiler database, at Level1.",
                 "慢 rank 的数据中没有算子信息，无法确切区分硬件慢与负载多；请使用 Level1 "
                 "采集并保留 kernel_details.csv 或数据库。")
            : tr("A slow rank's AI Core frequency was not recorded, so a dropped clock cannot be "
                 "ruled out; keep the "
                 "profiler database or trace_view.json.",
                 "未记录慢 rank 的 AI Core 频率，无法排除降频；请保留数据库或 trace_view.json。");
    return;
  }
  Verdict& verdict = suspicion.verdict;
  double usual = verdict.peer ? meanMegahertz(*verdict.peer, steps, inquiry) : 0;
  if (usual <= 0) {
    for (const FrequencySample& sample : inquiry.clocks.of(first.rank).samples)
      usual = std::max<double>(usual, sample.megahertz);
  }
  const double computing = inquiry.steps.at(first.step).of(first.rank)->computing;
  const double slowdown = first.nanoseconds / (computing - first.nanoseconds);
  // A clock that begins low was no idle clock if the kernels were slow to match.
  const double fromStart = meanMegahertz(first.rank, steps, inquiry, true);
  constexpr double kFarSlower = 0.5;
  if (slowdown > kFarSlower && std::abs(usual / fromStart - 1 - slowdown) < slowdown / 3)
    own = fromStart;
  const bool isClear =
      usual >= own * kClearDrop && !inquiry.clocks.of(first.rank).fallsOnlyToIdle();
  if (!isClear && (usual < own * kDrop || usual / own - 1 < slowdown / 3)) return;
  verdict.cause = Cause::Frequency;
  verdict.confidence = Confidence::High;
  verdict.evidence.insert(
      verdict.evidence.begin(),
      tr("The AI Core of rank {} runs at {:.0f} MHz instead of {:.0f} MHz.",
         "rank {} 的 AI Core 频率为 {:.0f} MHz，正常为 {:.0f} MHz。", first.rank, own, usual));
}

}  // namespace

void checkClocks(std::vector<Suspicion>& slow, Inquiry& inquiry) {
  sortByExcess(slow);
  const std::span checked = leading(slow, kMostChecked);
  std::vector<int> ranks;
  for (const Suspicion& suspicion : checked) {
    ranks.push_back(suspicion.mend.speedups.front().rank);
    if (suspicion.verdict.peer) ranks.push_back(*suspicion.verdict.peer);
  }
  inquiry.clocks.fetch(ranks);
  for (Suspicion& suspicion : checked) checkClock(suspicion, inquiry);
}

std::vector<Suspicion> findDroppedClocks(std::vector<int> ranks, Inquiry& inquiry) {
  // In a text dump the clock is in the trace, which is too large to read on the off chance.
  std::erase_if(ranks, [&](int rank) { return inquiry.cluster.rankInfo(rank)->database.empty(); });
  if (ranks.empty()) return {};
  ranks.resize(std::min(ranks.size(), kMostScreened));
  std::vector<int> suspects = ranks;
  for (const std::vector<int>& cohort : inquiry.peers.cohorts) {
    if (ranks.size() < suspects.size() + kMostChecked)
      ranks.insert(ranks.end(), {cohort.front(), cohort.back()});
  }
  inquiry.clocks.fetch(ranks);

  std::erase_if(suspects, [&](int rank) { return inquiry.clocks.of(rank).fallsOnlyToIdle(); });
  std::map<int, Suspicion> found;
  for (const auto& [step, report] : inquiry.steps) {
    std::vector<std::pair<double, int>> clocks;
    for (const int rank : ranks) {
      if (const double megahertz = megahertzOf(rank, step, inquiry); megahertz > 0)
        clocks.emplace_back(megahertz, rank);
    }
    if (clocks.empty()) continue;
    std::sort(clocks.begin(), clocks.end());
    const auto [usual, peer] = clocks[clocks.size() * 3 / 4];
    for (const int rank : suspects) {
      const double own = megahertzOf(rank, step, inquiry);
      if (own <= 0 || own * kClearDrop > usual) continue;
      const Suspicion blank{
          {.cause = Cause::Compute, .ranks = {rank}, .peer = peer}, {}, kLeastShare};
      found.try_emplace(rank, blank)
          .first->second.mend.speedups.push_back(
              {.rank = rank,
               .step = step,
               .nanoseconds = report.of(rank)->computing * (1 - own / usual),
               .peersDoTheSame = false});
    }
  }
  std::vector<Suspicion> suspicions;
  suspicions.reserve(found.size());
  for (auto& entry : found) suspicions.push_back(std::move(entry.second));
  return suspicions;
}

}  // namespace rankscope::diagnosis
