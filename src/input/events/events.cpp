#include "input/events/events.hpp"

#include <utility>

#include "input/events/arrange.hpp"
#include "input/events/borrowed_steps.hpp"
#include "input/events/hardware.hpp"
#include "input/events/memory.hpp"
#include "input/events/monitor_events.hpp"
#include "input/events/nsight.hpp"
#include "input/events/profiler_db.hpp"
#include "input/events/system_counters.hpp"
#include "input/events/text_files.hpp"

namespace rankscope::input {
namespace events {
namespace {

Parts withImplied(Parts parts) {
  constexpr std::pair<Part, Part> kImplied[] = {
      {Part::KernelCounters, Part::Kernels},    {Part::CommTasks, Part::CommOps},
      {Part::CommOpDetails, Part::CommOps},     {Part::CommOpsToMatch, Part::CommOps},
      {Part::CallStacks, Part::FrameworkCalls}, {Part::CallShapes, Part::FrameworkCalls},
  };
  for (const auto& [part, implied] : kImplied) {
    if (parts.has(part)) parts |= implied;
  }
  // `keepStep` tells the samples of a step by its window.
  constexpr Parts kSampled = Part::Frequencies | Part::SystemCounters | Part::Memory;
  if (parts.hasAny(Part::EventSteps | Part::CommOpsToMatch) && parts.hasAny(kSampled)) {
    parts |= Part::StepWindows;
  }
  return parts;
}

/// For the readers that have no cheaper way to match ops.
Parts withAllForMatching(Parts parts) {
  return parts.has(Part::CommOpsToMatch) ? parts | Part::CommTasks | Part::EventSteps : parts;
}

void readTimeline(const Request& request, RankProfile& profile) {
  const Request inFull = request.forParts(withAllForMatching(request.parts));
  const DumpFiles& files = request.dump.files;
  if (!files.records.empty()) return readMonitorEvents(inFull, profile);

  // MindSpore's database is msprof's own, without the steps and framework calls of its trace.
  const bool prefersText = request.dump.producer == Producer::MindSpore && !files.traces.empty();
  if (prefersText && (readTextFiles(inFull, profile) || files.profilerDb.empty())) return;
  keepParts(profile, {});
  const std::string& path = files.profilerDb;
  const auto readDatabase = [&] {
    const sqlite::Database& database = request.databases.at(path);
    if (request.dump.producer == Producer::Gpu) return readNsightDb(inFull, database, profile);
    readProfilerDb(request, database, profile);
  };
  if (!path.empty() && request.tryReading(path, readDatabase)) return;
  keepParts(profile, {});
  readTextFiles(inFull, profile);
}

}  // namespace
}  // namespace events

void readEvents(const Dump& dump, OpenDatabases& databases, Parts parts, bool force,
                RankProfile& profile, std::vector<Notice>& notices) {
  using namespace events;
  const Request request{dump, databases, withImplied(parts), force, notices};
  if (request.wants(Part::Hardware)) readHardware(request, profile);
  if (request.wants(Part::SystemCounters)) readSystemCounters(request, profile);
  if (request.wants(Part::Memory)) readMemory(request, profile);
  if (!request.wants(kTimelineParts)) return;

  readTimeline(request, profile);
  if (dump.producer == Producer::MindSpore && request.wantsSteps() && request.wants(kDeviceParts)) {
    borrowSteps(request, profile);
  }
  keepParts(profile, withAllForMatching(request.parts));
}

}  // namespace rankscope::input
