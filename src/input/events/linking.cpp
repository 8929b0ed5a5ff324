#include "input/events/linking.hpp"

#include "input/events/id_map.hpp"

namespace rankscope::input::events {

void linkLaunches(RankProfile& profile) {
  const std::vector<CannCall>& calls = profile.cannCalls;
  if (calls.empty() ||
      profile.kernels.size() + profile.commOps.size() + profile.tasks.size() == 0) {
    return;
  }
  RowsById launches(calls.size());
  for (Row row = 0; row < nextRow(calls); ++row) {
    if (calls[row].connectionId == kUnknown) continue;
    Row& launch = launches[calls[row].connectionId];
    if (launch == kNoRow ||
        (calls[row].layer == CannLayer::Node && calls[launch].layer != CannLayer::Node)) {
      launch = row;
    }
  }
  forEachDeviceMember(profile, [&](auto& events) {
    for (DeviceEvent& event : events) {
      if (event.launch == kNoRow) event.launch = launches.find(event.connectionId);
    }
  });
}

void describeOpsByTasks(RankProfile& profile) {
  if (profile.commOps.empty()) return;
  struct Agreed {
    std::int32_t stream;
    std::int64_t modelId;
  };
  std::vector<Agreed> agreed;
  RowsById rows(profile.tasks.size());
  for (const Task& task : profile.tasks) {
    if (task.connectionId == kUnknown) continue;
    Row& row = rows[task.connectionId];
    if (row == kNoRow) {
      row = nextRow(agreed);
      agreed.push_back({task.stream, task.modelId});
    }
    if (agreed[row].stream != task.stream) agreed[row].stream = kUnknown;
    if (agreed[row].modelId != task.modelId) agreed[row].modelId = kUnknown;
  }
  for (CommOp& op : profile.commOps) {
    const Row row = rows.find(op.connectionId);
    if (row == kNoRow) continue;
    op.stream = agreed[row].stream;
    op.modelId = agreed[row].modelId;
  }
}

StepId stepAt(const std::vector<StepWindow>& windows, Ns time) {
  const auto later = std::ranges::upper_bound(
      windows, time, {}, [](const StepWindow& window) { return window.span.start; });
  return later != windows.begin() && later[-1].span.holds(time) ? later[-1].step : kNoStep;
}

void assignStep(DeviceEvent& event, const RankProfile& profile) {
  if (event.launch != kNoRow) {
    event.step = stepAt(profile.stepWindows, profile.cannCalls[event.launch].span.start);
  } else if (event.step == kNoStep) {
    event.step = stepAt(profile.stepWindows, event.span.start);
  }
}

void assignSteps(RankProfile& profile) {
  if (profile.stepWindows.empty()) return;
  forEachDeviceMember(profile, [&](auto& events) {
    for (DeviceEvent& event : events) assignStep(event, profile);
  });
  forEachHostMember(profile, [&](auto& events) {
    for (HostEvent& event : events) event.step = stepAt(profile.stepWindows, event.span.start);
  });
}

}  // namespace rankscope::input::events
