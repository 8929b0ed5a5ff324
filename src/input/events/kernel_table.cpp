#include "input/events/kernel_table.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "input/csv_reader.hpp"
#include "input/events/recorded.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input::events {
namespace {

using Column = CsvReader::Column;

struct TensorColumns {
  Column shapes;
  Column dataTypes;
  Column formats;
};

struct Columns {
  const CsvReader& csv;
  Column name = csv.requiredColumn({"Name", "Op Name"});
  Column start = csv.requiredColumn({"Start Time(us)", "Task Start Time(us)"});
  Column duration = csv.requiredColumn({"Duration(us)", "Task Duration(us)"});
  Column wait = csv.column({"Wait Time(us)", "Task Wait Time(us)"});
  Column step = csv.column({"Step Id"});
  Column device = csv.column({"Device_id"});
  Column model = csv.column({"Model ID"});
  Column task = csv.column({"Task ID"});
  Column stream = csv.column({"Stream ID"});
  Column context = csv.column({"Context ID"});
  Column type = csv.column({"Type", "OP Type"});
  Column state = csv.column({"OP State"});
  Column core = csv.column({"Accelerator Core", "Task Type"});
  Column blocks = csv.column({"Block Num", "Block Dim"});
  Column mixBlocks = csv.column({"Mix Block Num", "Mix Block Dim"});
  TensorColumns inputs{csv.column({"Input Shapes"}), csv.column({"Input Data Types"}),
                       csv.column({"Input Formats"})};
  TensorColumns outputs{csv.column({"Output Shapes"}), csv.column({"Output Data Types"}),
                        csv.column({"Output Formats"})};
};

/// A counter as the database has it, and the factor to the database's unit.
struct CounterSpelling {
  std::string name;
  double scale = 1;
};

/// Absent if `title` is not that of a counter.
std::optional<CounterSpelling> spellCounter(std::string_view title) {
  const std::size_t bracket = std::min({title.find('('), title.find("（"), title.size()});
  const std::string_view unit = title.substr(bracket);
  std::string name = lowerCase(trimmed(title.substr(0, bracket)));
  std::ranges::replace(name, ' ', '_');
  constexpr std::string_view kEndings[] = {"_time", "_ratio", "_rate",        "_cycles",
                                           "_bw",   "_fops",  "_utilization", "_bound"};
  if (!name.starts_with("aic_") && !name.starts_with("aiv_") &&
      std::ranges::none_of(kEndings, [&](auto ending) { return name.ends_with(ending); })) {
    return std::nullopt;
  }
  if (name == "aicore_time") name = "aic_total_time";
  if (name == "aiv_time") name = "aiv_total_time";
  name = counterName(name);
  if (containsIgnoringCase(unit, "us")) return CounterSpelling{name, 1e3};
  return CounterSpelling{name, containsIgnoringCase(unit, "GB/s") ? 0x1p30 : 1};
}

class KernelTableReader {
 public:
  KernelTableReader(const Request& request, const std::string& path, StepId iteration,
                    RankProfile& profile)
      : request_(request),
        iteration_(iteration),
        profile_(profile),
        csv_(path, {"Duration(us)", "Task Duration(us)"}) {
    if (request.wants(Part::KernelCounters)) findCounters();
  }

  bool read() {
    while (csv_.next()) readRow();
    for (KernelCounter& counter : profile_.kernelCounters) {
      counter.values.resize(profile_.kernels.size(), kNotCounted);
    }
    return columns_.step || iteration_ != kNoStep;
  }

 private:
  struct CounterColumn {
    Column column;
    std::size_t counter;
    double scale;
  };

  void findCounters() {
    std::vector<KernelCounter>& counters = profile_.kernelCounters;
    for (std::size_t column = 0; column < csv_.header().size(); ++column) {
      const auto spelling = spellCounter(csv_.header()[column]);
      if (!spelling || column == columns_.start || column == columns_.wait) continue;
      const Symbol name = profile_.strings.intern(spelling->name);
      const std::size_t counter =
          std::ranges::find(counters, name, &KernelCounter::name) - counters.begin();
      if (counter == counters.size()) counters.push_back({name});
      counters[counter].values.resize(profile_.kernels.size(), kNotCounted);
      // Of two columns for one counter, the last counts.
      std::erase_if(counterColumns_, [&](const auto& other) { return other.counter == counter; });
      counterColumns_.push_back({column, counter, spelling->scale});
    }
  }

