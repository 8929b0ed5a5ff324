#include "rankscope/memory_use.hpp"

#include <algorithm>
#include <map>

namespace rankscope {
namespace {

constexpr std::string_view kWholeProcess = "APP";

/// The totals of one allocator, given in time order.
struct Series {
  MemoryUse use;
  std::int64_t reserved = 0;
  bool wasFalling = false;

  void add(const MemorySample& sample) {
    use.device = sample.device;
    if (sample.totals.allocated > use.peakAllocated) {
      use.peakAllocated = sample.totals.allocated;
      use.peakTime = sample.time;
    }
    if (sample.totals.reserved == kUnknown) return;
    // Emptying the cache gives back many segments in a row.
    const bool falls = sample.totals.reserved < reserved;
    if (falls && !wasFalling) ++use.releases;
    wasFalling = falls;
    reserved = sample.totals.reserved;
    use.peakReserved = std::max(use.peakReserved, reserved);
  }
};

/// For dumps that have the operators' table alone.
std::vector<MemorySample> samplesOf(const std::vector<Allocation>& allocations) {
  std::vector<MemorySample> samples;
  for (const Allocation& block : allocations) {
    if (block.allocatedAt)
      samples.push_back({*block.allocatedAt, block.device, {}, block.atAllocation});
  }
  return samples;
}

}  // namespace

double MemoryUse::fragmentation() const {
  return peakReserved > peakAllocated
             ? 1 - static_cast<double>(peakAllocated) / static_cast<double>(peakReserved)
             : 0;
}

std::optional<MemoryUse> memoryUseOf(const RankProfile& rank) {
  std::map<std::pair<DeviceId, std::string_view>, Series> all;
  const auto add = [&](const std::vector<MemorySample>& samples) {
    for (const MemorySample& each : samples) all[{each.device, each.component.view()}].add(each);
  };
  const auto isOfProcess = [](const MemorySample& sample) {
    return sample.component.view() == kWholeProcess;
  };
  add(rank.memorySamples);
  if (std::ranges::all_of(rank.memorySamples, isOfProcess)) add(samplesOf(rank.allocations));

  // `PTA+GE` is the sum of two others, and so the greatest.
  std::optional<MemoryUse> greatest;
  for (const auto& [key, series] : all) {
    if (key.second == kWholeProcess || series.use.peakAllocated == 0) continue;
    const auto size = [](const MemoryUse& use) {
      return std::pair(use.peakAllocated, use.peakReserved);
    };
    if (!greatest || size(series.use) > size(*greatest)) greatest = series.use;
  }
  if (!greatest) return std::nullopt;
  const auto process = all.find({greatest->device, kWholeProcess});
  if (process != all.end()) greatest->peakOfProcess = process->second.use.peakReserved;
  return greatest;
}

Text describe(const MemoryUse& use) {
  Text text =
      tr("at most {:.2f} GiB allocated of {:.2f} GiB reserved ({:.0f}% unused)",
         "最多分配 {:.2f} GiB，预留 {:.2f} GiB（{:.0f}% 未使用）", gibibytes(use.peakAllocated),
         gibibytes(use.peakReserved), 100 * use.fragmentation());
  if (use.releases > 0) {
    text += tr("; cache returned to the device: {} times", "；缓存归还设备 {} 次", use.releases);
  }
  return text;
}

}  // namespace rankscope
