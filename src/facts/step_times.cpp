#include "rankscope/step_times.hpp"

#include <algorithm>
#include <map>

#include "rankscope/kernel_work.hpp"

namespace rankscope {
namespace {

struct Spans {
  const StepTime* time = nullptr;
  std::vector<Interval> work{};
  std::vector<Interval> communication{};
  bool hasCommunicatingKernel = false;
};

void recount(StepTime& time, Spans spans) {
  const IntervalSet work(std::move(spans.work));
  const IntervalSet communication(std::move(spans.communication));
  const double span = time.span();
  time.computing = usFromNs(work.length());
  time.communication = usFromNs(communication.length());
  time.overlapped = usFromNs((work & communication).length());
  time.notOverlapped = usFromNs((communication - work).length());
  time.free = std::max(0.0, span - *time.computing - *time.notOverlapped);
}

}  // namespace

std::vector<StepTime> stepTimesByOwnWork(const RankProfile& rank) {
  std::vector<StepTime> times = rank.mainStepTimes();
  const std::vector<KernelClass> classes = classesOf(rank.kernels);
  if (std::ranges::all_of(classes, isCompute)) return times;

  std::map<StepId, Spans> steps;
  for (const StepTime& time : times) steps[time.step].time = &time;
  const bool isUnmarked = steps.size() == 1 && steps.contains(kNoStep);
  const auto spansOf = [&](const DeviceEvent& event) -> Spans* {
    const auto found = steps.find(isUnmarked ? kNoStep : event.step);
    if (found == steps.end()) return nullptr;
    const DeviceId device = found->second.time->device;
    const bool isOwn = device == event.device || device == kNoDevice || event.device == kNoDevice;
    return isOwn ? &found->second : nullptr;
  };
  for (std::size_t row = 0; row < classes.size(); ++row) {
    const Kernel& kernel = rank.kernels[row];
    Spans* spans = spansOf(kernel);
    if (spans == nullptr) continue;
    if (isCompute(classes[row])) {
      spans->work.push_back(kernel.span);
      continue;
    }
    spans->hasCommunicatingKernel = true;
    // As in `RankTime`, a twin stands for its op only where no ops were recorded.
    if (isFused(classes[row]) || rank.commOps.empty()) spans->communication.push_back(kernel.span);
  }
  for (const CommOp& op : rank.commOps) {
    if (Spans* spans = spansOf(op)) spans->communication.push_back(op.span);
  }
  for (StepTime& time : times) {
    Spans& spans = steps.at(time.step);
    if (spans.hasCommunicatingKernel) recount(time, std::move(spans));
  }
  return times;
}

}  // namespace rankscope
