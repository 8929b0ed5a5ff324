#include "recipes/data/kernel_details.hpp"

#include <algorithm>
#include <cmath>
#include <variant>

#include "rankscope/columns.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

/// What the profiler's database holds for a task outside any context.
constexpr std::int64_t kNoContext = 4294967295;
constexpr double kNsPerUs = 1000;

/// In the order of `kernelDetailsSchema`.
enum Field : std::uint8_t {
  Name,
  Blocks,
  MixBlocks,
  Type,
  Core,
  InputFormats,
  InputShapes,
  InputTypes,
  OutputShapes,
  OutputFormats,
  OutputTypes,
  State,
  Start,
  Duration,
  Device,
  Model,
  Stream,
  Context,
  TaskId,
  FirstCounter,
};

bool isTime(const KernelCounter& counter) {
  return counter.name.view().find("time") != std::string_view::npos;
}

Column counterColumn(const KernelCounter& counter) {
  std::string_view name = counter.name.view();
  if (name == "aic_total_time") name = "aicore_time";
  if (name == "aiv_total_time") name = "aiv_time";
  return {.name = std::string(name), .type = ColumnType::Real, .unit = isTime(counter) ? "us" : ""};
}

Cell known(std::int64_t id) {
  return id == kUnknown ? Cell(kNotAvailable) : Cell(id);
}

Cell known(Symbol text) {
  return text.viewOr(kNotAvailable);
}

class DetailsWriter {
 public:
  explicit DetailsWriter(const RankProfile& rank)
      : rank_(rank),
        hasStates_(
            std::ranges::any_of(rank.kernels, [](const Kernel& k) { return bool{k.state}; })) {
    TableSchema schema = *kernelDetailsSchema();
    for (const KernelCounter& counter : rank.kernelCounters) {
      schema.columns.insert(schema.columns.end() - 1, counterColumn(counter));
      divisors_.push_back(isTime(counter) ? kNsPerUs : 1);
    }
    if (!hasStates_) schema.columns.erase(schema.columns.begin() + State);
    table = Table(declareTable(std::move(schema)));
    table.reserve(rank.kernels.size() + rank.commOps.size());
  }

  template <typename Event>
  void operator()(const Event* event) {
    cells_.assign(FirstCounter + divisors_.size(), kNotAvailable);
    describe(*event);
    const Interval span = event->span;
    const std::string start = exactMicroseconds(span.start);
    cells_[Name] = known(event->name);
    cells_[Start] = start;
    cells_[Duration] = usFromNs(span.length());
    cells_[Device] = known(event->device);
    cells_[Model] = known(event->modelId);
    const Ns wait = table.empty() ? 0 : std::max<Ns>(span.start - previousEnd_, 0);
    cells_.emplace_back(usFromNs(wait));
    previousEnd_ = span.end;
    if (!hasStates_) cells_.erase(cells_.begin() + State);
    table.addRow(cells_);
  }

  Table table;

 private:
  void describe(const Kernel& kernel) {
    cells_[Blocks] = known(kernel.blocks);
    cells_[MixBlocks] = known(kernel.mixBlocks);
    cells_[Type] = known(kernel.type);
    cells_[Core] = known(kernel.core);
    cells_[InputFormats] = known(kernel.inputs.formats);
    cells_[InputShapes] = quoted(kernel.inputs.shapes, inputShapes_);
    cells_[InputTypes] = known(kernel.inputs.dataTypes);
    cells_[OutputShapes] = quoted(kernel.outputs.shapes, outputShapes_);
    cells_[OutputFormats] = known(kernel.outputs.formats);
    cells_[OutputTypes] = known(kernel.outputs.dataTypes);
    cells_[State] = known(kernel.state);
    place(kernel);
    for (std::size_t i = 0; i < divisors_.size(); ++i) {
      const double value = rank_.kernelCounters[i].values[&kernel - rank_.kernels.data()];
      cells_[FirstCounter + i] = std::isnan(value) ? 0 : value / divisors_[i];
    }
  }

