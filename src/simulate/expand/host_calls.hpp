// The host's side of a profile: PyTorch and CANN calls, and MSTX events.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "rankscope/profile.hpp"
#include "simulate/timeline.hpp"

namespace rankscope::simulation {

/// The names under which one kind of kernel or op is issued.
struct CallNames {
  Symbol op;
  Symbol api;
  Symbol enqueue;
  Symbol dequeue;
  Symbol prepare;  ///< the CANN call before the launch
  Symbol stack;
};

class HostCalls {
 public:
  HostCalls(const Job& job, int rank, RankProfile& profile);

  CallNames namesFor(std::string_view op, std::string_view api, std::string_view prepare);

  /// Adds the calls that issue `event`, and links it to them. Returns the row of the outer op.
  Row issue(const Executed& executed, const CallNames& names, DeviceEvent& event);
  /// A further launch within those calls, of what runs beside their event.
  void launchBeside(const Executed& executed, DeviceEvent& event);
  /// The same for a memory copy, which has no kernel to launch.
  void issueCopy(const Executed& executed, std::string_view api, DeviceEvent& event);
  /// An MSTX range around the calls of `executed`.
  void surround(const Executed& executed, std::string_view message, std::string_view domain,
                std::optional<Interval> deviceSpan);

  void add(const Executed& executed, const Synchronize& synchronize);
  void add(const Executed& executed, const LoadData&);
  void add(const Executed& executed, const HostBarrier&);
  void add(const Executed& executed, const Scope& scope);
  void addStep(StepId id, const StepRun& step);

 private:
  Row frameworkCalls(const Executed& executed, const CallNames& names, DeviceEvent& issued);
  void add(const Stalled& stall);
  ThreadId threadOf(const Place& place) const;
  HostEvent event(Interval span, ThreadId thread, Symbol name) const;
  Row frameworkCall(const HostEvent& event, FrameworkCallKind kind = FrameworkCallKind::Op);
  Row cannCall(const HostEvent& event, CannLayer layer);
  Mark& mark(const HostEvent& event, MarkKind kind, std::string_view domain,
             std::optional<Interval> deviceSpan);

  const Job& job_;
  RankProfile& profile_;
  ThreadId process_;
  StepId step_ = kNoStep;
  Symbol launch_;
  Symbol runtimeLaunch_;
  std::vector<const Executed*> openScopes_;
};

}  // namespace rankscope::simulation
