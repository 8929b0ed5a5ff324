#include <algorithm>

#include "input/events/call_index.hpp"
#include "input/events/linking.hpp"
#include "input/events/recorded.hpp"
#include "input/events/trace_layout.hpp"

namespace rankscope::input::events {
namespace {

/// The device events by where they start. A kernel is there twice if tasks were read too.
class DeviceIndex {
 public:
  DeviceIndex(const TraceLayout& layout, RankProfile& profile) {
    add(profile.kernels, layout.kernels);
    add(profile.commOps, layout.commOps);
    add(profile.tasks, layout.tasks);
    std::stable_sort(entries_.begin(), entries_.end());
  }

  void forEachAt(const Point& start, const auto& visit) const {
    const auto [first, last] = std::equal_range(entries_.begin(), entries_.end(), Entry{start});
    std::for_each(first, last, [&](const Entry& entry) { visit(*entry.event); });
  }

 private:
  struct Entry {
    Point start;
    DeviceEvent* event = nullptr;

    bool operator<(const Entry& other) const { return start < other.start; }
  };

  void add(auto& events, const std::vector<Lane>& lanes) {
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (isSound(events[i].span))
        entries_.push_back({{lanes[i], events[i].span.start}, &events[i]});
    }
  }

  std::vector<Entry> entries_;
};

void forEachFlow(const TraceLayout& layout, FlowKind kind, const auto& visit) {
  for (const Flow& flow : layout.flows) {
    if (flow.kind == kind) visit(flow);
  }
}

Row originOf(const Flow& flow, const CallIndex& calls) {
  return calls.at(flow.from.lane.thread, flow.from.time);
}

/// For traces that have no connection ids.
void resolveLaunches(const TraceLayout& layout, const DeviceIndex& work, RankProfile& profile) {
  if (std::ranges::count(layout.flows, FlowKind::Launch, &Flow::kind) == 0) return;
  const CallIndex calls(profile.cannCalls,
                        [](const CannCall& call) { return call.connectionId == kUnknown; });
  forEachFlow(layout, FlowKind::Launch, [&](const Flow& flow) {
    work.forEachAt(flow.to, [&](DeviceEvent& event) { event.launch = originOf(flow, calls); });
  });
}

void resolveMarks(const TraceLayout& layout, const DeviceIndex& work, RankProfile& profile) {
  const CallIndex marks(profile.marks, [](const Mark& /*mark*/) { return true; });
  forEachFlow(layout, FlowKind::Mark, [&](const Flow& flow) {
    const Row row = originOf(flow, marks);
    work.forEachAt(flow.to, [&](DeviceEvent& task) {
      task.connectionId = recordedId(flow.id);
      if (row == kNoRow) return;
      Mark& mark = profile.marks[row];
      mark.connectionId = task.connectionId;
      mark.frameworkCall = task.frameworkCall;
      widen(mark.deviceSpan, task.span);
    });
  });
}

}  // namespace

void resolveFlows(const Request& request, const TraceLayout& layout, RankProfile& profile) {
  const DeviceIndex work(layout, profile);
  resolveLaunches(layout, work, profile);
  linkLaunches(profile);

  const CallIndex ops(profile.frameworkCalls, [](const FrameworkCall& call) {
    return call.kind == FrameworkCallKind::Op || call.kind == FrameworkCallKind::Mark;
  });
  forEachFlow(layout, FlowKind::Issue, [&](const Flow& flow) {
    work.forEachAt(flow.to, [&](DeviceEvent& event) {
      event.frameworkCall = originOf(flow, ops);
      if (request.wants(Part::EventSteps)) event.step = stepAt(profile.stepWindows, flow.from.time);
    });
  });
  forEachFlow(layout, FlowKind::Backward, [&](const Flow& flow) {
    const Row backward = ops.at(flow.to.lane.thread, flow.to.time);
    if (backward != kNoRow) profile.frameworkCalls[backward].forward = originOf(flow, ops);
  });
  resolveMarks(layout, work, profile);

  // On a GPU, the framework op launches its work itself.
  if (request.dump.producer != Producer::Gpu) return;
  forEachFlow(layout, FlowKind::Launch, [&](const Flow& flow) {
    work.forEachAt(flow.to, [&](DeviceEvent& event) { event.frameworkCall = originOf(flow, ops); });
  });
  forEachDeviceMember(profile, [&](auto& events) {
    for (DeviceEvent& event : events) {
      if (event.launch == kNoRow) continue;
      const CannCall& launch = profile.cannCalls[event.launch];
      event.frameworkCall = ops.at(launch.thread, launch.span.start);
    }
  });
}

}  // namespace rankscope::input::events
