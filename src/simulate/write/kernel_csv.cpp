// kernel_details.csv: kernels and communication ops, by start.
#include <algorithm>
#include <cmath>

#include "simulate/write/text_file.hpp"
#include "simulate/write/write.hpp"

namespace rankscope::simulation {
namespace {

bool isTime(const KernelCounter& counter) {
  return counter.name.view().ends_with("_time");
}

std::string headingOf(const KernelCounter& counter) {
  if (counter.name.view() == "aic_total_time") return "aicore_time(us)";
  if (counter.name.view() == "aiv_total_time") return "aiv_time(us)";
  return fmt::format("{}{}", counter.name.view(), isTime(counter) ? "(us)" : "");
}

template <typename Event>
std::vector<const Event*> byStart(const std::vector<Event>& events) {
  std::vector<const Event*> sorted;
  sorted.reserve(events.size());
  for (const Event& event : events) sorted.push_back(&event);
  std::ranges::stable_sort(sorted, {}, [](const Event* event) { return event->span.start; });
  return sorted;
}

class KernelCsv {
 public:
  KernelCsv(const RankProfile& profile, const std::string& path)
      : profile_(profile),
        detailed_(profile.info.level != Level::Level0),
        ofMindSpore_(profile.info.producer == Producer::MindSpore),
        hasSteps_(profile.kernels.front().step != kNoStep),
        file_(path) {}

  void write() {
    printHeader();
    const std::vector<const CommOp*> ops = byStart(profile_.commOps);
    auto op = ops.begin();
    for (const Kernel* kernel : byStart(profile_.kernels)) {
      while (op != ops.end() && (*op)->span.start < kernel->span.start) printRow(**op++);
      printRow(*kernel);
    }
    while (op != ops.end()) printRow(**op++);
    file_.close();
  }

 private:
  /// PyTorch's rows begin with the step and the device. MindSpore's end with the step.
  void printLine(const auto& step, const auto& device, const auto& printRest) {
    if (hasSteps_ && !ofMindSpore_) file_.print("{},", step);
    if (!ofMindSpore_) file_.print("{},", device);
    printRest();
    if (hasSteps_ && ofMindSpore_) file_.print(",{}", step);
    file_.print("\r\n");
  }

  void printRow(const auto& event) {
    printLine(event.step, event.device, [&] { printCells(event); });
  }

  void printHeader() {
    printLine(ofMindSpore_ ? "Step ID" : "Step Id", "Device_id", [&] {
      if (!detailed_) {
        file_.print(
            "Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us),Block Dim");
        return;
      }
      file_.print(
          "Model ID,Task ID,Stream ID,Name,Type,OP State,Accelerator Core,Start Time(us),"
          "Duration(us),Wait Time(us),Block Dim,Mix Block Dim,HF32 Eligible,Input Shapes,"
          "Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats,"
          "Context ID");
      for (const KernelCounter& counter : profile_.kernelCounters)
        file_.print(",{}", headingOf(counter));
    });
  }

  /// Start, duration, and the time since the row before it ended.
  void printTimes(Interval span) {
    const Ns wait = previousEnd_ == 0 ? 0 : std::max<Ns>(span.start - previousEnd_, 0);
    file_.print("{}\t,{},{}", Micros{span.start}, Micros{span.length()}, Micros{wait});
    previousEnd_ = span.end;
  }

  void printBrief(const DeviceEvent& event, Symbol name, std::string_view core) {
    file_.print("{},N/A,{},", name.view(), core);
    printTimes(event.span);
    file_.print(",0");
  }

  void printCells(const Kernel& kernel) {
    if (!detailed_) return printBrief(kernel, kernel.name, "N/A");
    file_.print("{},{},{},{},{},{},{},", kNoId, kernel.taskId, kernel.stream, kernel.name.view(),
                kernel.type.viewOr("N/A"), kernel.state.viewOr("N/A"), kernel.core.viewOr("N/A"));
    printTimes(kernel.span);
    file_.print(",{},{},NO", kernel.blocks, kernel.mixBlocks);
    for (const Tensors& tensors : {kernel.inputs, kernel.outputs}) {
      if (tensors.shapes) {
        file_.print(R"(,"""{}""",{},{})", tensors.shapes.view(), tensors.dataTypes.view(),
                    tensors.formats.view());
      } else {
        file_.print(",N/A,N/A,N/A");
      }
    }
    file_.print(",N/A");
    const std::ptrdiff_t row = &kernel - profile_.kernels.data();
    for (const KernelCounter& counter : profile_.kernelCounters) {
      const double value = std::isnan(counter.values[row]) ? 0 : counter.values[row];
      file_.print(",{}", isTime(counter) ? value / 1000 : value);
    }
  }

  void printCells(const CommOp& op) {
    constexpr std::size_t kKernelColumns = 9;
    if (!detailed_) return printBrief(op, op.name, "COMMUNICATION");
    file_.print("{},N/A,N/A,{},{},N/A,COMMUNICATION,", kNoId, op.name.view(), op.type.view());
    printTimes(op.span);
    file_.print(",0");
    for (std::size_t i = 0; i < kKernelColumns + profile_.kernelCounters.size(); ++i)
      file_.print(",N/A");
  }

  const RankProfile& profile_;
  bool detailed_;
  bool ofMindSpore_;
  bool hasSteps_;
  TextFile file_;
  Ns previousEnd_ = 0;
};

}  // namespace

void writeKernelCsv(const RankProfile& profile, const std::string& path) {
  KernelCsv(profile, path).write();
}

}  // namespace rankscope::simulation
