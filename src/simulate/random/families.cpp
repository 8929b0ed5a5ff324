#include "simulate/random/families.hpp"

#include <algorithm>
#include <array>

#include "simulate/timing.hpp"
#include "simulate/truth.hpp"

namespace rankscope::simulation {
namespace {

struct Division {
  int tensor;
  int pipeline;
  int data;
};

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

/// Sizes the model, and cuts the job down until it is quick to write and to read.
void drawModel(Scenario& job, Noise& noise, int leastSteps = 2) {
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

/// How far the healthy machines of a well-kept cluster differ.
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

/// As in the real qwen3-4rank dump. Only a small model idles so much at a real host's speed.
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

double stepMsOf(const Scenario& scenario) {
  const Job job(scenario);
  return msFromNs(timeJob(job, Faults(job, {})).stepNs);
}

void drawWarmUp(Scenario& job, Noise& noise) {
  job.warmUpMs = stepMsOf(job) * noise.between(0.3, 3);
}

/// Every rank pauses at least once in the capture, so that none stands out.
void drawRotatingPauses(Scenario& job, Noise& noise) {
  if (job.steps < 2 || job.ranks() < 4) return;
  job.faults.push_back({.kind = FaultKind::All,
                        .cause = Cause::Gc,
                        .size = stepMsOf(job) * noise.between(0.05, 0.3),
                        .every = std::max(2, job.steps - noise.below(1 + job.steps / 2))});
}

/// What real jobs suffer when no rank is at fault.
void drawDisturbances(Scenario& job, Noise& noise, double idleChance = 0.5) {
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

void megatron(Scenario& job, Noise& noise) {
  divideAnyhow(job, noise);
  drawModel(job, noise);
  drawImbalances(job, noise);
  drawQuietMachines(job, noise);
  drawCapture(job, noise);
  if (job.ranks() < 8 || !noise.chance(0.15)) return;
  job.absentRanks = {noise.below(job.ranks() / 2), job.ranks() - 1 - noise.below(job.ranks() / 2)};
}

void noisy(Scenario& job, Noise& noise) {
  divideAnyhow(job, noise);
  drawModel(job, noise);
  drawImbalances(job, noise);
  drawDisturbances(job, noise, 1);
  drawCapture(job, noise);
}

void fsdp(Scenario& job, Noise& noise) {
  job.workload = Workload::Fsdp;
  divide(job, noise,
         {{1, 1, 4}, {1, 1, 8}, {1, 1, 8}, {2, 1, 4}, {1, 1, 16}, {1, 1, 16}, {1, 1, 24}});
  job.microbatches = 1;
  job.overlapGradients = false;
  drawModel(job, noise);
  job.layers = job.ranks() <= 8 ? 4 : 2;
  job.sequence = noise.oneOf({4096, 8192, 16384});
  if (noise.chance(0.2)) job.sequenceSpread = noise.between(0.1, 0.4);
  drawDisturbances(job, noise);
  drawCapture(job, noise);
  job.metadata = noise.chance(0.3);
}

void moe(Scenario& job, Noise& noise) {
  divide(job, noise,
         {{1, 1, 4}, {1, 1, 8}, {1, 2, 4}, {2, 1, 4}, {1, 1, 16}, {1, 2, 8}, {2, 1, 8}, {2, 2, 4}});
  job.expert = job.data / noise.oneOf({1, 1, 2});
  job.routingNoise = noise.between(0.02, 0.15);
  if (noise.chance(0.6)) job.expertSkew = noise.between(0.2, 0.6);
  drawModel(job, noise);
  drawImbalances(job, noise);
  drawDisturbances(job, noise);
  drawCapture(job, noise);
}

void packed(Scenario& job, Noise& noise) {
  divide(job, noise,
         {{1, 1, 4},
          {1, 1, 8},
          {2, 1, 4},
          {1, 2, 4},
          {2, 2, 2},
          {1, 1, 16},
          {2, 2, 4},
          {4, 1, 4},
          {4, 2, 2}});
  drawModel(job, noise);
  job.sequence = noise.oneOf({8192, 16384, 32768});
  job.documents = noise.oneOf({2, 4, 8, 16});
  if (noise.chance(0.5)) job.sequenceSpread = noise.between(0.05, 0.4);
  drawDisturbances(job, noise);
  drawCapture(job, noise);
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

void decode(Scenario& job, Noise& noise) {
  divide(job, noise,
         {{2, 1, 1},
          {4, 1, 1},
          {4, 1, 1},
          {8, 1, 1},
          {8, 1, 1},
          {2, 1, 2},
          {4, 1, 2},
          {2, 1, 4},
          {8, 1, 2}});
  drawServing(job, noise);
  if (noise.chance(0.4)) job.barrier = noise.oneOf({Barrier::Silent, Barrier::Gloo});
  if (noise.chance(0.25)) drawWarmUp(job, noise);
  if (noise.chance(0.15)) drawRotatingPauses(job, noise);
  drawCapture(job, noise);
  job.stepMarks = noise.chance(0.5);
}

void longCapture(Scenario& job, Noise& noise) {
  divide(job, noise, {{1, 1, 4}, {2, 1, 2}, {1, 2, 2}, {4, 1, 1}, {1, 1, 6}, {2, 1, 4}});
  job.chunks = 1;
  job.steps = (140 + noise.below(60)) / (job.ranks() * job.pipeline);
  drawModel(job, noise, job.steps);
  job.layers = 1;
  job.microbatches = job.pipeline;
  drawImbalances(job, noise);
  drawDisturbances(job, noise);
  if (noise.chance(0.4)) drawWarmUp(job, noise);
  if (job.faults.empty() && noise.chance(0.25)) drawRotatingPauses(job, noise);
  drawCapture(job, noise);
}

void ring(Scenario& job, Noise& noise) {
  divide(job, noise,
         {{8, 1, 3},
          {4, 1, 6},
          {1, 1, 24},
          {8, 1, 4},
          {4, 1, 8},
          {2, 1, 16},
          {1, 1, 32},
          {2, 2, 8},
          {8, 1, 5}});
  job.steps = std::min(job.steps, 2);
  drawModel(job, noise);
  drawDisturbances(job, noise, 0.25);
  job.ringCoupling = noise.between(0.3, 0.8);
  drawCapture(job, noise);
  job.summariesOnly = job.level != Level::Level0 && noise.chance(0.4);
}

/// The ways in which people profile a few ranks of a large job.
void sampled(Scenario& job, Noise& noise) {
  divide(job, noise,
         {{2, 2, 4},
          {4, 2, 2},
          {1, 4, 4},
          {4, 2, 4},
          {2, 4, 4},
          {8, 2, 2},
          {4, 1, 8},
          {8, 2, 4},
          {4, 4, 4}});
  job.steps = std::max(job.steps, 2);
  drawModel(job, noise);
  drawImbalances(job, noise);
  drawDisturbances(job, noise);
  drawCapture(job, noise);
  const int way = noise.below(4);
  const Layout layout(job);
  const int stage = noise.below(job.pipeline);
  for (int rank = 0; rank < job.ranks(); ++rank) {
    const std::array isKept{deviceOf(rank) == 0 || (layout.hosts() < 4 && deviceOf(rank) == 4),
                            hostOf(rank) == 0,
                            layout.stageOf(rank) == stage && layout.replicaOf(rank) < 4,
                            noise.chance(10.0 / job.ranks()) || rank < 2};
    if (!isKept.at(way)) job.absentRanks.push_back(rank);
  }
}

/// Captures that start apart.
void late(Scenario& job, Noise& noise) {
  const bool staggered = noise.chance(0.5);
  if (staggered) {
    divide(job, noise, {{1, 1, 16}, {2, 2, 4}, {4, 2, 2}, {8, 1, 2}, {4, 1, 4}, {8, 1, 3}});
  } else {
    divide(job, noise,
           {{1, 1, 4}, {1, 1, 8}, {8, 1, 1}, {2, 2, 2}, {1, 4, 2}, {2, 2, 4}, {8, 1, 2}});
  }
  job.steps = 3 + noise.below(2);
  drawModel(job, noise, 3);
  drawImbalances(job, noise);
  drawDisturbances(job, noise);
  drawCapture(job, noise);
  if (staggered) {
    job.stagger = 1;
    return;
  }
  job.lateRank = noise.below(job.ranks());
  job.lateMs = noise.between(200, 15'000);
}

/// Communication that runs as kernels, or beside them.
void fused(Scenario& job, Noise& noise) {
  const int way = noise.below(3);
  if (way == 0) {
    divide(job, noise, {{1, 1, 4}, {1, 1, 8}, {2, 1, 4}, {1, 1, 16}});
    job.expert = job.data;
    job.routingNoise = noise.between(0.02, 0.15);
    job.servingRoles = noise.chance(0.5);
  } else {
    divide(job, noise,
           {{2, 1, 2}, {4, 1, 1}, {8, 1, 1}, {4, 1, 2}, {2, 2, 2}, {4, 2, 2}, {8, 1, 2}});
  }
  job.fused = way < 2;
  if (!job.fused) job.twins = noise.oneOf({Twins::Aicpu, Twins::Aiv, Twins::Graph, Twins::Graph});
  if (noise.chance(0.35) && job.pipeline == 1) {
    drawServing(job, noise);
    // As under graph replay, the host is quick.
    job.dispatchUs = noise.between(8, 25);
    job.requests = noise.oneOf({64, 128, 256});
  } else {
    drawModel(job, noise);
    drawImbalances(job, noise);
    drawDisturbances(job, noise, 0.25);
  }
  drawCapture(job, noise);
}

void msMonitor(Scenario& job, Noise& noise) {
  divide(job, noise,
         {{1, 1, 4},
          {2, 1, 2},
          {1, 2, 2},
          {1, 1, 8},
          {2, 1, 4},
          {2, 2, 2},
          {8, 1, 1},
          {4, 1, 4},
          {2, 2, 4}});
  job.producer = Producer::MsMonitor;
  job.steps = 4 + noise.below(4);
  drawModel(job, noise, 4);
  drawImbalances(job, noise);
  drawNoisyMachines(job, noise);
  if (noise.chance(0.4)) drawIdleShare(job, noise);
  job.metadata = noise.chance(0.5);
  job.counters = Counters::None;
}

using Types = std::vector<FaultType>;

Types operator+(Types some, const Types& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

Types on(FaultKind kind, std::initializer_list<Cause> causes) {
  Types types;
  for (const Cause cause : causes) types.push_back({kind, cause});
  return types;
}

std::vector<Family> makeFamilies() {
  using enum Cause;
  const Types ranks =
      on(FaultKind::Rank, {Compute, Compute, Frequency, Thermal, Memory, Dispatch, Neighbour, Gc,
                           Dataloader, Allocator, Compile, Checkpoint});
  const Types hosts = on(FaultKind::Host, {Compute, Frequency, Dispatch, Neighbour});
  const Types link = on(FaultKind::Link, {Bandwidth});
  const Types links = link + on(FaultKind::Link, {Bandwidth, Retransmission});
  const Types port = on(FaultKind::Port, {Bandwidth});
  const Types cuts = on(FaultKind::Uplink, {Bandwidth}) + on(FaultKind::Switch, {Bandwidth});
  const Types usual = ranks + hosts + links + port;
  const Types serving =
      on(FaultKind::Rank, {Compute, Dispatch, Neighbour, Gc, Allocator, Compile}) +
      on(FaultKind::Host, {Dispatch});
  return {
      {"megatron", megatron, usual + on(FaultKind::Host, {Gc, Dataloader})},
      {"noisy", noisy, usual},
      {"fsdp", fsdp, usual},
      {"moe", moe, usual},
      {"packed", packed, ranks + hosts + links},
      {"decode", decode, serving},
      {"long", longCapture, ranks + link},
      {"ring", ring, link + link + port + port + cuts + cuts},
      {"sampled", sampled, ranks + link},
      {"late", late, ranks + hosts + link},
      {"fused", fused, ranks + hosts + link + on(FaultKind::Rank, {Compute, Frequency})},
      {"msmonitor", msMonitor,
       on(FaultKind::Rank,
          {Compute, Compute, Compute, Memory, Dispatch, Neighbour, Allocator, Compile}) +
           on(FaultKind::Host, {Compute, Dispatch})},
  };
}

}  // namespace

std::span<const Family> families() {
  static const std::vector<Family> kFamilies = makeFamilies();
  return kFamilies;
}

}  // namespace rankscope::simulation
