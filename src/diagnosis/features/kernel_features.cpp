#include "diagnosis/features/kernel_features.hpp"

#include <tsl/robin_map.h>

#include <algorithm>

#include "model/order_statistics.hpp"
#include "model/symbols_hash.hpp"

namespace rankscope::diagnosis {

bool KernelFeatures::hasShapes() const {
  return std::ranges::any_of(kinds, [](const KernelKind& kind) { return !kind.shapes.empty(); });
}

KernelTotals KernelFeatures::totals(KernelKey key, std::span<const StepId> chosen) const {
  std::vector<Timing> byKind(kinds.size());
  KernelTotals totals{.steps = 0};
  for (const auto& [id, step] : steps) {
    if (!chosen.empty() && !std::ranges::binary_search(chosen, id)) continue;
    ++totals.steps;
    for (const KindTiming& row : step.timings) byKind[row.kind] += row.timing;
  }
  std::map<std::pair<std::string_view, std::string_view>, Timing> byKey;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    const KernelKind& kind = kinds[i];
    if (byKind[i].count == 0) continue;
    const bool byType = key == KernelKey::Type;
    byKey[{key == KernelKey::NameAndShapes ? kind.name : kind.type,
           byType ? kind.core : kind.shapes}] += byKind[i];
  }
  for (const auto& [name, timing] : byKey)
    totals.rows.push_back({std::string(name.first), std::string(name.second), timing});
  totals.steps = std::max(totals.steps, 1);
  return totals;
}

KernelFeatures kernelFeaturesOf(const RankEvents& events) {
  const RankProfile& rank = events.rank;
  KernelFeatures features{.aiCores = rank.hardware ? rank.hardware->aiCores : 0,
                          .ratedMegahertz = rank.ratedMegahertz().value_or(0)};
  const ClockHistory clock(rank, events.time.device);
  tsl::robin_map<std::array<Symbol, 3>, Index, SymbolsHash> kinds;
  std::vector<std::vector<double>> durations;
  for (const auto& [id, step] : events.steps) {
    std::vector<Index> present;
    KernelStep own;
    for (const Row row : step.kernels) {
      const Kernel& kernel = rank.kernels[row];
      const auto [entry, isNew] = kinds.try_emplace(
          {kernel.name, kernel.type, kernel.inputs.shapes}, static_cast<Index>(kinds.size()));
      if (isNew) {
        features.kinds.push_back(
            {std::string(kernel.name.view()), std::string(kernel.typeOrName().view()),
             std::string(kernel.core.view()), std::string(kernel.inputs.shapes.view()),
             events.time.classes[row], operationsOf(kernel).value_or(0),
             peakOperationsPerCycle(kernel), bytesOf(kernel)});
        durations.emplace_back();
      }
      if (durations[entry->second].empty()) present.push_back(entry->second);
      const auto length = static_cast<double>(kernel.span.length());
      durations[entry->second].push_back(length);
      own.timeByClass[static_cast<std::size_t>(events.time.classes[row])] += length;
    }
    for (const Index kind : present) {
      KindTiming& row = own.timings.emplace_back(KindTiming{kind});
      for (const double length : durations[kind]) row.timing.add(static_cast<Ns>(length));
      row.median = lowerMedian(durations[kind]);
      durations[kind].clear();
    }
    if (!rank.frequencies.empty()) {
      const IntervalSet busy =
          step.work.empty() ? IntervalSet({step.window}) : IntervalSet::covering(step.work);
      features.clocks[id] = clock.during(busy.intervals());
    }
    if (!present.empty()) features.steps.emplace(id, std::move(own));
  }
  return features;
}

}  // namespace rankscope::diagnosis
