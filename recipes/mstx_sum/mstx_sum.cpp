// The time of each region marked with MSTX, in the framework, in CANN and on the device.
#include <algorithm>

#include "rankscope/columns.hpp"
#include "rankscope/pooled.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "recipes/mstx_sum/marked_regions.hpp"
#include "recipes/shared/largest_first.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

constexpr std::array<const char*, kLayers.size()> kLayerNames{"Framework", "Cann", "Device"};

const Column kName{"Name", ColumnType::Text, "",
                   "The region: `X` of `X_start`, or a range's path `outer::inner`"};
const Column kStep{"StepId", ColumnType::Integer, "", "The step it starts in; 0 outside steps"};

Columns regionColumns() {
  Columns columns{{.name = "index",
                   .type = ColumnType::Integer,
                   .meaning = "The row's number",
                   .textHidden = true},
                  kName};
  for (const std::string layer : kLayerNames) {
    columns.push_back(nsColumn(layer + "DurationNs", "Its duration in that layer", TextUnit::Ms));
    columns.push_back({layer + "DurationRatio(%)", ColumnType::Real, "%",
                       "Share of that duration's sum over the rank"});
  }
  return joined({columns, {rankColumn("Rank"), kStep}});
}

const Schema kRegions = declareTable(
    {"MSTXMarkStats", "A marked region on one rank", regionColumns(), "MstxSum/mark_stats.csv"});

Schema layerTable(Layer layer, const char* where, const char* textFile) {
  Columns columns = statisticsColumns(TextUnit::Ms);
  columns.front().type = ColumnType::Real;
  const auto insertAfter = [&](std::string_view name, Column column) {
    columns.insert(std::ranges::find(columns, name, &Column::name) + 1, std::move(column));
  };
  insertAfter("MinNs", rankColumn("MinRank", "The lowest rank that holds the shortest"));
  insertAfter("MaxNs", rankColumn("MaxRank", "The lowest rank that holds the longest"));
  const Column dispersion{"Dispersion(%)", ColumnType::Real, "%", "(MaxNs - Q3Ns) / SumNs"};
  return declareTable({fmt::format("MSTXAll{}Stats", kLayerNames[layer]),
                       fmt::format("A region of one step on all ranks, timed {}", where),
                       joined({{kName}, columns, {dispersion, kStep}}), textFile});
}

const std::array kLayerTables{
    layerTable(Framework, "in the framework", "MstxSum/all_fwk_stats.csv"),
    layerTable(Cann, "in CANN", "MstxSum/all_cann_stats.csv"),
    layerTable(Device, "on the device", "MstxSum/all_device_stats.csv")};

struct RegionRow {
  MarkedRegion region{};
  std::array<std::optional<double>, kLayers.size()> shares{};
  int rank = 0;

  double score() const { return shares[Cann].value_or(0); }
  void serialize(auto& archive) {
    archive(region.name, region.step, rank);
    for (const Layer layer : kLayers) archive(region.durations[layer], shares[layer]);
  }
};

std::vector<RegionRow> withShares(std::vector<MarkedRegion> regions, int rank) {
  std::array<double, kLayers.size()> totals{};
  for (const MarkedRegion& region : regions) {
    for (const Layer layer : kLayers) totals[layer] += region.durations[layer].value_or(0);
  }
  std::vector<RegionRow> rows;
  rows.reserve(regions.size());
  for (MarkedRegion& region : regions) {
    RegionRow& row = rows.emplace_back(RegionRow{.region = std::move(region), .rank = rank});
    for (const Layer layer : kLayers) {
      const std::optional<Ns> duration = row.region.durations[layer];
      if (duration || totals[layer] == 0) {
        row.shares[layer] = percent(duration.value_or(0), totals[layer]);
      }
    }
  }
  return rows;
}

using RegionRows = std::vector<RegionRow>;
using SortRegions = Combine<RegionRows, RegionRows()>;

void emitRegions(const SortRegions& sort, Cluster& cluster) {
  cluster.emit(Table(kRegions));
  std::int64_t index = 0;
  sort.forEach(cluster, [&](const RegionRows& band) {
    Table table(kRegions);
    for (const auto& [region, shares, rank] : band) {
      const auto& times = region.durations;
      table.add(index++, region.name, times[Framework], shares[Framework], times[Cann],
                shares[Cann], times[Device], shares[Device], rank, region.step);
    }
    cluster.emit(std::move(table));
  });
}

/// A region of one step on all ranks. A layer that never timed it has no samples.
struct PooledRegion {
  StepId step = 0;
  std::string name{};
  std::array<Pooled, kLayers.size()> layers{};

