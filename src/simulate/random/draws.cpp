#include "simulate/random/draws.hpp"

#include <algorithm>

#include "simulate/timing.hpp"
#include "simulate/truth.hpp"

namespace rankscope::simulation {
namespace {

double stepMsOf(const Scenario& scenario) {
  const Job job(scenario);
  return msFromNs(timeJob(job, Faults(job, {})).stepNs);
}

}  // namespace

void divide(Scenario& job, Noise& noise, std::initializer_list<Division> divisions) {
  const auto [tensor, pipeline, data] = noise.oneOf(divisions);
  job.tensor = tensor;
  job.pipeline = pipeline;
  job.data = data;
  job.pipelineBeforeData = noise.chance(0.15);
  job.chunks = pipeline > 1 && job.ranks() <= 16 && noise.chance(0.3) ? 2 : 1;
  job.microbatches = std::max(pipeline, 2) * noise.oneOf({1, 2, 2});
  job.batchedExchange = noise.chance(0.5);
  job.sequenceParallel = noise.chance(0.5);
  job.overlapGradients = noise.chance(0.4);
  job.steps = noise.oneOf({1, 2, 2, 3, 3, 4});
}

void divideAnyhow(Scenario& job, Noise& noise) {
  divide(job, noise, {{1, 1, 2}, {1, 2, 1}, {1, 2, 2},  {2, 1, 2}, {1, 1, 8}, {2, 2, 2}, {1, 4, 2},
                      {4, 1, 2}, {1, 3, 4}, {1, 1, 16}, {2, 2, 4}, {4, 2, 2}, {2, 4, 2}, {8, 2, 1},
                      {8, 1, 2}, {1, 4, 4}, {4, 3, 2},  {2, 2, 6}, {8, 2, 2}, {4, 1, 8}});
}

void drawModel(Scenario& job, Noise& noise, int leastSteps) {
  constexpr int kMostLayerPasses = 150;
  job.hidden = job.tensor >= 4 ? noise.oneOf({4096, 8192}) : noise.oneOf({1024, 2048, 4096, 5120});
  job.sequence = noise.oneOf({4096, 4096, 8192});
  job.vocabulary = noise.oneOf({8000, 32000, 32000, 64000});
  job.layers = 1 + noise.below(3);
  const auto isTooLarge = [&] {
    return job.ranks() * job.microbatches * job.chunks * job.layers * job.steps > kMostLayerPasses;
  };
  while (isTooLarge() && job.layers > 1) --job.layers;
  if (isTooLarge()) job.microbatches = job.pipeline;
  while (isTooLarge() && job.steps > leastSteps) --job.steps;
}

void drawImbalances(Scenario& job, Noise& noise) {
  if (job.pipeline > 1 && noise.chance(0.2)) job.heavyStage = noise.below(job.pipeline);
  if (job.data > 1 && noise.chance(0.2)) job.sequenceSpread = noise.between(0.1, 0.5);
}

void drawQuietMachines(Scenario& job, Noise& noise) {
  job.dispatchUs = noise.oneOf({20, 32, 50, 80, 130, 200});
  job.kernelNoise = noise.between(0.005, 0.025);
  job.hostSpread = noise.between(0, 0.2);
  job.processSpread = noise.between(0.005, 0.025);
  job.linkSpread = noise.between(0.005, 0.025);
  job.shortGcMs = noise.between(0.5, 3);
  job.clockOffsetMs = noise.oneOf({1, 50, 50, 2000});
  job.expandableSegments = noise.chance(0.5);
}

void drawNoisyMachines(Scenario& job, Noise& noise) {
  drawQuietMachines(job, noise);
  job.kernelNoise = noise.between(0.005, 0.04);
  job.hostSpread = noise.between(0, 0.35);
  job.processSpread = noise.between(0.01, 0.06);
  job.linkSpread = noise.between(0.005, 0.04);
  job.hostJitter = noise.between(0, 0.1);
  job.tail = noise.between(0.005, 0.04);
  job.contention = noise.between(0, 0.2);
  job.ringCoupling = noise.chance(0.5) ? noise.between(0.2, 0.7) : 0;
}

void drawIdleShare(Scenario& job, Noise& noise) {
  constexpr double kFastestDispatchUs = 15;
  constexpr double kSlowestDispatchUs = 400;
  constexpr int kShortestSequence = 1024;
  job.hidden = job.tensor >= 4 ? 2048 : 1024;
  job.vocabulary = std::min(job.vocabulary, 32000);
  job.sequence = std::min(job.sequence, job.documents > 0 ? 8192 : 4096);
  const double share = noise.between(0.15, 0.3);
  double dispatchUs = dispatchForIdleShare(job, share);
  while (dispatchUs > kSlowestDispatchUs && job.sequence > kShortestSequence) {
    job.sequence /= 2;
    dispatchUs = dispatchForIdleShare(job, share);
  }
  job.dispatchUs = std::clamp(dispatchUs, kFastestDispatchUs, kSlowestDispatchUs);
}

void drawWarmUp(Scenario& job, Noise& noise) {
  job.warmUpMs = stepMsOf(job) * noise.between(0.3, 3);
}

void drawRotatingPauses(Scenario& job, Noise& noise) {
  if (job.steps < 2 || job.ranks() < 4) return;
  job.faults.push_back({.kind = FaultKind::All,
                        .cause = Cause::Gc,
                        .size = stepMsOf(job) * noise.between(0.05, 0.3),
                        .every = std::max(2, job.steps - noise.below(1 + job.steps / 2))});
}

void drawDisturbances(Scenario& job, Noise& noise, double idleChance) {
  drawNoisyMachines(job, noise);
  if (noise.chance(idleChance)) drawIdleShare(job, noise);
  if (noise.chance(0.25))
    job.barrier = noise.oneOf({Barrier::Silent, Barrier::Silent, Barrier::Gloo});
  if (job.steps >= 3 && noise.chance(0.25)) drawWarmUp(job, noise);
  if (noise.chance(0.15)) drawRotatingPauses(job, noise);
}

void drawCapture(Scenario& job, Noise& noise) {
  job.firstStep = 1 + noise.below(200);
  job.format = noise.chance(0.3) ? DumpFormat::Text : DumpFormat::Db;
  job.trace = job.format == DumpFormat::Db || noise.chance(0.6);
  job.level = noise.chance(0.1) ? Level::Level0 : noise.chance(0.2) ? Level::Level2 : Level::Level1;
  job.summariesOnly = job.level != Level::Level0 && noise.chance(0.08);
  job.metadata = noise.chance(0.7);
  job.counters = Counters::None;
}

void drawServing(Scenario& job, Noise& noise) {
  job.workload = Workload::Decode;
  job.microbatches = 1;
  job.sequenceParallel = job.overlapGradients = false;
  job.layers = 2 + noise.below(2);
  job.steps = std::clamp(320 / (job.ranks() * job.layers), 8, 24);
  job.requests = noise.oneOf({8, 32, 64});
  job.sequenceSpread = noise.chance(0.7) ? noise.between(0.1, 0.4) : 0;
  drawNoisyMachines(job, noise);
  job.dispatchUs = noise.between(25, 70);
  job.shortGcMs = noise.between(0.05, 0.4);
}

}  // namespace rankscope::simulation
