#include "rankscope/core_clock.hpp"

#include <algorithm>
#include <map>

namespace rankscope {
namespace {

struct WeightedMean {
  double sum = 0;
  double weight = 0;

  void add(double value, Ns time) {
    sum += value * static_cast<double>(time);
    weight += static_cast<double>(time);
  }
  double value() const { return weight > 0 ? sum / weight : 0; }
};

}  // namespace

ClockHistory::ClockHistory(const RankProfile& rank, DeviceId device) {
  const bool isNamed = std::ranges::count(rank.frequencies, device, &FrequencySample::device) > 0;
  std::map<std::int32_t, std::vector<FrequencySample>> byDie;
  for (const FrequencySample& sample : rank.frequencies) {
    if (!isNamed || sample.device == device) byDie[sample.die].push_back(sample);
  }
  for (auto& entry : byDie) dies_.push_back(std::move(entry.second));
}

CoreClock ClockHistory::during(std::span<const Interval> busy) const {
  WeightedMean working;
  WeightedMean recorded;
  for (const std::vector<FrequencySample>& samples : dies_) {
    for (const Interval span : busy) {
      auto sample = std::ranges::upper_bound(samples, span.start, {}, &FrequencySample::time);
      if (sample != samples.begin()) --sample;
      for (Ns from = span.start; from < span.end; ++sample) {
        const Ns until =
            sample + 1 == samples.end() ? span.end : std::clamp(sample[1].time, from, span.end);
        recorded.add(sample->megahertz, until - from);
        if (sample->megahertz != FrequencySample::kIdleMegahertz)
          working.add(sample->megahertz, until - from);
        from = until;
      }
    }
  }
  return {working.value(), recorded.value()};
}

}  // namespace rankscope
