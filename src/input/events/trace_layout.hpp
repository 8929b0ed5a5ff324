// What a trace says through the places of its events and the arrows between them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "input/events/request.hpp"

namespace rankscope::input::events {

/// A row of the timeline: a host thread, a stream, a group's ops or one of its planes.
struct Lane {
  std::int64_t process = 0;
  ThreadId thread = 0;

  bool operator<(const Lane& other) const {
    return std::tie(process, thread) < std::tie(other.process, other.thread);
  }
};

struct Point {
  Lane lane{};
  Ns time = 0;

  bool operator<(const Point& other) const {
    return std::tie(time, lane) < std::tie(other.time, other.lane);
  }
};

enum class FlowKind : std::uint8_t {
  Issue,     ///< from a framework op to its device work
  Launch,    ///< from a CANN call to its device work
  Backward,  ///< from a forward op to its backward op
  Mark,      ///< from a mark to its device task
};

/// An arrow between the starts of two events.
struct Flow {
  FlowKind kind = FlowKind::Issue;
  std::int64_t id = 0;
  Point from{};
  Point to{};
};

/// Lanes are named before or after their events, so all this is resolved at the end of the trace.
struct TraceLayout {
  std::map<std::int64_t, std::string> processLabels{};
  std::map<std::int64_t, std::string> processNames{};
  std::map<Lane, std::string> laneNames{};
  std::deque<Flow> flows{};

  // Parallel to the members of the profile.
  std::vector<Lane> kernels{};
  std::vector<Lane> commOps{};
  std::vector<Lane> commTasks{};
  std::vector<Lane> tasks{};
  std::vector<Lane> frequencies{};
  /// Of `commOps`, those that are ops only if they lie on a lane of ops.
  std::vector<Row> presumedOps{};

  /// True for the lanes of the process `Communication`, once `HCCL`, but for its planes. Absent
  /// while the process has no name.
  std::optional<bool> holdsOps(Lane lane) const;
};

/// These take the events as they were read, before sorting.

/// Fills devices, groups and planes, and gives each communication task its op.
void resolveLanes(const Request& request, const TraceLayout& layout, RankProfile& profile);
/// Fills the rows that flows give and the device spans of marks. Work that no CANN call launched
/// takes the step of the framework op that issued it.
void resolveFlows(const Request& request, const TraceLayout& layout, RankProfile& profile);

}  // namespace rankscope::input::events
