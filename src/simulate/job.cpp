#include "simulate/job.hpp"

#include <algorithm>
#include <utility>

namespace rankscope::simulation {

Job::Job(Scenario scenario) : scenario_(std::move(scenario)), layout_(scenario_) {
  const Transformer model = transformerOf(scenario_);
  for (int stage = 0; stage < scenario_.pipeline; ++stage) {
    programs_.push_back(simulation::programOf(scenario_, model, stage));
  }
}

int Job::tokens(int rank, int step, int microbatch) const {
  if (scenario_.sequenceSpread == 0) return scenario_.sequence;
  constexpr int kPadding = 64;
  const double share = noise(Source::Sequence, layout_.replicaOf(rank), step, microbatch)
                           .between(1 - scenario_.sequenceSpread, 1 + scenario_.sequenceSpread);
  return (static_cast<int>(scenario_.sequence * share) / kPadding + 1) * kPadding;
}

bool Job::holdsBusiestExperts(int rank) const {
  return layout_.replicaOf(rank) % scenario_.expert ==
         noise(Source::Expert).below(scenario_.expert);
}

double Job::expertLoad(int rank, int step, int microbatch) const {
  constexpr double kRoutingNoise = 0.02;
  const double skew = scenario_.expertSkew;
  return (holdsBusiestExperts(rank) ? 1 + skew : 1 - skew / (scenario_.expert - 1)) *
         noise(Source::Expert, layout_.replicaOf(rank), layout_.stageOf(rank), step, microbatch)
             .around1(kRoutingNoise);
}

int Job::tokensOf(const KernelSpec& kernel, const Place& place) const {
  const int microbatch = instructionAt(place).microbatch;
  if (!kernel.routed) return tokens(place.rank, place.step, microbatch);
  double pooled = 0;
  for (const int member : layout_.groupOf(place.rank, Role::Expert).members()) {
    pooled += tokens(member, place.step, microbatch);
  }
  const double routed = pooled / scenario_.expert * expertLoad(place.rank, place.step, microbatch);
  return std::max(1, static_cast<int>(routed));
}

double Job::deviceSlowness(int rank) const {
  return noise(Source::Device, rank).around1(scenario_.kernelNoise / 3);
}

double Job::hostSlowness(int rank) const {
  constexpr double kBetweenProcesses = 0.015;
  return noise(Source::Host, hostOf(rank)).between(1, 1 + scenario_.hostSpread) *
         noise(Source::Host, hostOf(rank), rank).around1(kBetweenProcesses);
}

Clock Job::clockOf(int rank) const {
  constexpr Ns kEpoch = 1'764'246'877'000'000'000;  // 2025-11-27 12:34:37 UTC
  constexpr double kMostDrift = 5e-6;
  // Each device is tied to its host's clock by one sample.
  constexpr double kMostSamplingErrorNs = 10'000;
  if (scenario_.clockOffsetMs == 0) return {kEpoch, 0};
  Noise host = noise(Source::Clock, hostOf(rank));
  const double offset = host.between(-0.5, 0.5) * scenario_.clockOffsetMs * 1e6 +
                        noise(Source::Clock, hostOf(rank), rank).between(0, kMostSamplingErrorNs);
  return {kEpoch + static_cast<Ns>(offset), host.between(-kMostDrift, kMostDrift)};
}

int Job::processId(int rank) const {
  return 10'000 + noise(Source::Process, hostOf(rank)).below(2'000'000) + deviceOf(rank);
}

}  // namespace rankscope::simulation
