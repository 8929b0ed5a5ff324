#include "diagnosis/judge/compute_judge.hpp"

#include <algorithm>
#include <cmath>

#include "diagnosis/judge/kernel_comparison.hpp"

namespace rankscope::diagnosis {
namespace {

/// Other stages run the same kernels amid other traffic, so a little slower proves less.
constexpr double kSlowAcrossStages = 1.06;
constexpr double kSlowInFewKernels = 1.08;
constexpr double kLeastComparedShare = 0.005;
constexpr double kLeastShare = 0.01;
constexpr double kLeastShareOfOneStep = 0.02;

/// The share of its kernel time that a rank loses by being slow, beside a peer with other work.
double lostToSlowness(const KernelComparison& comparison, bool sameStage) {
  if (!comparison.hasShapes)
    return comparison.commonSlowdown >= kSlowAcrossStages ? 1 - 1 / comparison.commonSlowdown : 0;
  // A few shared kernels may be off by noise.
  const double least = comparison.comparedShare < 0.3 ? kSlowInFewKernels
                       : sameStage                    ? kSlowCompute
                                                      : kSlowAcrossStages;
  const double overall = std::min(comparison.slowdown, comparison.typicalSlowdown * 1.02);
  const double inTypes = comparison.lostInSlowTypes / comparison.suspectTotal;
  return std::max(overall >= least ? 1 - 1 / overall : 0,
                  inTypes >= kSlowAcrossStages - 1 ? inTypes : 0);
}

void addKernelEvidence(Suspicion& suspicion, const KernelComparison& comparison) {
  Verdict& verdict = suspicion.verdict;
  verdict.evidence.push_back(
      tr("The same kernels take {:.2f} times as long on rank {} as on rank {}.",
         "相同算子在 rank {1} 上的耗时是 rank {2} 的 {0:.2f} 倍。", comparison.slowdown,
         verdict.ranks.front(), *verdict.peer));
  for (Text& line : describeSlowKernels(comparison)) verdict.evidence.push_back(std::move(line));
}

}  // namespace

bool ComputeJudge::looksLikeMoreWork(const LongCompute& suspect) const {
  const RankMeasure& first = *inquiry_.steps.at(suspect.steps.front()).of(suspect.rank);
  double evenness = 0;
  for (const StepId step : suspect.steps) {
    evenness += inquiry_.steps.at(step).of(suspect.rank)->evenness /
                static_cast<double>(suspect.steps.size());
  }
  // A busy expert slows only the stretches between its all-to-alls.
  const bool isUneven = evenness > 0 && evenness < 0.7;
  if (inquiry_.peers.hasExperts && isUneven) return true;
  if (suspect.withinTeam) return false;

  // A fault does not strike exactly the ranks that share their data, unless they are a host.
  const std::vector<int> mates = inquiry_.hostMates(suspect.rank);
  const int team = inquiry_.peers.of(suspect.rank).team;
  const auto inTeam = std::count_if(mates.begin(), mates.end(),
                                    [&](int mate) { return inquiry_.peers.of(mate).team == team; });
  const auto slow = std::count_if(mates.begin(), mates.end(),
                                  [&](int mate) { return times_.candidate(mate) != nullptr; });
  if (inTeam > 1 && slow * 10 < std::ssize(mates) * 6) return true;

  // Longer sequences make larger messages, and differ from one microbatch to the next.
  const auto peer = times_.healthyPeer(suspect.rank, false);
  const RankMeasure* other = peer ? inquiry_.steps.at(suspect.steps.front()).of(*peer) : nullptr;
  const bool movesMore = other != nullptr && other->megabytes > 0 &&
                         std::abs(first.megabytes / other->megabytes - 1) > 0.002;
  return isUneven && (movesMore || suspect.steps.size() < 3);
}

ComputeJudge::Ruling ComputeJudge::byKernels(int rank, int peer) {
  const Role& role = inquiry_.peers.of(rank);
  const bool sameData = role.team == inquiry_.peers.of(peer).team;
  const bool sameStage = role.cohort == inquiry_.peers.of(peer).cohort;
  const KernelLook& own = inquiry_.kernels.of(rank);
  const KernelLook& other = inquiry_.kernels.of(peer);
  const auto overall = compareKernels(own, other, allSteps_, sameData);
  if (!overall || (!overall->hasShapes && !sameData && sameStage) ||
      (overall->comparedShare < kLeastComparedShare && overall->lostInSlowTypes <= 0)) {
    return {};
  }
  const LongCompute* suspect = times_.candidate(rank);
  if (sameStage && overall->doesTheSameWork()) {
    if (suspect == nullptr) return {.isHealthy = true};
    return bySameWork(*suspect, peer, sameData);
  }

  LongCompute slower{.rank = rank};
  std::vector<Speedup> speedups;
  for (const StepId step : allSteps_) {
    const auto comparison = compareKernels(own, other, {&step, 1}, sameData);
    const RankMeasure* measure = inquiry_.steps.at(step).of(rank);
    if (!comparison || measure == nullptr) continue;
    const double lost = lostToSlowness(*comparison, sameStage);
    if (lost <= 0) continue;
    slower.steps.push_back(step);
    speedups.push_back({.rank = rank,
                        .step = step,
                        .nanoseconds = measure->computing * lost,
                        .peersDoTheSame = false});
  }
  if (speedups.empty()) return {.isHealthy = true};
  Suspicion suspicion = suspicionOf(slower, peer);
  suspicion.mend.speedups = std::move(speedups);
  addKernelEvidence(suspicion, *compareKernels(own, other, slower.steps, sameData));
  return {std::move(suspicion)};
}

ComputeJudge::Ruling ComputeJudge::bySameWork(const LongCompute& suspect, int peer, bool sameData) {
  const auto comparison = compareKernels(inquiry_.kernels.of(suspect.rank),
                                         inquiry_.kernels.of(peer), suspect.steps, sameData);
  if (!comparison) return {};
  const double lost =
      comparison->suspectTotal * comparison->comparedShare * (1 - 1 / comparison->slowdown);
  const bool isSlower = comparison->slowdown >= kSlowCompute * 0.99 ||
                        (comparison->slowdown > 1.02 && lost > (suspect.own - suspect.usual) / 3);
  // Packed sequences change attention's time but not its shapes. They do not favour one rank.
  const bool attentionStaysSlow = comparison->attentionExcess > (suspect.own - suspect.usual) / 2 &&
                                  suspect.steps.size() == allSteps_.size() && allSteps_.size() > 1;
  if (!isSlower && !attentionStaysSlow) return {.isHealthy = true};
  const bool expertsBlurTimes = inquiry_.peers.hasExperts &&
                                comparison->typicalSlowdown >= kSlowCompute &&
                                (sameData || suspect.steps.size() == allSteps_.size());
  if (!times_.standsOut(suspect) && !expertsBlurTimes) return {.isHealthy = true};
  Suspicion suspicion = accuse(suspect, peer);
  addKernelEvidence(suspicion, *comparison);
  return {std::move(suspicion)};
}

Suspicion ComputeJudge::suspicionOf(const LongCompute& suspect, std::optional<int> peer) const {
  return {{.cause = Cause::Compute, .ranks = {suspect.rank}, .peer = peer},
          {},
          suspect.steps.size() < allSteps_.size() ? kLeastShareOfOneStep : kLeastShare};
}

Suspicion ComputeJudge::accuse(const LongCompute& suspect, std::optional<int> peer) const {
  Suspicion suspicion = suspicionOf(suspect, peer);
  for (const StepId step : suspect.steps) {
    const StepReport& report = inquiry_.steps.at(step);
    const RankMeasure& measure = *report.of(suspect.rank);
    const double excess = measure.computing - times_.usual(suspect.rank, step, suspect.withinTeam);
    suspicion.mend.speedups.push_back({.rank = suspect.rank, .step = step, .nanoseconds = excess});
  }
  suspicion.verdict.evidence.push_back(
      tr("Rank {} computes for {:.1f} ms a step, its peers for {:.1f} ms.",
         "rank {} 每迭代计算 {:.1f} ms，同类 rank 为 {:.1f} ms。", suspect.rank,
         msFromNs(suspect.own), msFromNs(suspect.usual)));
  return suspicion;
}

}  // namespace rankscope::diagnosis
