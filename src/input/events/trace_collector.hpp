// Telling what each event of a trace is, and keeping those that are wanted.
#pragma once

#include <array>
#include <deque>
#include <string_view>
#include <utility>
#include <vector>

#include "input/events/gpu_memory.hpp"
#include "input/events/id_map.hpp"
#include "input/events/trace_layout.hpp"
#include "input/events/trace_stream.hpp"

namespace rankscope::input::events {

/// The latest start of each flow id. Ids recur, but the ends of a flow are written together, so
/// nothing is hashed until an end comes apart from its start.
class FlowStarts {
 public:
  void add(std::int64_t id, const Point& start) { recent_.emplace_back(id, start); }
  /// Null if there is none. Valid until the next call.
  const Point* find(std::int64_t id);

 private:
  std::deque<std::pair<std::int64_t, Point>> recent_;
  tsl::robin_map<std::int64_t, Point, IdHash> earlier_;
};

/// Events are told by their own category and arguments, since the names of their processes may
/// come last in the file.
class TraceCollector {
 public:
  TraceCollector(const Request& request, RankProfile& profile)
      : request_(request), profile_(profile) {}

  void add(const TraceEvent& event);
  /// After the last event.
  TraceLayout finish();

 private:
  void addSlice(const TraceEvent& event);
  void addNpuSlice(const TraceEvent& event);
  void addName(const TraceEvent& event);
  void addFlowEnd(const TraceEvent& event);
  void addFrequency(const TraceEvent& event);

  void addFrameworkCall(const TraceEvent& event, FrameworkCallKind kind);
  void addCannCall(const TraceEvent& event, CannLayer layer, std::string_view name);
  void addMark(const TraceEvent& event);
  void addNpuTask(const TraceEvent& event);
  void addGpuKernel(const TraceEvent& event);
  void addTask(const TraceEvent& event, TaskRole role, std::string_view type);
  Kernel* addKernel(const TraceEvent& event);
  void addCommOp(const TraceEvent& event);
  void addCommTask(const TraceEvent& event);

  HostEvent hostEvent(const TraceEvent& event, std::string_view name);
  Symbol intern(const TraceEvent& event, Field field);

  const Request& request_;
  RankProfile& profile_;
  TraceLayout layout_;
  std::array<FlowStarts, 4> flowStarts_;  ///< by kind
  std::vector<Flow> flowsWithoutStart_;
  GpuMemory gpuMemory_;
  bool sawConnectionIds_ = false;
};

}  // namespace rankscope::input::events
