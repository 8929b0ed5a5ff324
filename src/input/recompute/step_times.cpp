#include <algorithm>
#include <map>
#include <set>

#include "input/recompute/recompute.hpp"
#include "rankscope/kernel_work.hpp"

namespace rankscope::input {
namespace {

/// What one device did in one step.
struct Activity {
  std::vector<Interval> computing;
  std::vector<Interval> communication;
  double receivingNs = 0;
};

/// Those of `events`, which are sorted, that start in `window`.
template <typename Event>
std::span<const Event> startingIn(const std::vector<Event>& events, Interval window) {
  const auto start = [](const Event& event) { return event.span.start; };
  return {std::ranges::lower_bound(events, window.start, {}, start),
          std::ranges::lower_bound(events, window.end, {}, start)};
}

std::set<DeviceId> namedDevices(const RankProfile& events) {
  std::set<DeviceId> devices;
  for (const Kernel& kernel : events.kernels) devices.insert(kernel.device);
  for (const CommOp& op : events.commOps) devices.insert(op.device);
  devices.erase(kNoDevice);
  return devices;
}

StepTime timeOf(Activity activity, DeviceId device, const DeviceWindow& window) {
  const IntervalSet computing(std::move(activity.computing));
  const IntervalSet communication(std::move(activity.communication));
  const IntervalSet busy = computing | communication;
  const Ns span = busy.extent().length();
  const Ns exposed = (communication - computing).length();
  const auto us = [](auto ns) { return static_cast<double>(ns) / 1000; };

  StepTime time{.step = window.step,
                .device = device,
                .computing = us(computing.length()),
                .notOverlapped = us(exposed),
                .overlapped = us(communication.length() - exposed),
                .communication = us(communication.length()),
                .free = us(span - busy.length()),
                .stage = us(span - activity.receivingNs),
                .bubble = us(activity.receivingNs),
                .notOverlappedExcludingReceive = us(std::max(exposed - activity.receivingNs, 0.0))};
  if (window.hostStart && !busy.empty()) {
    time.preparing = us(busy.extent().start - *window.hostStart);
  } else if (window.hostStart || window.step == kNoStep) {
    time.preparing = 0;  // As the profiler writes. For a step without host events it is unknown.
  }
  return time;
}

}  // namespace

std::vector<StepTime> recomputeStepTimes(const RankProfile& events,
                                         std::span<const DeviceWindow> windows) {
  // Ops alone may come from a summary, which does not show that nothing was computed.
  const bool seesDevice = !events.kernels.empty() || !events.tasks.empty() ||
                          events.info.producer == Producer::MsMonitor;
  if (!seesDevice || (events.kernels.empty() && events.commOps.empty())) return {};
  const std::set<DeviceId> devices = namedDevices(events);
  const DeviceId unnamed = devices.size() == 1 ? *devices.begin() : kNoDevice;

  std::vector<StepTime> times;
  for (const DeviceWindow& window : windows) {
    std::map<DeviceId, Activity> activities;
    for (const DeviceId device : devices) activities[device];
    const auto activityOf = [&](const DeviceEvent& event) -> Activity& {
      return activities[event.device == kNoDevice ? unnamed : event.device];
    };
    for (const Kernel& kernel : startingIn(events.kernels, window.span)) {
      if (isCommunicationTwin(kernel.name.view())) continue;
      activityOf(kernel).computing.push_back(kernel.span);
    }
    for (const CommOp& op : startingIn(events.commOps, window.span)) {
      Activity& activity = activityOf(op);
      activity.communication.push_back(op.span);
      if (op.kind == OpKind::Receive) activity.receivingNs += op.span.length();
    }
    for (auto& [device, activity] : activities) {
      times.push_back(timeOf(std::move(activity), device, window));
    }
  }
  return times;
}

}  // namespace rankscope::input
