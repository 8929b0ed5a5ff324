// The counters of the profiler's PipeUtilization set.
#include <algorithm>
#include <cmath>
#include <limits>

#include "simulate/expand/expand.hpp"

namespace rankscope::simulation {
namespace {

enum class Measure : std::uint8_t { Time, Cycles, Ratio };

struct CounterModel {
  std::string_view name;
  Measure measure;
  bool main;
  /// The share of its core's time that the pipe is busy: alone, and in a kernel that uses both.
  double share;
  double mixedShare;
};

constexpr CounterModel kCounters[] = {
    {"aic_total_time", Measure::Time, true, 1, 1},
    {"aic_total_cycles", Measure::Cycles, false, 1, 1},
    {"aic_mac_time", Measure::Time, false, 0.84, 0.35},
    {"aic_mac_ratio", Measure::Ratio, true, 0.84, 0.35},
    {"aic_scalar_time", Measure::Time, false, 0.37, 0.9},
    {"aic_scalar_ratio", Measure::Ratio, false, 0.37, 0.9},
    {"aic_mte1_time", Measure::Time, false, 0.67, 0.28},
    {"aic_mte1_ratio", Measure::Ratio, false, 0.67, 0.28},
    {"aic_mte2_time", Measure::Time, false, 0.86, 0.72},
    {"aic_mte2_ratio", Measure::Ratio, true, 0.86, 0.72},
    {"aic_fixpipe_time", Measure::Time, false, 0.4, 0.8},
    {"aic_fixpipe_ratio", Measure::Ratio, false, 0.4, 0.8},
    {"aic_icache_miss_rate", Measure::Ratio, false, 0.004, 0.002},
    {"aiv_total_time", Measure::Time, true, 1, 1},
    {"aiv_total_cycles", Measure::Cycles, false, 1, 1},
    {"aiv_vec_time", Measure::Time, false, 0.3, 0.52},
    {"aiv_vec_ratio", Measure::Ratio, true, 0.3, 0.52},
    {"aiv_scalar_time", Measure::Time, false, 0.08, 0.32},
    {"aiv_scalar_ratio", Measure::Ratio, false, 0.08, 0.32},
    {"aiv_mte2_time", Measure::Time, false, 0.82, 0.41},
    {"aiv_mte2_ratio", Measure::Ratio, true, 0.82, 0.41},
    {"aiv_mte3_time", Measure::Time, false, 0.45, 0.27},
    {"aiv_mte3_ratio", Measure::Ratio, false, 0.45, 0.27},
    {"aiv_icache_miss_rate", Measure::Ratio, false, 0.01, 0.01},
};

int megahertzAt(const std::vector<FrequencySample>& samples, Ns time) {
  const auto after =
      std::partition_point(samples.begin(), samples.end(),
                           [&](const FrequencySample& sample) { return sample.time <= time; });
  return std::prev(after)->megahertz;
}

double valueOf(const CounterModel& counter, const Kernel& kernel, bool mixed,
               const RankProfile& profile, Noise& noise) {
  constexpr double kStartUpNs = 2'000;
  constexpr double kCounterNoise = 0.01;
  const double busy = std::max(0.0, kernel.span.length() - kStartUpNs);
  const double usual = mixed ? counter.mixedShare : counter.share;
  const double share = usual == 1 ? 1 : usual * noise.around1(kCounterNoise);
  if (counter.measure == Measure::Ratio) return std::round(share * 1000) / 1000;
  if (counter.measure == Measure::Time) return std::round(busy * share);
  const int cores = counter.name.starts_with("aic") ? kCubeCores : kVectorCores;
  return std::round(busy * megahertzAt(profile.frequencies, kernel.span.start) / 1000 * cores);
}

}  // namespace

void addCounters(const Job& job, RankProfile& profile) {
  const Counters wanted = job.scenario().counters;
  if (wanted == Counters::None || job.scenario().level == Level::Level0) return;
  const double unused = wanted == Counters::All ? 0 : std::numeric_limits<double>::quiet_NaN();
  const Symbol mixed = profile.strings.intern(nameOf(Core::Mixed));
  Noise noise = job.noise(Source::Counter, profile.info.rank);
  for (const CounterModel& model : kCounters) {
    // The text layout has a fixed set of columns.
    if (wanted == Counters::Main && !model.main && job.scenario().format == DumpFormat::Db)
      continue;
    const Symbol core =
        profile.strings.intern(nameOf(model.name.starts_with("aic") ? Core::Cube : Core::Vector));
    KernelCounter& counter =
        profile.kernelCounters.emplace_back(KernelCounter{profile.strings.intern(model.name)});
    counter.values.reserve(profile.kernels.size());
    for (const Kernel& kernel : profile.kernels) {
      const bool counts = kernel.core == core || kernel.core == mixed;
      counter.values.push_back(counts ? valueOf(model, kernel, kernel.core == mixed, profile, noise)
                                      : unused);
    }
  }
}

}  // namespace rankscope::simulation
