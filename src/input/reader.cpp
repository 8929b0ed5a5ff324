#include "input/reader.hpp"

#include "input/identity.hpp"
#include "input/open_dump.hpp"
#include "input/summaries/step_times.hpp"
#include "input/summaries/summaries.hpp"
#include "input/table_scan.hpp"

namespace rankscope::input {
namespace {

/// Spares reading the summaries only to learn that there are some.
bool hasRecordedOps(OpenDump& source) {
  bool found = !source.dump().files.communication.empty();
  source.withAnalysisDb([&](const auto& db) { found = found || hasRows(db, "CommAnalyzerTime"); });
  return found;
}

Parts eventPartsOf(Parts asked, OpenDump& source, const RankProfile& profile) {
  Parts parts = asked.without(kSummaryParts | Part::CommOpsIfNoSummaries | Part::WholeCapture);
  if (asked.has(Part::CommOpsIfNoSummaries) && profile.opSummaries.empty() &&
      (asked.has(Part::OpSummaries) || !hasRecordedOps(source))) {
    parts |= Part::CommOps | Part::EventSteps;
  }
  return parts;
}

}  // namespace

RankProfile readRank(const Dump& dump, const ReadOptions& options, std::vector<Notice>& notices) {
  OpenDump source(dump, options.force, notices);
  RankProfile profile;
  readIdentity(source, profile);
  // Read whatever is asked for, as they are the quickest way to a dump's steps.
  profile.stepTimes = readRecordedStepTimes(source);
  completeIdentity(profile);
  readSummaries(source, options.parts, profile);

  Parts eventParts = eventPartsOf(options.parts, source, profile);
  const bool onlyTraceHasSteps =
      profile.stepTimes.empty() && !source.dump().files.traces.empty() &&
      (profile.info.database.empty() || dump.producer == Producer::MindSpore);
  if (onlyTraceHasSteps) eventParts |= Part::StepWindows;
  source.readEvents(eventParts, profile);
  completeIdentity(profile);

  if (!options.parts.has(Part::StepTimes)) profile.stepTimes.clear();
  profile.info.present = profile.filledParts();
  return profile;
}

}  // namespace rankscope::input
