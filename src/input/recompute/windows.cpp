#include <algorithm>
#include <boost/icl/interval_map.hpp>
#include <limits>
#include <map>

#include "input/events/linking.hpp"
#include "input/recompute/recompute.hpp"

namespace rankscope::input {
namespace {

void forEachDeviceEvent(const RankProfile& events, const auto& visit) {
  for (const DeviceEvent& event : events.tasks) visit(event);
  for (const DeviceEvent& event : events.kernels) visit(event);
  for (const DeviceEvent& event : events.commOps) visit(event);
}

/// From the first task that the step launched to its last, or to the step's end if that is later.
std::vector<DeviceWindow> windowsOfHostSteps(const RankProfile& events) {
  const std::vector<StepWindow>& steps = events.stepWindows;
  std::vector<std::optional<Interval>> launched(steps.size());
  forEachDeviceEvent(events, [&](const DeviceEvent& event) {
    if (event.launch == kNoRow) return;
    const CannCall& call = events.cannCalls[event.launch];
    const auto after = std::ranges::upper_bound(
        steps, call.span.start, {}, [](const StepWindow& step) { return step.span.start; });
    if (call.layer == CannLayer::Node && after != steps.begin() &&
        std::prev(after)->span.holds(call.span)) {
      events::widen(launched[after - steps.begin() - 1], event.span);
    }
  });

  std::vector<DeviceWindow> windows;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Interval host = steps[i].span;
    const Interval device = launched[i].value_or(host);
    windows.push_back({steps[i].step, {device.start, std::max(device.end, host.end)}, host.start});
  }
  return windows;
}

/// A kernel table has no host events, but names each kernel's step.
std::vector<DeviceWindow> windowsOfNamedSteps(const RankProfile& events) {
  std::map<StepId, std::optional<Interval>> extents;
  forEachDeviceEvent(events, [&](const DeviceEvent& event) {
    if (event.step != kNoStep) events::widen(extents[event.step], event.span);
  });
  std::vector<DeviceWindow> windows;
  windows.reserve(extents.size());
  for (const auto& [step, extent] : extents) windows.push_back({step, extent.value_or(Interval{})});
  return windows;
}

}  // namespace

std::vector<DeviceWindow> deviceWindows(const RankProfile& events) {
  std::vector<DeviceWindow> windows =
      events.stepWindows.empty() ? windowsOfNamedSteps(events) : windowsOfHostSteps(events);
  if (windows.empty()) {
    using Limits = std::numeric_limits<Ns>;
    const std::vector<StepId>& named = events.info.steps;
    return {{named.size() == 1 ? named.front() : kNoStep, {Limits::min(), Limits::max()}}};
  }
  std::ranges::stable_sort(windows, {}, &DeviceWindow::step);
  return windows;
}

std::function<StepId(Ns)> stepFinder(std::span<const DeviceWindow> windows) {
  // Windows may overlap, and an insertion leaves what is there.
  using Steps = boost::icl::interval_map<Ns, StepId, boost::icl::partial_enricher>;
  Steps steps;
  for (const auto& [step, span, hostStart] : windows) {
    steps.insert({Steps::interval_type::right_open(span.start, span.end), step});
  }
  return [steps = std::move(steps)](Ns time) {
    const auto found = steps.find(time);
    return found == steps.end() ? kOutsideSteps : found->second;
  };
}

void assignSteps(const RankProfile& events, std::span<const DeviceWindow> windows,
                 const StringPool& strings, OpTable& ops, LinkTable& links) {
  // msprof's analysis and its events disagree on an op's start by microseconds, which is enough to
  // put a step's first op outside its window. So the event is asked first.
  std::map<std::pair<std::uint32_t, std::uint32_t>, Ns> starts;
  for (const CommOp& op : events.commOps) {
    starts.emplace(
        std::pair(strings.find(op.name.view()).index(), strings.find(op.group.view()).index()),
        op.span.start);
  }
  const auto stepAt = stepFinder(windows);
  const auto stepOf = [&](const auto& row, Ns ownStart) {
    const auto start = starts.emplace(std::pair(row.name.index(), row.group.index()), ownStart);
    return stepAt(start.first->second);
  };
  if (ops.raw) {
    for (OpSummary& op : ops.ops) op.step = stepOf(op, op.start);
  }
  if (links.raw) {
    for (Link& link : links.links) link.step = stepOf(link, 0);
  }
}

}  // namespace rankscope::input
