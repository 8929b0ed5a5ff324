#include "rankscope/profile.hpp"

#include <algorithm>

namespace rankscope {

const KernelCounter* RankProfile::counter(std::string_view name) const {
  for (const KernelCounter& candidate : kernelCounters) {
    if (candidate.name.view() == name) return &candidate;
  }
  return nullptr;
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
