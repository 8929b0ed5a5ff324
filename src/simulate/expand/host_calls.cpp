#include "simulate/expand/host_calls.hpp"

#include <fmt/core.h>

#include "simulate/expand/expand.hpp"

namespace rankscope::simulation {
namespace {

/// The stretch of `span` between two percentages of it.
Interval part(Interval span, int from, int to) {
  return {span.start + span.length() * from / 100, span.start + span.length() * to / 100};
}

std::string stackOf(std::string_view op) {
  return fmt::format(
      "megatron/core/transformer/transformer_layer.py({}): forward\n"
      "megatron/core/pipeline_parallel/schedules.py(273): forward_step\n"
      "megatron/training/training.py(751): train_step\n"
      "pretrain_gpt.py(264): <module>",
      200 + op.size());
}

}  // namespace

HostCalls::HostCalls(const Job& job, int rank, RankProfile& profile)
    : job_(job),
      profile_(profile),
      process_(job.processId(rank)),
      launch_(profile.strings.intern("launch")),
      runtimeLaunch_(profile.strings.intern("KernelLaunchWithHandle")) {}

CallNames HostCalls::namesFor(std::string_view op, std::string_view api, std::string_view prepare) {
  StringPool& strings = profile_.strings;
  return {strings.intern(op),
          strings.intern(api),
          strings.intern(fmt::format("Enqueue@{}", api)),
          strings.intern(fmt::format("Dequeue@{}", api)),
          strings.intern(prepare),
          job_.scenario().callStacks ? strings.intern(stackOf(op)) : Symbol()};
}

Row HostCalls::frameworkCalls(const Executed& executed, const CallNames& names,
                              DeviceEvent& issued) {
  const ThreadId caller = threadOf(executed.place);
  const ThreadId launcher = process_ + kLaunchThread;
  const Row outer = frameworkCall(event(executed.call, caller, names.op));
  profile_.frameworkCalls.back().stack = names.stack;
  issued.frameworkCall = frameworkCall(event(part(executed.call, 25, 95), caller, names.api));
  profile_.frameworkCalls.back().stack = names.stack;
  const Row enqueue = frameworkCall(event(part(executed.call, 75, 90), caller, names.enqueue),
                                    FrameworkCallKind::Queue);
  frameworkCall(event({executed.compiling.start, executed.dequeue.end}, launcher, names.dequeue),
                FrameworkCallKind::Queue);
  profile_.frameworkCalls.back().forward = enqueue;
  return outer;
}

Row HostCalls::issue(const Executed& executed, const CallNames& names, DeviceEvent& issued) {
  const ThreadId launcher = process_ + kLaunchThread;
  cannCall(event(part(executed.call, 30, 65), threadOf(executed.place), names.prepare),
           CannLayer::Acl);
  const Interval launching = part(executed.dequeue, 5, 95);
  if (executed.compiling.length() == 0) {
    cannCall(event(launching, launcher, names.api), CannLayer::Acl);
  } else {
    const Symbol compile = profile_.strings.intern(callOf(StallKind::Compile, job_.scenario()));
    cannCall(event({executed.compiling.start + 1, launching.end}, launcher, compile),
             CannLayer::Acl);
  }
  issued.launch =
      cannCall(event(part(executed.dequeue, 35, 90), launcher, launch_), CannLayer::Node);
  issued.connectionId = profile_.cannCalls.back().connectionId;
  if (job_.scenario().level == Level::Level2) {
    cannCall(event(part(executed.dequeue, 45, 85), launcher, runtimeLaunch_), CannLayer::Runtime);
  }
  return frameworkCalls(executed, names, issued);
}

void HostCalls::launchBeside(const Executed& executed, DeviceEvent& issued) {
  issued.launch = cannCall(event(part(executed.dequeue, 10, 30), process_ + kLaunchThread, launch_),
                           CannLayer::Node);
  issued.connectionId = profile_.cannCalls.back().connectionId;
}

void HostCalls::issueCopy(const Executed& executed, std::string_view api, DeviceEvent& issued) {
  const CallNames names = namesFor("aten::copy_", api, "aclrtMemcpyAsync");
  issued.launch =
      cannCall(event(part(executed.dequeue, 5, 95), process_ + kLaunchThread, names.prepare),
               CannLayer::Acl);
  issued.connectionId = profile_.cannCalls.back().connectionId;
  frameworkCalls(executed, names, issued);
}

void HostCalls::surround(const Executed& executed, std::string_view message,
                         std::string_view domain, std::optional<Interval> deviceSpan) {
  constexpr Ns kMargin = 500;
  const Interval span{executed.call.start - kMargin, executed.call.end + kMargin};
  mark(event(span, threadOf(executed.place), profile_.strings.intern(message)), MarkKind::Range,
       domain, deviceSpan);
}

void HostCalls::add(const Executed& executed, const Synchronize& synchronize) {
  const Interval inner{executed.call.start + 1'000, executed.call.end - 1'000};
  frameworkCall(event(executed.call, process_, profile_.strings.intern(synchronize.op)));
  if (job_.scenario().callStacks)
    profile_.frameworkCalls.back().stack = profile_.strings.intern(stackOf(synchronize.op));
  cannCall(event(inner, process_, profile_.strings.intern(synchronize.api)), CannLayer::Acl);
}

void HostCalls::add(const Executed& executed, const LoadData&) {
  if (!job_.layout().readsData(executed.place.rank)) return;
  frameworkCall(event(
      executed.call, process_,
      profile_.strings.intern("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__")));
}

void HostCalls::add(const Executed& executed, const HostBarrier&) {
  if (job_.scenario().barrier == Barrier::Gloo)
    frameworkCall(event(executed.call, process_, profile_.strings.intern("gloo:barrier")));
}

void HostCalls::add(const Stalled& stall) {
  const ThreadId thread = threadOf(stall.place);
  const auto op = [&](Interval span, std::string_view name) {
    frameworkCall(event(span, thread, profile_.strings.intern(name)));
  };
  const auto api = [&](Interval span, std::string_view name) {
    cannCall(event({span.start + 1, span.end - 1}, thread, profile_.strings.intern(name)),
             CannLayer::Acl);
  };
  const std::string_view call = callOf(stall.kind, job_.scenario());
  if (stall.kind == StallKind::Checkpoint) {
    // Tensor by tensor. Writing each to its file is Python code, which leaves no event.
    api(stall.draining, "aclrtSynchronizeStreamWithTimeout");
    for (int from = 0; from < 100; from += 10) {
      op(part(stall.span, from, from + 8), "aten::copy_");
      api(part(stall.span, from, from + 8), call);
    }
    return;
  }
  op({stall.draining.start, stall.span.end}, "aten::empty");
  const int freeing = stall.kind == StallKind::Allocator ? 75 : 0;
  if (freeing > 0) api(stall.draining, "aclrtSynchronizeDeviceWithTimeout");
  for (int from = 0; from < freeing; from += 15) api(part(stall.span, from, from + 15), call);
  api(part(stall.span, freeing, 100), callOf(StallKind::PoolGrowth, job_.scenario()));
}

void HostCalls::add(const Executed& executed, const Scope& scope) {
  StringPool& strings = profile_.strings;
  if (scope.style == ScopeStyle::MarkPair) {
    const Ns instant = part(executed.call, 50, 50).start;
    const Symbol name =
        strings.intern(fmt::format("{}_{}", scope.label, scope.opens ? "start" : "stop"));
    const Row call = frameworkCall(event(executed.call, process_, strings.intern("mstx_mark_op")));
    mark(event({instant, instant}, process_, name), MarkKind::Instant, "default", executed.device)
        .frameworkCall = call;
    return;
  }
  if (scope.opens) {
    openScopes_.push_back(&executed);
    return;
  }
  const Executed& opened = *openScopes_.back();
  openScopes_.pop_back();
  const HostEvent range = event({opened.call.start, executed.call.end}, threadOf(executed.place),
                                strings.intern(scope.label));
  if (scope.style == ScopeStyle::RecordFunction) {
    frameworkCall(range);
  } else if (scope.style == ScopeStyle::Module) {
    mark(range, MarkKind::Range, "Module", std::nullopt);
  } else {
    mark(range, MarkKind::Range, "default", Interval{opened.device.start, executed.device.end});
  }
}

void HostCalls::addStep(StepId id, const StepRun& step) {
  step_ = id;
  if (id != kNoStep) {
    profile_.stepWindows.push_back({id, step.span});
    frameworkCall(
        event(step.span, process_, profile_.strings.intern(fmt::format("ProfilerStep#{}", id))));
  }
  for (const Stalled& stall : step.stalls) add(stall);
  for (const Interval pause : step.gcPauses) {
    profile_.gcPauses.push_back(event(pause, process_, profile_.strings.intern("GC")));
  }
}

ThreadId HostCalls::threadOf(const Place& place) const {
  return process_ + (job_.instructionAt(place).backward ? kAutogradThread : kPythonThread);
}

HostEvent HostCalls::event(Interval span, ThreadId thread, Symbol name) const {
  return {span, step_, thread, name};
}

Row HostCalls::frameworkCall(const HostEvent& event, FrameworkCallKind kind) {
  profile_.frameworkCalls.push_back({event, kind});
  return static_cast<Row>(profile_.frameworkCalls.size() - 1);
}

Row HostCalls::cannCall(const HostEvent& event, CannLayer layer) {
  const auto row = static_cast<Row>(profile_.cannCalls.size());
  profile_.cannCalls.push_back({event, layer, row});
  return row;
}

Mark& HostCalls::mark(const HostEvent& event, MarkKind kind, std::string_view domain,
                      std::optional<Interval> deviceSpan) {
  constexpr std::int64_t kFirstConnectionId = 4'000'000'000;
  const std::int64_t connectionId =
      deviceSpan ? kFirstConnectionId + std::ssize(profile_.marks) : kUnknown;
  profile_.marks.push_back(
      {event, kind, profile_.strings.intern(domain), deviceSpan, kNoRow, connectionId});
  return profile_.marks.back();
}

}  // namespace rankscope::simulation
