#include "report/cluster/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace rankscope::report {
namespace {

constexpr std::uint32_t kNoLane = std::numeric_limits<std::uint32_t>::max();

/// Where the dump puts an event.
struct Track {
  LaneKind kind;
  std::int64_t number = kUnknown;  ///< of its thread, stream or plane
  DeviceId device = kNoDevice;
  std::string_view group{};

  bool operator<(const Track& other) const {
    return std::tie(kind, number, device, group) <
           std::tie(other.kind, other.number, other.device, other.group);
  }
};

std::string nameOf(const Track& track, const RankInfo& rank) {
  // In the order of `LaneKind`: what the lane holds, and what its number counts.
  constexpr std::pair<const char*, const char*> kNames[] = {{"Steps", ""},
                                                            {"Python", "thread"},
                                                            {"Framework", "thread"},
                                                            {"Task queue", "thread"},
                                                            {"Marks", "thread"},
                                                            {"Garbage collection", ""},
                                                            {"CANN", "thread"},
                                                            {"Kernels", "stream"},
                                                            {"Communication", ""},
                                                            {"Communication tasks", "plane"},
                                                            {"Other tasks", "stream"}};
  const auto [holds, counts] = kNames[static_cast<std::size_t>(track.kind)];
  std::string name = holds;
  if (rank.devices.size() > 1 && track.device != kNoDevice) {
    name += fmt::format(", device {}", track.device);
  }
  if (!track.group.empty()) name += fmt::format(", {}", track.group);
  if (track.number != kUnknown) name += fmt::format(", {} {}", counts, track.number);
  return name;
}

/// A database packs the process id above the thread's.
std::int64_t threadOf(const HostEvent& event) {
  return event.thread == kUnknown ? kUnknown : event.thread & 0xFFFFFFFF;
}

Track trackOf(const CannCall& call) {
  return {LaneKind::Cann, threadOf(call)};
}

Track trackOf(const FrameworkCall& call) {
  if (call.kind == FrameworkCallKind::Python) return {LaneKind::Python, threadOf(call)};
  if (call.kind == FrameworkCallKind::Queue) return {LaneKind::Queue, threadOf(call)};
  return {LaneKind::Framework, threadOf(call)};
}

class TimelineBuilder {
 public:
  TimelineBuilder(const RankProfile& rank, Interval window)
      : rank_(rank), window_(window), stringIndexes_(rank.strings.size() + 1) {}

  Timeline build() {
    addHostEvents();
    addDeviceEvents();
    return std::move(timeline_);
  }

 private:
  /// One of a track's lanes, with the ends of the slices that are open on it.
  struct OpenLane {
    std::uint32_t lane;
    std::vector<Ns> ends{};
  };

  void addHostEvents() {
    for (const StepWindow& step : rank_.stepWindows) {
      timeline_.strings.push_back(fmt::format("Step {}", step.step));
      add({LaneKind::Step}, step.span, timeline_.strings.size() - 1);
    }
    for (const FrameworkCall& call : rank_.frameworkCalls) {
      frameworkLanes_.push_back(add(trackOf(call), call.span, call.name));
    }
    for (const CannCall& call : rank_.cannCalls) {
      cannLanes_.push_back(add(trackOf(call), call.span, call.name));
    }
    for (const Mark& mark : rank_.marks)
      add({LaneKind::Mark, threadOf(mark)}, mark.span, mark.name);
    for (const HostEvent& pause : rank_.gcPauses) add({LaneKind::Gc}, pause.span, pause.name);
  }

