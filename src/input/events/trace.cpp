#include "input/events/trace.hpp"

#include <algorithm>

#include "input/events/arrange.hpp"
#include "input/events/linking.hpp"
#include "input/events/trace_collector.hpp"
#include "input/export_names.hpp"

namespace rankscope::input::events {
namespace {

/// With the parts through which those asked for are linked.
Parts withGoBetweens(const Request& request) {
  Parts parts = request.parts;
  if (request.wants(Part::Marks)) parts |= Part::Tasks;
  if (request.dump.producer == Producer::Gpu && request.wants(Part::FrameworkCalls)) {
    parts |= Part::CannCalls;
  }
  return parts;
}

/// The copies and notifications that an op launches look like any others, and no flow leads to
/// them.
void findCommunicationTasks(RankProfile& profile) {
  RowsById ops(profile.tasks.size());
  for (Row row = 0; row < nextRow(profile.commOps); ++row) {
    const std::int64_t connectionId = profile.commOps[row].connectionId;
    if (connectionId != kUnknown) ops[connectionId] = row;
  }
  for (Task& task : profile.tasks) {
    const Row op = ops.find(task.connectionId);
    if (op == kNoRow) continue;
    if (task.role == TaskRole::Other) task.role = TaskRole::Communication;
    if (task.frameworkCall == kNoRow) task.frameworkCall = profile.commOps[op].frameworkCall;
    task.step = profile.commOps[op].step;
  }
}

/// To the device events that have been read since the last call.
void giveStepToLatest(StepId step, RankProfile& profile) {
  forEachDeviceMember(profile, [&](auto& events) {
    for (auto event = events.rbegin(); event != events.rend() && event->step == kNoStep; ++event) {
      event->step = step;
    }
  });
}

/// What the text of every event has that `request` needs; nothing if it needs most.
std::span<const std::string_view> telltalesFor(const Request& request) {
  static constexpr std::string_view kOfSparseParts[] = {R"("M")", "ProfilerStep#", R"("MHz")",
                                                        R"("GC")"};
  if (request.wants(kTimelineParts.without(kSparseParts)) || request.dump.producer == Producer::Gpu)
    return {};
  return kOfSparseParts;
}

/// Absent if a slice cannot be read.
std::optional<TraceLayout> collect(const Request& request, RankProfile& profile) {
  const Request widened = request.forParts(withGoBetweens(request));
  TraceCollector collector(widened, profile);
  bool whole = true;
  const std::vector<std::string>& slices = request.dump.files.traces;
  const std::vector<StepId> iterations = iterationsOf(slices, "msprof", ".json");
  for (std::size_t i = 0; i < slices.size(); ++i) {
    whole &= request.tryReading(slices[i], [&] {
      forEachTraceEvent(slices[i], request.force, telltalesFor(widened),
                        [&](const TraceEvent& event) { collector.add(event); });
    });
    if (!iterations.empty() && request.wants(Part::EventSteps))
      giveStepToLatest(iterations[i], profile);
  }
  return whole ? std::optional(collector.finish()) : std::nullopt;
}

}  // namespace

bool readTrace(const Request& request, RankProfile& profile) {
  const std::vector<std::string>& slices = request.dump.files.traces;
  if (slices.empty()) return false;
  // The layout is large, and gone before sorting needs room.
  if (const std::optional<TraceLayout> layout = collect(request, profile)) {
    std::ranges::stable_sort(profile.stepWindows, {},
                             [](const StepWindow& window) { return window.span.start; });
    resolveLanes(request, *layout, profile);
    resolveFlows(request, *layout, profile);
  } else {
    keepParts(profile, {});
    return false;
  }
  findCommunicationTasks(profile);
  sortEvents(request, slices.front(), profile);
  describeOpsByTasks(profile);
  if (request.wants(Part::EventSteps)) assignSteps(profile);
  return true;
}

}  // namespace rankscope::input::events
