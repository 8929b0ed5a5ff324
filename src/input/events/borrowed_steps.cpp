#include "input/events/borrowed_steps.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "input/events/linking.hpp"
#include "input/events/recorded.hpp"
#include "input/events/text_files.hpp"
#include "input/microseconds.hpp"

namespace rankscope::input::events {
namespace {

/// Each step by its start on the device.
using StepStarts = std::map<Ns, StepId>;

constexpr Ns kNever = std::numeric_limits<Ns>::max();

StepStarts startsInKernelTable(const Request& request, const RankProfile& profile) {
  if (request.dump.files.kernelDetails.empty()) return {};
  RankProfile listed{.info = profile.info};
  readTextFiles(request.forParts(Part::Kernels | Part::CommOps | Part::EventSteps), listed);
  std::map<StepId, Ns> firsts;
  forEachDeviceMember(listed, [&](const auto& events) {
    for (const DeviceEvent& event : events) {
      Ns& first = firsts.try_emplace(event.step, kNever).first->second;
      first = std::min(first, event.span.start);
    }
  });
  firsts.erase(kNoStep);
  StepStarts starts;
  for (const auto& [step, first] : firsts) starts.emplace(first, step);
  return starts;
}

/// MindSpore's steps touch, and each row's times add up to the device's time in that step.
StepStarts startsByStepTimes(RankProfile& profile) {
  Ns start = kNever;
  forEachDeviceMember(profile, [&](const auto& events) {
    if (!events.empty()) start = std::min(start, events.front().span.start);
  });
  StepStarts starts;
  for (const StepTime& time : profile.mainStepTimes()) {
    const auto length = checkedNsFromUs(
        time.span() + (time.recordedFreeHasPreparing ? time.preparing.value_or(0) : 0));
    if (!length || !isSound({start, start}) || !isSound({0, *length})) return {};
    starts.emplace(start, time.step);
    start += *length;
  }
  return starts;
}

}  // namespace

void borrowSteps(const Request& request, RankProfile& profile) {
  bool hasSteps = !profile.stepWindows.empty();
  forEachDeviceMember(profile, [&](const auto& events) {
    hasSteps = hasSteps || std::ranges::any_of(events, [](const DeviceEvent& event) {
                 return event.step != kNoStep;
               });
  });
  if (hasSteps) return;

  StepStarts starts = startsInKernelTable(request, profile);
  if (starts.empty()) starts = startsByStepTimes(profile);
  constexpr Ns kRounding = 500;  // of the text files' times
  forEachDeviceMember(profile, [&](auto& events) {
    for (DeviceEvent& event : events) {
      const auto later = starts.upper_bound(event.span.start + kRounding);
      if (later != starts.begin()) event.step = std::prev(later)->second;
    }
  });
}

}  // namespace rankscope::input::events
