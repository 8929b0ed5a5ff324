// What every reader of events is given.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "input/dump.hpp"
#include "input/open_databases.hpp"
#include "input/try_reading.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::input::events {

/// The parts whose events have a launch.
inline constexpr Parts kDeviceParts = Part::Kernels | Part::CommOps | Part::Tasks;
/// The parts that are lists of events in time.
inline constexpr Parts kTimelineParts = kDeviceParts | Part::StepWindows | Part::KernelCounters |
                                        Part::CommTasks | Part::CannCalls | Part::FrameworkCalls |
                                        Part::CallStacks | Part::CallShapes | Part::Marks |
                                        Part::Frequencies | Part::GcPauses;

struct Request {
  const Dump& dump;
  OpenDatabases& databases;
  Parts parts;  ///< with all that they imply
  bool force;
  std::vector<Notice>& notices;

  bool wants(Parts any) const { return parts.hasAny(any); }
  bool wantsDevice(DeviceId device) const {
    return dump.onlyDevice == kNoDevice || device == kNoDevice || device == dump.onlyDevice;
  }
  bool wantsSteps() const { return wants(Part::EventSteps | Part::CommOpsToMatch); }
  /// Whether the launches are needed, if only to tell the steps.
  bool wantsLaunches() const {
    return wants(Part::CannCalls) || (wantsSteps() && wants(kDeviceParts));
  }
  Request forParts(Parts others) const { return {dump, databases, others, force, notices}; }

  /// Does nothing if the same was reported before.
  void report(Severity severity, const std::string& file, Text cause, Text remedy = {}) const {
    addIfNew({severity, dump.rank, file, std::move(cause), std::move(remedy)}, notices);
  }

  bool tryReading(const std::string& file, const std::function<void()>& read) const {
    return input::tryReading(file, dump, force, notices, read);
  }
};

}  // namespace rankscope::input::events