  void addDeviceEvents() {
    for (const Kernel& kernel : rank_.kernels) {
      if (addLaunched({LaneKind::Kernel, kernel.stream, kernel.device}, kernel, kernel.name)) {
        timeline_.slices.back().shapes = indexOf(kernel.inputs.shapes);
      }
    }
    for (const CommOp& op : rank_.commOps) {
      addLaunched({LaneKind::Communication, kUnknown, op.device, groupName(op)}, op, op.name);
    }
    for (const CommTask& task : rank_.commTasks) {
      Track track{LaneKind::CommunicationTask, task.plane};
      if (task.op != kNoRow) track.group = groupName(rank_.commOps[task.op]);
      add(track, task.span, task.type);
    }
    for (const Task& task : rank_.tasks) {
      if (task.role == TaskRole::Kernel || task.role == TaskRole::Communication) continue;
      addLaunched({LaneKind::OtherTask, task.stream, task.device}, task,
                  task.name ? task.name : task.type);
    }
  }

  /// Its role, else the digits that stand for it in the names of its ops.
  std::string_view groupName(const CommOp& op) const {
    const GroupInfo* group = rank_.metadata.groupByHash(op.group.view());
    if (group != nullptr && !group->role.empty()) return group->role;
    const std::optional<OpName> name = parseOpName(op.name.view());
    return name ? name->groupDigits : op.group.view();
  }

  bool addLaunched(const Track& track, const DeviceEvent& event, Symbol name) {
    const std::uint32_t lane = add(track, event.span, name);
    if (lane == kNoLane) return false;
    const auto addFlow = [&](const auto& calls, const std::vector<std::uint32_t>& lanes, Row row) {
      if (row == kNoRow) return;
      const std::uint32_t from =
          lanes[row] != kNoLane ? lanes[row] : lanesOf(trackOf(calls[row])).front().lane;
      timeline_.flows.push_back({calls[row].span.start, event.span.start, from, lane});
    };
    addFlow(rank_.frameworkCalls, frameworkLanes_, event.frameworkCall);
    addFlow(rank_.cannCalls, cannLanes_, event.launch);
    return true;
  }

  bool overlapsWindow(Interval span) const {
    return span.end > window_.start && span.start < window_.end;
  }

  std::uint32_t add(const Track& track, Interval span, Symbol name) {
    return overlapsWindow(span) ? add(track, span, indexOf(name)) : kNoLane;
  }

  /// Returns its lane. Viewers drop a slice that crosses the end of another, so that one goes to
  /// a further lane of the same name.
  std::uint32_t add(const Track& track, Interval span, std::uint32_t name) {
    if (!overlapsWindow(span)) return kNoLane;
    std::vector<OpenLane>& lanes = lanesOf(track);
    auto open = std::ranges::find_if(lanes, [&](OpenLane& each) {
      while (!each.ends.empty() && each.ends.back() <= span.start) each.ends.pop_back();
      return each.ends.empty() || span.end <= each.ends.back();
    });
    if (open == lanes.end()) open = lanes.insert(open, newLane(track));
    open->ends.push_back(span.end);
    timeline_.slices.push_back({span, open->lane, name});
    return open->lane;
  }

  std::vector<OpenLane>& lanesOf(const Track& track) {
    std::vector<OpenLane>& lanes = lanesByTrack_[track];
    if (lanes.empty()) lanes.push_back(newLane(track));
    return lanes;
  }

  OpenLane newLane(const Track& track) {
    timeline_.lanes.push_back({track.kind, nameOf(track, rank_.info)});
    return {static_cast<std::uint32_t>(timeline_.lanes.size() - 1)};
  }

  std::uint32_t indexOf(Symbol symbol) {
    std::uint32_t& index = stringIndexes_[symbol.index()];
    if (symbol && index == 0) {
      index = timeline_.strings.size();
      timeline_.strings.emplace_back(symbol.view());
    }
    return index;
  }

  const RankProfile& rank_;
  Interval window_;
  Timeline timeline_;
  std::vector<std::uint32_t> stringIndexes_;
  std::map<Track, std::vector<OpenLane>> lanesByTrack_;
  std::vector<std::uint32_t> frameworkLanes_;  ///< by row, as are the next
  std::vector<std::uint32_t> cannLanes_;
};

}  // namespace

Timeline timelineOf(const RankProfile& rank, Interval window) {
  return TimelineBuilder(rank, window).build();
}

}  // namespace rankscope::report
