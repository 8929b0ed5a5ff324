#include "diagnosis/features/kernel_features.hpp"

#include <tsl/robin_map.h>

#include <algorithm>

#include "diagnosis/features/model_operations.hpp"
#include "model/order_statistics.hpp"
#include "model/symbols_hash.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the training chips. Other block dims are a small or a hand-tiled kernel's.
constexpr int kFewestCores = 20;
constexpr int kMostCores = 32;

/// Parallel to the step's kernels. Of two that run at once, the time is the earlier one's, unless
/// that is on the AI CPU.
std::vector<Ns> exposedTimesOf(const RankEvents& events, const RankEvents::Step& step) {
  const auto spanOf = [&](Row row) { return events.rank.kernels[row].span; };
  const auto isAiCpu = [&](Row row) { return events.time.classes[row] == KernelClass::AiCpu; };
  std::vector<Interval> onCores;
  if (std::ranges::any_of(step.kernels, isAiCpu)) {
    for (const Row row : step.kernels) {
      if (!isAiCpu(row)) onCores.push_back(spanOf(row));
    }
  }
  const IntervalSet cover(std::move(onCores));
  std::array<Ns, 2> reached{};
  std::vector<Ns> times;
  times.reserve(step.kernels.size());
  for (const Row row : step.kernels) {
    Ns& end = reached[isAiCpu(row) ? 1 : 0];
    const Interval fresh{std::max(end, spanOf(row).start), std::max(end, spanOf(row).end)};
    times.push_back(fresh.length() - (isAiCpu(row) ? cover.clippedTo(fresh).length() : 0));
    end = fresh.end;
  }
  return times;
}

double stalledIn(Interval window, const IntervalSet& gaps) {
  const double shortest = kShortestStall * static_cast<double>(window.length());
  const IntervalSet own = gaps.clippedTo(window);
  double total = 0;
  for (const Interval gap : own.intervals()) {
    if (const auto length = static_cast<double>(gap.length()); length >= shortest) total += length;
  }
  return total;
}

/// Without a record of the chip: a large matmul gives each core one block.
int aiCoresOf(const RankEvents& events) {
  if (events.rank.hardware) return events.rank.hardware->aiCores;
  int cores = 0;
  for (std::size_t row = 0; row < events.time.classes.size(); ++row) {
    const Kernel& kernel = events.rank.kernels[row];
    if (events.time.classes[row] == KernelClass::Matmul && kernel.blocks <= kMostCores)
      cores = std::max(cores, kernel.blocks);
  }
  return cores >= kFewestCores ? cores : 0;
}

FusedMatmuls fusedMatmulsOf(const RankEvents& events) {
  FusedMatmuls fused;
  const auto steps = static_cast<double>(events.steps.size());
  for (const auto& [row, time] : events.fusedWork) {
    const Kernel& kernel = events.rank.kernels[row];
    fused.time += static_cast<double>(time) / steps;
    if (const double peak = peakOperationsPerCycle(kernel); peak > 0) {
      const double operations = operationsOf(kernel).value_or(0) / steps;
      fused.operations += operations;
      fused.cyclesAtPeak += operations / peak;
    }
  }
  return fused;
}

}  // namespace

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
  KernelFeatures features{.aiCores = aiCoresOf(events),
                          .ratedMegahertz = rank.ratedMegahertz().value_or(0),
                          .fusedMatmuls = fusedMatmulsOf(events)};
  const ClockHistory clock(rank, events.time.device);
  tsl::robin_map<std::array<Symbol, 3>, Index, SymbolsHash> kinds;
  std::vector<std::vector<double>> durations;
  std::vector<double> exposed;
  ChainFinder chains;
  const IntervalSet gaps = events.time.gaps();
  for (const auto& [id, step] : events.steps) {
    std::vector<Index> present;
    KernelStep own;
    const std::vector<Ns> exposedTimes = exposedTimesOf(events, step);
    for (std::size_t place = 0; place < step.kernels.size(); ++place) {
      const Row row = step.kernels[place];
      const Kernel& kernel = rank.kernels[row];
      const auto [entry, isNew] = kinds.try_emplace(
          {kernel.name, kernel.type, kernel.inputs.shapes}, static_cast<Index>(kinds.size()));
      if (isNew) {
        features.kinds.push_back(
            {std::string(kernel.name.view()), std::string(kernel.typeOrName().view()),
             std::string(kernel.core.view()), std::string(kernel.inputs.shapes.view()),
             events.time.classes[row], operationsOf(kernel).value_or(0),
             peakOperationsPerCycle(kernel), bytesOf(kernel),
             modelOperationsOf(kernel, events.time.classes[row])});
        durations.emplace_back();
        exposed.push_back(0);
        chains.addKind(kernel, events.time.classes[row]);
      }
      if (durations[entry->second].empty()) present.push_back(entry->second);
      const auto length = static_cast<double>(kernel.span.length());
      durations[entry->second].push_back(length);
      own.timeByClass[static_cast<std::size_t>(events.time.classes[row])] += length;
      exposed[entry->second] += static_cast<double>(exposedTimes[place]);
      chains.add(entry->second, static_cast<double>(exposedTimes[place]));
    }
    chains.endRuns();
    own.stalled = stalledIn(step.window, gaps);
    for (const Index kind : present) {
      KindTiming& row = own.timings.emplace_back(KindTiming{kind});
      for (const double length : durations[kind]) row.timing.add(static_cast<Ns>(length));
      row.median = lowerMedian(durations[kind]);
      row.exposed = std::exchange(exposed[kind], 0);
      durations[kind].clear();
    }
    if (!rank.frequencies.empty()) {
      const IntervalSet busy =
          step.work.empty() ? IntervalSet({step.window}) : IntervalSet::covering(step.work);
      features.clocks[id] = clock.during(busy.intervals());
    }
    if (!present.empty()) features.steps.emplace(id, std::move(own));
  }
  features.chains = std::move(chains).chains();
  return features;
}

}  // namespace rankscope::diagnosis