  double dispersion(Layer layer) const {
    const Statistics& s = layers[layer].statistics;
    return percent(s.max - s.q3, s.sum);
  }
};

void addToPool(const MarkedRegion& region, SamplePool& pool) {
  const std::string step = std::to_string(region.step);
  for (const Layer layer : kLayers) {
    if (const std::optional<Ns> duration = region.durations[layer]) {
      pool.add({step, region.name, kLayerNames[layer]}, {&*duration, 1});
    }
  }
}

std::vector<PooledRegion> regionsIn(std::vector<Pooled> pooled) {
  std::vector<PooledRegion> regions;
  for (Pooled& entry : pooled) {
    const StepId step = parseInteger(entry.key[0]).value_or(0);
    if (regions.empty() || regions.back().step != step || regions.back().name != entry.key[1]) {
      regions.push_back({step, entry.key[1]});
    }
    const auto layer = std::ranges::find(kLayerNames, entry.key[2]) - kLayerNames.begin();
    regions.back().layers[layer] = std::move(entry);
  }
  return regions;
}

Table layerRows(const std::vector<PooledRegion>& regions, Layer layer) {
  std::vector<const PooledRegion*> order;
  order.reserve(regions.size());
  for (const PooledRegion& region : regions) order.push_back(&region);
  std::ranges::stable_sort(order, {}, [&](const PooledRegion* region) {
    return std::pair(region->step, -region->dispersion(layer));
  });
  Table table(kLayerTables[layer]);
  for (const PooledRegion* region : order) {
    const Pooled& pooled = region->layers[layer];
    const Statistics& s = pooled.statistics;
    if (s.count == 0) {
      const Cell none;
      table.add(region->name, 0.0, none, none, none, none, none, none, none, none, none, 0.0, 0.0,
                region->step);
      continue;
    }
    const bool isUntimed = s.min == 0 && s.max == 0;
    table.add(region->name, static_cast<double>(s.count), s.mean, s.sampleDeviation(), s.min,
              isUntimed ? 0 : pooled.minRanks.front(), s.q1, s.median, s.q3, s.max,
              isUntimed ? 0 : pooled.maxRanks.front(), s.sum, region->dispersion(layer),
              region->step);
  }
  return table;
}

void sayLongest(std::vector<PooledRegion> regions, Cluster& cluster) {
  cluster.say(tr("mstx_sum: {} marked regions", "mstx_sum：{} 个打点区间", regions.size()));
  std::ranges::stable_sort(regions, std::greater(), [](const PooledRegion& region) {
    return region.layers[Cann].statistics.max;
  });
  for (const PooledRegion& region : leading(regions)) {
    const Pooled& host = region.layers[Cann];
    cluster.say(tr("  {} in step {}: median {:.3f} ms on the host, {:.3f} ms on rank {}",
                   "  {}（迭代 {}）：host 侧中位数 {:.3f} ms，最长 {:.3f} ms（rank {}）",
                   region.name, region.step, msFromNs(host.statistics.median),
                   msFromNs(host.statistics.max), host.maxRanks.front()));
  }
}

class MstxSum final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    std::vector<MarkedRegion> regions = markedRegions(rank, out);
    SamplePool pool;
    for (const MarkedRegion& region : regions) addToPool(region, pool);
    durations_.send(pool, out);
    sendByScore(withShares(std::move(regions), rank.info.rank), regions_, out);
  }

  void reduce(Cluster& cluster) override {
    emitRegions(sort_, cluster);
    std::vector<PooledRegion> regions = regionsIn(durations_.collect(cluster));
    for (const Layer layer : kLayers) cluster.emit(layerRows(regions, layer));
    sayLongest(std::move(regions), cluster);
  }

 private:
  PoolChannel durations_{*this, Holders::Lowest};
  Channel<RegionRows> regions_{*this};
  SortRegions sort_{regions_, [](const Received<RegionRows>& band, WorkerEmitter& /*out*/) {
                      return largestFirst(band);
                    }};
};

const Registration<MstxSum> registration({
    .name = "mstx_sum",
    .category = "Host",
    .summary = "Statistics of the regions marked with MSTX, on the host and on the device",
    .needs = Part::Marks,
    .wants = Part::Tasks | Part::FrameworkCalls | Part::EventSteps,
    .tables = {kRegions, kLayerTables[Framework], kLayerTables[Cann], kLayerTables[Device]},
});

}  // namespace
}  // namespace rankscope::recipes
