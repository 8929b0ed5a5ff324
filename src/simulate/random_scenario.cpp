// The scenarios of the accuracy benchmark.
#include <algorithm>
#include <set>
#include <utility>

#include "simulate/timing.hpp"
#include "simulate/truth.hpp"

namespace rankscope::simulation {
namespace {

constexpr double kLeastCostPercent = 3;
constexpr double kMostCostPercent = 30;

struct Division {
  int tensor;
  int pipeline;
  int data;
};

void drawDivision(Scenario& job, Noise& noise) {
  const auto [tensor, pipeline, data] = noise.oneOf<Division>({
      {1, 1, 2}, {1, 2, 1},  {1, 2, 2}, {2, 1, 2}, {1, 1, 8}, {2, 2, 2}, {1, 4, 2}, {4, 1, 2},
      {1, 3, 4}, {1, 1, 16}, {2, 2, 4}, {4, 2, 2}, {2, 4, 2}, {8, 2, 1}, {8, 1, 2}, {1, 4, 4},
      {4, 3, 2}, {2, 2, 6},  {4, 4, 2}, {8, 2, 2}, {2, 4, 4}, {4, 1, 8}, {8, 4, 2}, {4, 2, 8},
  });
  job.tensor = tensor;
  job.pipeline = pipeline;
  job.data = data;
  job.pipelineBeforeData = noise.chance(0.15);
  job.chunks = pipeline > 1 && noise.chance(0.3) ? 2 : 1;
  job.microbatches = std::max(pipeline, 2) * noise.oneOf({1, 2, 2});
  job.batchedExchange = noise.chance(0.5);
  job.sequenceParallel = noise.chance(0.5);
  job.overlapGradients = noise.chance(0.4);
  if (data % 2 == 0 && noise.chance(0.15)) job.expert = data % 4 == 0 ? 4 : 2;
}

void drawWork(Scenario& job, Noise& noise) {
  constexpr int kMostLayerPasses = 600;
  job.hidden = job.tensor >= 4 ? 8192 : noise.oneOf({2048, 4096, 5120});
  job.sequence = noise.oneOf({4096, 4096, 8192});
  job.vocabulary = noise.oneOf({32000, 32000, 64000, 151936});
  job.steps = noise.oneOf({1, 2, 2, 3, 3, 4});
  job.firstStep = 1 + noise.below(200);
  const int passes = job.ranks() * job.microbatches * job.chunks;
  job.steps = std::min(job.steps, std::max(2, kMostLayerPasses / passes));
  job.layers = std::clamp(kMostLayerPasses / (passes * job.steps), 1, 1 + noise.below(3));
  // At the upper end, jobs with short kernels are bound by their hosts.
  job.dispatchUs = noise.oneOf({32, 50, 80, 130, 200});
  job.kernelNoise = noise.between(0.01, 0.02);
  if (job.pipeline > 1 && noise.chance(0.2)) job.heavyStage = noise.below(job.pipeline);
  if (job.data > 1 && noise.chance(0.25)) job.sequenceSpread = noise.between(0.1, 0.5);
  if (job.expert > 1 && noise.chance(0.6)) job.expertSkew = noise.between(0.2, 0.6);
}

/// A link that carries bulk data, among at least three others of its transport to compare it with.
std::optional<std::pair<int, int>> drawLink(const Job& job, bool remote, Noise& noise) {
  std::set<std::pair<int, int>> links;
  for (int rank = 0; rank < job.layout().ranks(); ++rank) {
    for (const BulkTransfer& transfer : bulkTransfers(job, rank, 0)) {
      if ((hostOf(rank) != hostOf(transfer.peer)) == remote)
        links.insert(std::minmax(rank, transfer.peer));
    }
  }
  if (links.size() < 4) return std::nullopt;
  return *std::next(links.begin(), noise.below(links.size()));
}

/// Absent if this job has no place for the fault that was drawn.
std::optional<Fault> drawFault(const Job& job, Noise& noise) {
  const Scenario& scenario = job.scenario();
  Fault fault;
  fault.cause = noise.oneOf({Cause::Compute, Cause::Compute, Cause::Frequency, Cause::Dispatch,
                             Cause::Gc, Cause::Dataloader, Cause::Dataloader, Cause::Bandwidth,
                             Cause::Bandwidth, Cause::Retransmission, Cause::Retransmission});
  fault.costPercent = noise.between(kLeastCostPercent, kMostCostPercent);
  if (scenario.steps > 1 && noise.chance(0.15))
    fault.step = job.stepId(noise.below(scenario.steps));
  if (fault.cause == Cause::Compute && noise.chance(0.25))
    fault.kernels = noise.oneOf({"MatMul", "FlashAttention"});
  if (fault.cause >= Cause::Bandwidth) {
    const auto link =
        drawLink(job, fault.cause == Cause::Retransmission || noise.chance(0.5), noise);
    if (!link) return std::nullopt;
    fault.kind = FaultKind::Link;
    std::tie(fault.target, fault.otherEnd) = *link;
    return fault;
  }
  const bool wholeHost = scenario.ranks() >= 2 * kDevicesPerHost && noise.chance(0.35);
  fault.kind = wholeHost ? FaultKind::Host : FaultKind::Rank;
  fault.target = noise.below(wholeHost ? job.layout().hosts() : scenario.ranks());
  if (ranksOf(fault, job.layout()).size() != (wholeHost ? kDevicesPerHost : 1U))
    return std::nullopt;
  return fault;
}

/// Whether the faults strike different ranks, and each costs its share with the other present.
bool areDistinctAndCostly(const Job& job, const std::vector<Fault>& faults) {
  const Truth truth = truthOf(job, faults, timeJob(job, Faults(job, faults)).stepNs);
  std::set<int> struck;
  for (const TrueFinding& verdict : truth.verdicts) {
    const double percent = 100 * verdict.lostUsPerStep / truth.stepUs;
    if (percent < kLeastCostPercent || percent > kMostCostPercent) return false;
    for (const int rank : verdict.ranks) {
      if (!struck.insert(rank).second) return false;
    }
  }
  return true;
}

void drawFaults(Scenario& scenario, Noise& noise) {
  constexpr int kAttemptsAtTwo = 30;
  const Job healthy(scenario);
  const bool wantsTwo = scenario.ranks() >= 8 && noise.chance(0.2);
  for (int attempt = 0;; ++attempt) {
    scenario.faults.clear();
    while (scenario.faults.size() < (wantsTwo && attempt < kAttemptsAtTwo ? 2U : 1U)) {
      if (const auto fault = drawFault(healthy, noise)) scenario.faults.push_back(*fault);
    }
    scenario.faults = sizedFaults(Job(scenario));
    if (areDistinctAndCostly(healthy, scenario.faults)) return;
  }
}

/// Links are recorded from Level1 on, and only they can be told from the summaries alone.
void drawCapture(Scenario& job, Noise& noise) {
  const auto links = std::count_if(job.faults.begin(), job.faults.end(), [](const Fault& fault) {
    return fault.kind == FaultKind::Link;
  });
  job.format = noise.chance(0.35) ? DumpFormat::Text : DumpFormat::Db;
  job.level = noise.chance(0.2) ? Level::Level2 : Level::Level1;
  job.metadata = noise.chance(0.7);
  job.counters = Counters::None;
  if (links == std::ssize(job.faults) && noise.chance(0.2)) {
    job.summariesOnly = true;
  } else if (links == 0 && noise.chance(0.1)) {
    job.level = Level::Level0;
  }
  if (job.ranks() < 8 || !noise.chance(0.15)) return;
  std::set<int> absent{noise.below(job.ranks()), noise.below(job.ranks())};
  for (const Fault& fault : job.faults) {
    for (const int rank : ranksOf(fault, Layout(job))) absent.erase(rank);
  }
  job.absentRanks.assign(absent.begin(), absent.end());
}

}  // namespace

Scenario randomScenario(std::uint64_t seed) {
  Noise noise(seed, Source::Scenario);
  Scenario scenario{.seed = seed};
  drawDivision(scenario, noise);
  drawWork(scenario, noise);
  if (seed % 3 != 0) drawFaults(scenario, noise);
  drawCapture(scenario, noise);
  return scenario;
}

}  // namespace rankscope::simulation