  void describe(const CommOp& op) {
    cells_[Type] = known(op.type);
    cells_[Core] = "COMMUNICATION";
  }

  void describe(const Task& task) {
    cells_[Type] = known(task.opType);
    cells_[Core] = known(task.type);
    place(task);
  }

  void place(const auto& task) {
    cells_[Stream] = known(task.stream);
    cells_[Context] = task.contextId == kUnknown ? kNoContext : task.contextId;
    cells_[TaskId] = known(task.taskId);
  }

  /// As the profiler records shapes.
  static Cell quoted(Symbol shapes, std::string& buffer) {
    if (!shapes) return kNotAvailable;
    return buffer.assign(1, '"').append(shapes.view()).append(1, '"');
  }

  const RankProfile& rank_;
  bool hasStates_;
  std::vector<double> divisors_;  ///< of the counters
  std::vector<Cell> cells_;
  std::string inputShapes_;
  std::string outputShapes_;
  Ns previousEnd_ = 0;
};

}  // namespace

const Schema& kernelDetailsSchema() {
  constexpr ColumnType kText = ColumnType::Text;
  constexpr ColumnType kInteger = ColumnType::Integer;
  static const Schema schema = declareTable({
      .name = "kernel_details",
      .meaning = "In a rank's `kernel_details.csv`: a kernel, a communication op or a task that "
                 "schedules one. Each hardware counter adds a column before the last",
      .columns = {{"op_name", kText, "", "Its name"},
                  {"block_dim", kInteger, "", "The cores that it was split over"},
                  {"mix_block_dim", kInteger, "", "Those of the second kind, in a mixed kernel"},
                  {"op_type", kText, "", "Its type"},
                  {"task_type", kText, "", "The kind of core, or `COMMUNICATION`"},
                  {"input_formats", kText, "", "The layouts of its inputs"},
                  {"input_shapes", kText, "", "Their shapes"},
                  {"input_data_types", kText, "", "Their data types"},
                  {"output_shapes", kText, "", "The shapes of its outputs"},
                  {"output_formats", kText, "", "Their layouts"},
                  {"output_data_types", kText, "", "Their data types"},
                  {"op_state", kText, "", "`static` or `dynamic`; only where that is recorded"},
                  {"task_start_time", kText, "us", "Start since the epoch, as an exact decimal"},
                  {"task_duration", ColumnType::Real, "us", "Duration"},
                  {"device_id", kInteger, "", "The device"},
                  {"model_id", kInteger, "", "The graph model"},
                  {"stream_id", kInteger, "", "The stream"},
                  {"context_id", kInteger, "", "The context within the task"},
                  {"task_id", kInteger, "", "The task within the stream"},
                  {"task_wait_time", ColumnType::Real, "us",
                   "From the end of the row above to this start, at least 0"}},
  });
  return schema;
}

Batches kernelDetails(const RankProfile& rank) {
  struct Entry {
    Ns start;
    std::variant<const Kernel*, const CommOp*, const Task*> event;
  };
  std::vector<Entry> entries;
  entries.reserve(rank.kernels.size() + rank.commOps.size());
  for (const Kernel& kernel : rank.kernels) entries.push_back({kernel.span.start, &kernel});
  for (const CommOp& op : rank.commOps) entries.push_back({op.span.start, &op});
  for (const Task& task : rank.tasks) {
    if (task.role == TaskRole::CommunicationSchedule) entries.push_back({task.span.start, &task});
  }
  std::ranges::stable_sort(entries, {}, &Entry::start);

  if (entries.empty()) return {};
  return [&rank, entries = std::move(entries)](const auto& consume) {
    constexpr std::size_t kBatchRows = 1024;
    DetailsWriter writer(rank);
    for (const Entry& entry : entries) {
      std::visit(writer, entry.event);
      if (writer.table.rowCount() == kBatchRows)
        consume(std::exchange(writer.table, Table(writer.table.sharedSchema())));
    }
    consume(writer.table);
  };
}

}  // namespace rankscope::recipes
