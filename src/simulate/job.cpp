#include "simulate/job.hpp"

#include <algorithm>
#include <utility>

namespace rankscope::simulation {

Job::Job(Scenario scenario)
    : scenario_(std::move(scenario)), layout_(scenario_), programs_(programsOf(scenario_)) {
  if (scenario_.producer == Producer::MsMonitor) {
    scenario_.stepMarks = false;
    scenario_.stagger = std::max(scenario_.stagger, 1);
  }
  if (scenario_.balancedPacking) balancedShare_ = meanAttentionShare();
}

int Job::firstSteadyStep() const {
  return (scenario_.warmUpMs > 0 || scenario_.lateRank) && steps() > 1 ? 1 : 0;
}

/// msMonitor begins on each rank at that rank's next step.
int Job::firstCapturedStep(int rank) const {
  const int choices = scenario_.stagger + 1;
  if (scenario_.producer != Producer::MsMonitor) return hostOf(rank) % choices;
  return noise(Source::Start, rank, choices).below(choices);
}

int Job::tokens(int rank, int step, int microbatch) const {
  const bool decodes = scenario_.workload == Workload::Decode;
  const int usual = decodes ? scenario_.requests : scenario_.sequence;
  if (scenario_.sequenceSpread == 0) return usual;
  const int padding = decodes ? 1 : scenario_.documents > 0 ? 8 : 64;
  const double share = noise(Source::Sequence, layout_.replicaOf(rank), step, microbatch)
                           .between(1 - scenario_.sequenceSpread, 1 + scenario_.sequenceSpread);
  return (static_cast<int>(usual * share) / padding + 1) * padding;
}

/// A token attends only within its document, so the work is the sum of their squared lengths. Most
/// documents are short and a few are long.
double Job::attentionShare(int replica, int step, int microbatch) const {
  constexpr double kShortestDocument = 0.02;
  Noise data = noise(Source::Documents, replica, step, microbatch);
  if (scenario_.workload == Workload::Decode) return data.between(0.4, 0.6);
  if (scenario_.documents == 0) return 1;
  double sum = 0;
  double squares = 0;
  for (int left = 1 + data.below(2 * scenario_.documents - 1); left > 0; --left) {
    const double draw = data.uniform();
    const double length = kShortestDocument + draw * draw * draw;
    sum += length;
    squares += length * length;
  }
  return squares / (sum * sum);
}

double Job::meanAttentionShare() const {
  double sum = 0;
  for (int replica = 0; replica < scenario_.data; ++replica) {
    for (int step = 0; step < steps(); ++step) {
      for (int microbatch = 0; microbatch < scenario_.microbatches; ++microbatch)
        sum += attentionShare(replica, step, microbatch);
    }
  }
  return sum / (1.0 * scenario_.data * steps() * scenario_.microbatches);
}

double Job::workShare(const KernelSpec& kernel, const Place& place) const {
  if (!kernel.attends) return 1;
  if (scenario_.balancedPacking) return balancedShare_;
  return attentionShare(layout_.replicaOf(place.rank), place.step, instructionAt(place).microbatch);
}

bool Job::holdsBusiestExperts(int rank) const {
  return layout_.replicaOf(rank) % scenario_.expert ==
         noise(Source::Expert).below(scenario_.expert);
}

double Job::expertLoad(int rank, int step, int microbatch) const {
  const double skew = scenario_.expertSkew;
  return (holdsBusiestExperts(rank) ? 1 + skew : 1 - skew / (scenario_.expert - 1)) *
         noise(Source::Expert, layout_.replicaOf(rank), layout_.stageOf(rank), step, microbatch)
             .around1(scenario_.routingNoise);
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
  return noise(Source::Host, hostOf(rank)).between(1, 1 + scenario_.hostSpread) *
         noise(Source::Host, hostOf(rank), rank).around1(scenario_.processSpread);
}

double Job::hostJitter(int rank, int step) const {
  constexpr double kWithColdCaches = 1.5;
  return noise(Source::Jitter, rank, step).around1(scenario_.hostJitter) *
         (step == 0 && scenario_.warmUpMs > 0 ? kWithColdCaches : 1);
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
