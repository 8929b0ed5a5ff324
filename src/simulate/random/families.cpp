#include "simulate/random/families.hpp"

#include <algorithm>
#include <array>

#include "simulate/layout.hpp"
#include "simulate/random/draws.hpp"

namespace rankscope::simulation {
namespace {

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