  void readRow() {
    DeviceEvent event{.span = spanOf(readStart(), csv_.nsFromMicroseconds(columns_.duration)),
                      .device = recordedSmallId(csv_.integer(columns_.device))};
    if (!request_.wantsDevice(event.device)) return;
    if (event.device == kNoDevice) event.device = soleDevice(profile_.info);
    if (request_.wants(Part::EventSteps))
      event.step = csv_.integer(columns_.step).value_or(iteration_);

    // The kernel that runs an op may have the core of an op, or its bare type for a name. The
    // latter stands for the op too, unless `leaveOutRepeatedOps` finds that listed.
    const std::string_view name = csv_.text(columns_.name);
    const std::string_view core = csv_.text(columns_.core);
    const bool hasOpsCore =
        equalsIgnoringCase(core, "HCCL") || equalsIgnoringCase(core, "COMMUNICATION");
    const bool isOp = hasOpsCore ? !name.ends_with("AivKernel") : name.starts_with("hcom_");
    if (isOp) addCommOp(event);
    if (request_.wants(Part::Kernels) && (!isOp || (!hasOpsCore && !parseOpName(name)))) {
      addKernel(event);
    }
  }

  /// A spreadsheet saves a number of 16 digits as it shows it: 1.73641E+15.
  std::optional<Ns> readStart() const {
    constexpr std::size_t kDigitsToTheMicrosecond = 16;
    const std::string_view text = csv_.text(columns_.start);
    const std::size_t exponent = text.substr(0, kDigitsToTheMicrosecond).find_first_of("eE");
    if (exponent != std::string_view::npos && text.ends_with("15")) {
      csv_.fail(tr("the start time {} was rounded, as by a spreadsheet",
                   "开始时间 {} 已被舍入，可能由电子表格软件造成", text));
    }
    return csv_.nsFromMicroseconds(columns_.start);
  }

  void addCommOp(const DeviceEvent& event) {
    CommOp op{event};
    op.name = intern(columns_.name);
    op.type = intern(columns_.type);
    op.modelId = recordedAmount(csv_.integer(columns_.model));
    classifyByName(op, profile_.strings);
    profile_.commOps.push_back(op);
  }

  void addKernel(const DeviceEvent& event) {
    Kernel kernel{event};
    kernel.stream = recordedSmallId(csv_.integer(columns_.stream));
    kernel.name = intern(columns_.name);
    kernel.type = intern(columns_.type);
    kernel.core = intern(columns_.core);
    kernel.state = intern(columns_.state);
    kernel.inputs = tensors(columns_.inputs);
    kernel.outputs = tensors(columns_.outputs);
    kernel.blocks = recordedSmallId(csv_.integer(columns_.blocks));
    kernel.mixBlocks = recordedSmallId(csv_.integer(columns_.mixBlocks));
    kernel.modelId = recordedAmount(csv_.integer(columns_.model));
    kernel.contextId = recordedId(csv_.integer(columns_.context));
    kernel.taskId = recordedId(csv_.integer(columns_.task));
    profile_.kernels.push_back(kernel);
    for (const auto& [column, counter, scale] : counterColumns_) {
      profile_.kernelCounters[counter].values.push_back(csv_.real(column).value_or(kNotCounted) *
                                                        scale);
    }
  }

  Symbol intern(Column column) { return internRecorded(profile_.strings, csv_.text(column)); }
  Tensors tensors(const TensorColumns& columns) {
    return {intern(columns.shapes), intern(columns.dataTypes), intern(columns.formats)};
  }

  const Request& request_;
  StepId iteration_;
  RankProfile& profile_;
  CsvReader csv_;
  Columns columns_{csv_};
  std::vector<CounterColumn> counterColumns_;
};

}  // namespace

bool readKernelTable(const Request& request, const std::string& path, StepId iteration,
                     RankProfile& profile) {
  return KernelTableReader(request, path, iteration, profile).read();
}

void leaveOutRepeatedOps(RankProfile& profile) {
  const auto placeOf = [](const DeviceEvent& event) {
    return std::tuple(event.span.start, event.span.end, event.device);
  };
  std::map<std::tuple<Ns, Ns, DeviceId>, Symbol> fullyNamed;
  for (CommOp& op : profile.commOps) {
    if (!parseOpName(op.name.view())) continue;
    const auto [first, isNew] = fullyNamed.try_emplace(placeOf(op), op.name);
    if (!isNew && first->second == op.name) op.span = kLeftOut;
  }
  for (CommOp& op : profile.commOps) {
    if (!parseOpName(op.name.view()) && fullyNamed.contains(placeOf(op))) op.span = kLeftOut;
  }
}

}  // namespace rankscope::input::events
