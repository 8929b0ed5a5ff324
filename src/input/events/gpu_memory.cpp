#include "input/events/gpu_memory.hpp"

#include <algorithm>
#include <map>

#include "input/events/recorded.hpp"

namespace rankscope::input::events {

void GpuMemory::add(const TraceEvent& event) {
  const std::optional<Ns> time = event.time(Field::Time);
  const DeviceId device = recordedSmallId(event.integer(Field::MemoryDevice));
  if (!time || !isSound({*time, *time}) || device < 0) return;
  const MemoryTotals totals{recordedAmount(event.integer(Field::Allocated)),
                            recordedAmount(event.integer(Field::Reserved))};
  changes_.push_back({{*time, device, {}, totals},
                      event.integer(Field::Address).value_or(0),
                      event.integer(Field::Change).value_or(0)});
}

void GpuMemory::addTo(RankProfile& profile) {
  std::ranges::stable_sort(changes_, {}, [](const Change& change) { return change.sample.time; });
  std::map<std::pair<DeviceId, std::int64_t>, std::size_t> held;
  for (const auto& [sample, address, bytes] : changes_) {
    profile.memorySamples.push_back(sample);
    if (bytes > 0) {
      held[{sample.device, address}] = profile.allocations.size();
      profile.allocations.push_back({.device = sample.device,
                                     .bytes = bytes,
                                     .allocatedAt = sample.time,
                                     .atAllocation = sample.totals});
    } else if (const auto block = held.extract({sample.device, address})) {
      profile.allocations[block.mapped()].releasedAt = sample.time;
      profile.allocations[block.mapped()].atRelease = sample.totals;
    }
  }
}

}  // namespace rankscope::input::events
