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

std::optional<int> RankProfile::ratedMegahertz() const {
  if (hardware && hardware->megahertz > 0) return static_cast<int>(hardware->megahertz);
  int highest = 0;
  for (const FrequencySample& sample : frequencies) highest = std::max(highest, sample.megahertz);
  if (highest <= FrequencySample::kIdleMegahertz) return std::nullopt;
  return highest;
}

Parts RankProfile::filledParts() const {
  const auto someCallHas = [&](Symbol FrameworkCall::*member) {
    return std::ranges::any_of(frameworkCalls,
                               [&](const FrameworkCall& call) { return bool{call.*member}; });
  };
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
      {Part::CallStacks, someCallHas(&FrameworkCall::stack)},
      {Part::Marks, !marks.empty()},
      {Part::Frequencies, !frequencies.empty()},
      {Part::GcPauses, !gcPauses.empty()},
      {Part::Hardware, hardware.has_value()},
      {Part::SystemCounters, !systemCounters.empty()},
      {Part::Memory, !allocations.empty() || !memorySamples.empty()},
      {Part::CallShapes, someCallHas(&FrameworkCall::inputShapes)},
  };
  Parts parts;
  for (const auto& [part, isFilled] : filled) {
    if (isFilled) parts |= part;
  }
  return parts;
}

}  // namespace rankscope
