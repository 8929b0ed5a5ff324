#include "cluster/step_trace.hpp"

#include <algorithm>
#include <array>

#include "cluster/labels.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::cluster {
namespace {

struct Duration {
  std::optional<double> StepTime::*member;
  const char* column;
  const char* textHeader;
  const char* meaning;
};

constexpr std::array<Duration, 9> kDurations{{
    {&StepTime::computing, "computing", "Computing", "Time in compute kernels"},
    {&StepTime::notOverlapped, "communication_not_overlapped", "Communication(Not Overlapped)",
     "Communication while no kernel runs"},
    {&StepTime::overlapped, "overlapped", "Overlapped", "Communication while a kernel runs"},
    {&StepTime::communication, "communication", "Communication", "All communication"},
    {&StepTime::free, "free", "Free", "Neither computing nor communicating"},
    {&StepTime::stage, "stage", "Stage", "The step without its bubble"},
    {&StepTime::bubble, "bubble", "Bubble", "Time in receive ops, as the profiler counts it"},
    {&StepTime::notOverlappedExcludingReceive, "communication_not_overlapped_and_exclude_receive",
     "Communication(Not Overlapped and Exclude Receive)",
     "Communication while no kernel runs, less the bubble"},
    {&StepTime::preparing, "preparing", "Preparing", "From the step's start to its first task"},
}};

/// The database always has the three indexes; the CSV only if some are known. Both have the
/// device only if some rank has several.
Schema stepTraceSchema(bool textOnly, bool withIndexes, bool withDevice) {
  TableSchema schema{
      .name = "ClusterStepTraceTime",
      .meaning = "A rank in a step, or a pipeline stage with the maximum of each column",
      .columns = {{"step", ColumnType::Text, "", "The step; NULL without step marks", "Step"},
                  {"type", ColumnType::Text, "", "`rank` or `stage`", "Type"},
                  {"index", ColumnType::Text, "", "The rank, or the stage's ranks", "Index"}},
      .textFile = textOnly ? "cluster_step_trace_time.csv" : "",
      .textOnly = textOnly};
  std::vector<Column>& columns = schema.columns;
  for (const Duration& duration : kDurations) {
    columns.push_back(
        {duration.column, ColumnType::Numeric, "us", duration.meaning, duration.textHeader});
  }
  if (withIndexes) {
    columns.push_back({"dp_index", ColumnType::Integer, "", "Data-parallel index", "DP Index"});
    columns.push_back({"pp_index", ColumnType::Integer, "", "Pipeline index", "PP Index"});
    columns.push_back({"tp_index", ColumnType::Integer, "", "Tensor-parallel index", "TP Index"});
  }
  if (withDevice) columns.push_back({"device_id", ColumnType::Integer, "", "Device", "Device_id"});
  return declareTable(std::move(schema));
}

struct StepRow {
  StepTime time;
  int rank = -1;  ///< or else:
  const std::vector<int>* stage = nullptr;
  ParallelIndex index{};
};

struct StepTimes {
  std::vector<StepTime> rows;
  std::vector<StepTime> ofMainDevice;
  void serialize(auto& archive) { archive(Block(rows), Block(ofMainDevice)); }
};

StepTime asRecorded(StepTime time) {
  if (time.recordedFreeHasPreparing) time.free = time.free.value_or(0) + time.preparing.value_or(0);
  return time;
}

void addStageRows(std::vector<StepRow>& rows, const Topology& topology,
                  const std::vector<std::vector<int>>& stages) {
  std::map<std::pair<StepId, int>, StepTime> maxima;
  for (const StepRow& row : rows) {
    const int stage = topology.placements.at(row.rank).stage;
    if (stage < 0) continue;
    StepTime& maximum = maxima[{row.time.step, stage}];
    maximum.step = row.time.step;
    for (const Duration& duration : kDurations) {
      maximum.*duration.member = std::max(maximum.*duration.member, row.time.*duration.member);
    }
  }
  for (const auto& [key, time] : maxima)
    rows.push_back({.time = time, .stage = &stages[key.second]});
}

bool lacksPreparing(const StepRow& row) {
  return !row.time.preparing;
}

std::string indexOf(const StepRow& row, bool asText) {
  if (row.stage == nullptr) return std::to_string(row.rank);
  return asText ? textRankSet(*row.stage) : databaseRankSet(*row.stage);
}

Table tabulate(const std::vector<StepRow>& rows, bool asText, bool withDevice) {
  const bool withIndexes = !asText || std::any_of(rows.begin(), rows.end(), [](const StepRow& row) {
    return row.index.data || row.index.pipeline || row.index.tensor;
  });
  // Insight skips a row that ends in an empty cell.
  withDevice = withDevice || (!withIndexes && std::ranges::any_of(rows, lacksPreparing));
  const Cell unknown = asText ? Cell("NA") : Cell();
  Table table(stepTraceSchema(asText, withIndexes, withDevice));
  for (const StepRow& row : rows) {
    const std::string step = std::to_string(row.time.step);
    const std::string index = indexOf(row, asText);
    std::vector<Cell> cells{row.time.step == kNoStep ? Cell() : Cell(step),
                            row.stage == nullptr ? "rank" : "stage", index};
    for (const Duration& duration : kDurations) cells.emplace_back(row.time.*duration.member);
    for (const auto& position : {row.index.data, row.index.pipeline, row.index.tensor}) {
      if (withIndexes) cells.push_back(position ? Cell(*position) : unknown);
    }
    if (withDevice) cells.push_back(row.time.device == kNoDevice ? unknown : Cell(row.time.device));
    table.addRow(cells);
  }
  return table;
}

const Registration<StepTrace> registration({
    .name = kStepTrace,
    .needs = Part::StepTimes,
    .tables = {stepTraceSchema(false, true, false), stepTraceSchema(true, true, false)},
    .after = {kTopology},
});

}  // namespace

void StepTrace::map(const RankProfile& rank, WorkerEmitter& out) const {
  out.toRoot(StepTimes{rank.stepTimes, rank.mainStepTimes()});
}

void StepTrace::reduce(Cluster& cluster) {
  const Topology& topology = topologyOf(cluster);
  std::vector<StepRow> rows;
  bool withDevice = false;
  for (const Message& message : cluster.summaries()) {
    auto [times, own] = message.as<StepTimes>();
    timesByRank_[message.rank] = std::move(own);
    for (const StepTime& time : times) {
      withDevice = withDevice || time.device != times.front().device;
      rows.push_back(
          {asRecorded(time), message.rank, nullptr, topology.placements.at(message.rank).index});
    }
  }

  std::vector<std::vector<int>> stages = topology.stages;
  for (std::vector<int>& stage : stages) {
    std::erase_if(stage, [&](int rank) { return !settings_.selects(rank); });
  }
  addStageRows(rows, topology, stages);
  cluster.emit(tabulate(rows, false, withDevice));
  cluster.emit(tabulate(rows, true, withDevice));
}

}  // namespace rankscope::cluster
