#include "rankscope/profile.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace rankscope {

const KernelCounter* RankProfile::counter(std::string_view name) const {
  for (const KernelCounter& candidate : kernelCounters) {
    if (candidate.name.view() == name) return &candidate;
  }
  return nullptr;
}

IntervalSet RankProfile::busyTime() const {
  return IntervalSet::covering(kernels) | IntervalSet::covering(commOps);
}

std::vector<StepTime> RankProfile::mainStepTimes() const {
  const auto busy = [](const StepTime& time) {
    return time.computing.value_or(0) + time.notOverlapped.value_or(0);
  };
  std::map<DeviceId, double> inAllSteps;
  for (const StepTime& time : stepTimes) inAllSteps[time.device] += busy(time);
  const auto work = [&](const StepTime& time) {
    return std::tuple(inAllSteps[time.device], busy(time), time.span());
  };
  std::vector<StepTime> main;
  for (const StepTime& time : stepTimes) {
    if (main.empty() || main.back().step != time.step) {
      main.push_back(time);
    } else if (work(time) > work(main.back())) {
      main.back() = time;
    }
  }
  return main;
}

Parts RankProfile::filledParts() const {
  const bool hasStacks = std::any_of(frameworkCalls.begin(), frameworkCalls.end(),
                                     [](const FrameworkCall& call) { return bool{call.stack}; });
  const std::pair<Part, bool> filled[] = {
      {Part::StepTimes, !stepTimes.empty()},
      {Part::OpSummaries, !opSummaries.empty()},
      {Part::Links, !links.empty()},
      {Part::StepWindows, !stepWindows.empty()},
      {Part::Kernels, !kernels.empty()},
      {Part::KernelCounters, !kernelCounters.empty()},
      {Part::CommOps, !commOps.empty()},
      {Part::CommTasks, !commTasks.empty()},
      {Part::Tasks, !tasks.empty()},
      {Part::CannCalls, !cannCalls.empty()},
      {Part::FrameworkCalls, !frameworkCalls.empty()},
      {Part::CallStacks, hasStacks},
      {Part::Marks, !marks.empty()},
      {Part::Frequencies, !frequencies.empty()},
      {Part::GcPauses, !gcPauses.empty()},
      {Part::Hardware, hardware.has_value()},
  };
  Parts parts;
  for (const auto& [part, isFilled] : filled) {
    if (isFilled) parts |= part;
  }
  return parts;
}

}  // namespace rankscope
