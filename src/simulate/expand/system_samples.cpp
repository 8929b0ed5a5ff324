#include "simulate/expand/system_samples.hpp"

#include <algorithm>

namespace rankscope::simulation {
namespace {

class Sampler {
 public:
  Sampler(const Job& job, const Timeline& timeline)
      : job_(job),
        rank_(timeline.rank),
        origin_(timeline.steps.front().span.start),
        noise_(job.noise(Source::Sample, rank_)),
        samples_(indexAt(timeline.steps.back().span.end) + 1) {
    // A lossless network pauses a healthy port now and then.
    constexpr double kStrayPauseChance = 0.02;
    Ns time = origin_;
    for (SystemSample& sample : samples_) {
      sample.time = time += kSamplePeriod;
      sample.pauseFrames = noise_.chance(kStrayPauseChance) ? 1 : 0;
    }
  }

  void addDeviceWork(const Executed& executed) {
    // The longest pause that one frame can ask of a 200 Gb/s port: 65,535 x 512 bits.
    constexpr double kPauseNs = 168'000;
    if (const auto* kernel = std::get_if<RunKernel>(&job_.instructionAt(executed.place).action)) {
      const KernelSpec& spec = *kernel->spec;
      spread(
          &SystemSample::memoryBytes, executed.device,
          spec.bytes(job_.tokensOf(spec, executed.place)) * job_.workShare(spec, executed.place));
    }
    for (const Transfer& transfer : executed.transfers) {
      if (!transfer.remote || !transfer.driven) continue;
      const Interval span{transfer.start + transfer.stall, transfer.start + transfer.duration};
      spread(&SystemSample::rdmaBytes, span, 1.0 * transfer.bytes * transfer.rounds);
      spread(&SystemSample::pauseFrames, span, transfer.throttled / kPauseNs);
      if (transfer.stall > 0) samples_.at(indexAt(span.start)).lostPackets += 1;
    }
  }

  /// Every rank's dump shows all the cores of its host.
  void addCpuLoad(const StepRun& step, const Faults& faults) {
    for (const int rank : job_.layout().ranksOnHost(hostOf(rank_))) {
      const bool crowded = faults.healthOf(rank, step.executed.front().place.step).burstFactor > 1;
      for (std::size_t i = indexAt(step.span.start); i <= indexAt(step.span.end); ++i) {
        for (int core = 0; core < kCoresOfRank; ++core) {
          samples_[i].cpuPercent.at(kCoresOfRank * deviceOf(rank) + core) =
              crowded ? noise_.between(95, 100) : noise_.between(20, 60);
        }
      }
    }
  }

  std::vector<SystemSample> finish() { return std::move(samples_); }

 private:
  std::size_t indexAt(Ns time) const { return (time - origin_) / kSamplePeriod; }

  void spread(double SystemSample::*counter, Interval span, double amount) {
    if (span.length() <= 0) return;
    for (std::size_t i = indexAt(span.start); i <= indexAt(span.end); ++i) {
      SystemSample& sample = samples_.at(i);
      const Ns within =
          std::min(span.end, sample.time) - std::max(span.start, sample.time - kSamplePeriod);
      sample.*counter += amount * within / span.length();
    }
  }

  const Job& job_;
  int rank_;
  Ns origin_;
  Noise noise_;
  std::vector<SystemSample> samples_;
};

}  // namespace

std::vector<SystemSample> systemSamplesOf(const Job& job, const Faults& faults,
                                          const Timeline& timeline) {
  Sampler sampler(job, timeline);
  for (const StepRun& step : timeline.steps) {
    sampler.addCpuLoad(step, faults);
    for (const Executed& executed : step.executed) sampler.addDeviceWork(executed);
  }
  return sampler.finish();
}

}  // namespace rankscope::simulation
