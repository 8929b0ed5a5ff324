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

class KernelCsv {
 public:
  KernelCsv(const RankProfile& profile, const std::string& path)
      : profile_(profile), detailed_(profile.info.level != Level::Level0), file_(path) {}

  void write() {
    printHeader();
    std::vector<const CommOp*> ops;
    ops.reserve(profile_.commOps.size());
    for (const CommOp& op : profile_.commOps) ops.push_back(&op);
    std::stable_sort(ops.begin(), ops.end(), [](const CommOp* a, const CommOp* b) {
      return a->span.start < b->span.start;
    });
    auto op = ops.begin();
    for (std::size_t row = 0; row < profile_.kernels.size(); ++row) {
      while (op != ops.end() && (*op)->span.start < profile_.kernels[row].span.start)
        printOp(**op++);
      printKernel(row);
    }
    while (op != ops.end()) printOp(**op++);
    file_.close();
  }

 private:
  void printHeader() {
    if (!profile_.stepWindows.empty()) file_.print("Step Id,");
    if (!detailed_) {
      file_.print(
          "Device_id,Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait "
          "Time(us),Block Dim\r\n");
      return;
    }
    file_.print(
        "Device_id,Model ID,Task ID,Stream ID,Name,Type,OP State,Accelerator Core,Start "
        "Time(us),"
        "Duration(us),Wait Time(us),Block Dim,Mix Block Dim,HF32 Eligible,Input Shapes,Input Data "
        "Types,"
        "Input Formats,Output Shapes,Output Data Types,Output Formats,Context ID");
    for (const KernelCounter& counter : profile_.kernelCounters)
      file_.print(",{}", headingOf(counter));
    file_.print("\r\n");
  }

  void printStep(const DeviceEvent& event) {
    if (event.step != kNoStep) file_.print("{},", event.step);
  }

  /// Start, duration, and the time since the row before it ended.
  void printTimes(Interval span) {
    const Ns wait = previousEnd_ == 0 ? 0 : std::max<Ns>(span.start - previousEnd_, 0);
    file_.print("{}\t,{},{}", Micros{span.start}, Micros{span.length()}, Micros{wait});
    previousEnd_ = span.end;
  }

  void printBrief(const DeviceEvent& event, Symbol name, std::string_view core) {
    file_.print("{},{},N/A,{},", event.device, name.view(), core);
    printTimes(event.span);
    file_.print(",0\r\n");
  }

  void printKernel(std::size_t row) {
    const Kernel& kernel = profile_.kernels[row];
    printStep(kernel);
    if (!detailed_) return printBrief(kernel, kernel.name, "N/A");
    file_.print("{},{},{},{},{},{},{},{},", kernel.device, kNoId, kernel.taskId, kernel.stream,
                kernel.name.view(), kernel.type.view(), kernel.state.view(), kernel.core.view());
    printTimes(kernel.span);
    file_.print(",{},{},NO", kernel.blocks, kernel.mixBlocks);
    for (const Tensors& tensors : {kernel.inputs, kernel.outputs}) {
      file_.print(R"(,"""{}""",{},{})", tensors.shapes.view(), tensors.dataTypes.view(),
                  tensors.formats.view());
    }
    file_.print(",N/A");
    for (const KernelCounter& counter : profile_.kernelCounters) {
      const double value = std::isnan(counter.values[row]) ? 0 : counter.values[row];
      file_.print(",{}", isTime(counter) ? value / 1000 : value);
    }
    file_.print("\r\n");
  }

  void printOp(const CommOp& op) {
    constexpr std::size_t kKernelColumns = 9;
    printStep(op);
    if (!detailed_) return printBrief(op, op.name, "COMMUNICATION");
    file_.print("{},{},N/A,N/A,{},{},N/A,COMMUNICATION,", op.device, kNoId, op.name.view(),
                op.type.view());
    printTimes(op.span);
    file_.print(",0");
    for (std::size_t i = 0; i < kKernelColumns + profile_.kernelCounters.size(); ++i)
      file_.print(",N/A");
    file_.print("\r\n");
  }

  const RankProfile& profile_;
  bool detailed_;
  TextFile file_;
  Ns previousEnd_ = 0;
};

}  // namespace

void writeKernelCsv(const RankProfile& profile, const std::string& path) {
  KernelCsv(profile, path).write();
}

}  // namespace rankscope::simulation
