#include "diagnosis/features/counter_features.hpp"

#include <algorithm>

namespace rankscope::diagnosis {

CounterFeatures counterFeaturesOf(const RankProfile& rank) {
  CounterFeatures features{.retriedOps = std::ranges::count(rank.commOps, true, &CommOp::retried),
                           .memory = memoryUseOf(rank)};
  const auto cores = static_cast<double>(
      std::ranges::count(rank.systemCounters, SystemCounter::CpuLoad, &CounterSeries::counter));
  for (const CounterSeries& series : rank.systemCounters) {
    if (series.samples.empty()) continue;
    double total = 0;
    for (const CounterSample& sample : series.samples) total += sample.value;
    if (series.counter == SystemCounter::CpuLoad) {
      total /= static_cast<double>(series.samples.size()) * cores;
    } else if (series.counter >= SystemCounter::HbmRead) {
      total = std::ranges::max(series.samples, {}, &CounterSample::value).value;
    }
    features.counters[series.counter] += total;
  }
  return features;
}

}  // namespace rankscope::diagnosis
