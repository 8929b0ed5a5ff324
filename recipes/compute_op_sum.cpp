// Kernel durations by op type over all ranks, and by type and by name on each rank.
#include <algorithm>

#include "rankscope/columns.hpp"
#include "rankscope/pooled.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "recipes/shared/largest_first.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

const Columns kTypeColumns{
    {"OpType", ColumnType::Text, "", "The kernel's op type; `N/A` at Level0"},
    {"TaskType", ColumnType::Text, "", "The core that ran it, such as `AI_CORE`; `N/A` at Level0"}};

const Schema kAllRanks =
    declareTable({"ComputeOpAllRankStats", "The kernels of one type on all ranks",
                  joined({kTypeColumns, statisticsColumns()}), "ComputeOpSum/all_stats.csv"});

const Schema kByType =
    declareTable({"ComputeOpPerRankStatsByOpType", "The kernels of one type on one rank",
                  joined({kTypeColumns, statisticsColumns(), {rankColumn("Rank")}}),
                  "ComputeOpSum/rank_stats_by_optype.csv"});

const Schema kByName = declareTable(
    {"ComputeOpPerRankStatsByOpName", "The kernels of one name and input shape on one rank",
     joined({{{"OpName", ColumnType::Text, "", "The kernel's name"}},
             kTypeColumns,
             {{"InputShapes", ColumnType::Text, "", "In double quotes; `N/A` at Level0"}},
             statisticsColumns(),
             {rankColumn("Rank")}}),
     "ComputeOpSum/rank_stats_by_opname.csv"});

struct KernelRow {
  std::string type{};
  std::string core{};
  std::string name{};  ///< empty in the rows by type, as are the shapes
  std::string shapes{};
  Statistics statistics{};
  int rank = 0;

  double score() const { return statistics.sum; }
  void serialize(auto& archive) { archive(type, core, name, shapes, statistics, rank); }
};

using KernelRows = std::vector<KernelRow>;

/// The group's key begins with type and core.
KernelRow rowOf(DurationGroup& group, int rank) {
  return {.type = std::string(group.key[0].viewOr(kNotAvailable)),
          .core = std::string(group.key[1].viewOr(kNotAvailable)),
          .statistics = summarizeDurations(group.durations),
          .rank = rank};
}

KernelRows rowsByType(const RankProfile& rank, SamplePool& pool) {
  DurationGroups byType;
  for (const Kernel& kernel : rank.kernels) {
    byType.add({kernel.type, kernel.core}, kernel.span.length());
  }
  KernelRows rows;
  for (DurationGroup& group : byType.groups()) {
    const KernelRow& row = rows.emplace_back(rowOf(group, rank.info.rank));
    pool.add({row.type, row.core}, group.durations);
  }
  return rows;
}

KernelRows rowsByName(const RankProfile& rank) {
  DurationGroups byName;
  for (const Kernel& kernel : rank.kernels) {
    byName.add({kernel.type, kernel.core, kernel.name, kernel.inputs.shapes}, kernel.span.length());
  }
  KernelRows rows;
  for (DurationGroup& group : byName.groups()) {
    KernelRow& row = rows.emplace_back(rowOf(group, rank.info.rank));
    row.name = group.key[2].viewOr(kNotAvailable);
    const Symbol shapes = group.key[3];
    row.shapes = shapes ? fmt::format("\"{}\"", shapes.view()) : std::string(kNotAvailable);
  }
  return rows;
}

void listByType(const Received<KernelRows>& band, WorkerEmitter& out) {
  Table table(kByType);
  for (const KernelRow& row : largestFirst(band))
    addRow(table, row.type, row.core, row.statistics, row.rank);
  out.emit(std::move(table));
}

void listByName(const Received<KernelRows>& band, WorkerEmitter& out) {
  Table table(kByName);
  for (const KernelRow& row : largestFirst(band))
    addRow(table, row.name, row.type, row.core, row.shapes, row.statistics, row.rank);
  out.emit(std::move(table));
}

void sayLargest(const std::vector<Pooled>& types, Cluster& cluster) {
  double total = 0;
  std::size_t kernels = 0;
  for (const Pooled& type : types) {
    total += type.statistics.sum;
    kernels += type.statistics.count;
  }
  cluster.say(tr("compute_op_sum: {} kernels take {:.1f} ms on all ranks together",
                 "compute_op_sum：所有 rank 共 {} 个算子，合计 {:.1f} ms", kernels,
                 msFromNs(total)));
  if (types.size() == 1 && types.front().key[0] == kNotAvailable) {
    return cluster.say(
        tr("  their types are recorded from Level1 on; the table by name tells them apart",
           "  Level1 及以上才记录算子类型；可查看按名称统计的表"));
  }
  for (const Pooled& type : leading(types)) {
    cluster.say(tr("  {:4.1f}%  {} on {}, {} runs", "  {:4.1f}%  {}（{}），{} 次",
                   percent(type.statistics.sum, total), type.key[0], type.key[1],
                   type.statistics.count));
  }
}

class ComputeOpSum final : public Analysis {
 public:
  explicit ComputeOpSum(const Settings& settings)
      : withNames_(!settings.options.flag("exclude_op_name")) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    SamplePool pool;
    sendByScore(rowsByType(rank, pool), byType_, out);
    durations_.send(pool, out);
    if (withNames_) sendByScore(rowsByName(rank), byName_, out);
  }

  void reduce(Cluster& cluster) override {
    std::vector<Pooled> types = durations_.collect(cluster);
    std::ranges::stable_sort(types, std::greater(),
                             [](const Pooled& type) { return type.statistics.sum; });
    Table all(kAllRanks);
    for (const Pooled& type : types) addRow(all, type.key[0], type.key[1], type.statistics);
    cluster.emit(std::move(all));

    cluster.emit(Table(kByType));
    listByType_.run(cluster);
    if (withNames_) {
      cluster.emit(Table(kByName));
      listByName_.run(cluster);
    }
    sayLargest(types, cluster);
  }

 private:
  bool withNames_;
  PoolChannel durations_{*this, Holders::Lowest};
  Channel<KernelRows> byType_{*this};
  Channel<KernelRows> byName_{*this};
  Combine<KernelRows> listByType_{byType_, listByType};
  Combine<KernelRows> listByName_{byName_, listByName};
};

const Registration<ComputeOpSum> registration({
    .name = "compute_op_sum",
    .category = "Computation",
    .summary = "Statistics of kernel durations by op type and by name",
    .needs = Part::Kernels,
    .options = {{"exclude_op_name", OptionType::Flag, "Leave out the table by kernel name"}},
    .tables = {kAllRanks, kByType, kByName},
});

}  // namespace
}  // namespace rankscope::recipes
