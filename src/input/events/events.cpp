#include "input/events/events.hpp"

#include <algorithm>
#include <utility>

#include "input/events/arrange.hpp"
#include "input/events/hardware.hpp"
#include "input/events/linking.hpp"
#include "input/events/nsight.hpp"
#include "input/events/profiler_db.hpp"
#include "input/events/text_files.hpp"

namespace rankscope::input {
namespace events {
namespace {

Parts withImplied(Parts parts) {
  constexpr std::pair<Part, Part> kImplied[] = {
      {Part::KernelCounters, Part::Kernels},
      {Part::CommTasks, Part::CommOps},
      {Part::CommOpDetails, Part::CommOps},
      {Part::CallStacks, Part::FrameworkCalls},
  };
  for (const auto& [part, implied] : kImplied) {
    if (parts.has(part)) parts |= implied;
  }
  return parts;
}

/// The parts that an earlier call left in `profile`.
Parts partsReadBefore(RankProfile& profile) {
  Parts parts = profile.filledParts();
  const auto noteSteps = [&](const auto& events) {
    const auto hasStep = [](const auto& event) { return event.step != kNoStep; };
    if (std::ranges::any_of(events, hasStep)) parts |= Part::EventSteps;
  };
  forEachDeviceMember(profile, noteSteps);
  forEachHostMember(profile, noteSteps);
  const auto hasCount = [](const CommOp& op) { return op.count != kUnknown; };
  if (std::ranges::any_of(profile.commOps, hasCount)) parts |= Part::CommOpDetails;
  return parts;
}

void readTimeline(const Request& request, RankProfile& profile) {
  const std::string& path = request.dump.files.profilerDb;
  const auto readDatabase = [&] {
    const auto read = request.dump.producer == Producer::Gpu ? readNsightDb : readProfilerDb;
    read(request, openDumpDatabase(path), profile);
  };
  if (!path.empty() && request.tryReading(path, FileKind::Database, readDatabase)) return;
  keepParts(profile, {});
  readTextFiles(request, profile);
}

}  // namespace
}  // namespace events

void readEvents(const Dump& dump, Parts parts, bool force, RankProfile& profile,
                std::vector<Notice>& notices) {
  using namespace events;
  const Request request{dump, withImplied(parts), force, notices};
  if (request.wants(Part::Hardware)) readHardware(request, profile);
  if (!request.wants(kTimelineParts)) return;

  const Parts kept = request.parts | partsReadBefore(profile);
  keepParts(profile, {});
  readTimeline(request.forParts(kept), profile);
  // `keepStep` tells the frequencies of a step by its window.
  keepParts(profile,
            kept.has(Part::EventSteps | Part::Frequencies) ? kept | Part::StepWindows : kept);
}

}  // namespace rankscope::input
