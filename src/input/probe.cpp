#include "input/probe.hpp"

#include <algorithm>

#include "input/identity.hpp"
#include "input/input_file.hpp"
#include "input/summaries/step_times.hpp"
#include "input/summaries/summaries.hpp"
#include "input/table_scan.hpp"
#include "model/job_size.hpp"

namespace rankscope::input {
namespace {

struct TableOfPart {
  std::string_view table;
  Part part;
};

constexpr TableOfPart kProfilerTables[] = {
    {"STEP_TIME", Part::StepWindows},
    {"COMPUTE_TASK_INFO", Part::Kernels},
    {"TASK_PMU_INFO", Part::KernelCounters},
    {"COMMUNICATION_OP", Part::CommOps},
    {"COMMUNICATION_TASK_INFO", Part::CommTasks},
    {"TASK", Part::Tasks},
    {"CANN_API", Part::CannCalls},
    {"PYTORCH_API", Part::FrameworkCalls},
    {"PYTORCH_CALLCHAINS", Part::CallStacks},
    {"MSTX_EVENTS", Part::Marks},
    {"AICORE_FREQ", Part::Frequencies},
    {"GC_RECORD", Part::GcPauses},
    {"NETDEV_STATS", Part::SystemCounters},
    {"ROCE", Part::SystemCounters},
    {"HBM", Part::SystemCounters},
    {"CPU_USAGE", Part::SystemCounters},
    {"OP_MEMORY", Part::Memory},
    {"MEMORY_RECORD", Part::Memory},
};

constexpr TableOfPart kAnalysisTables[] = {
    {"CommAnalyzerTime", Part::OpSummaries},
    {"CommAnalyzerMatrix", Part::Links},
};

Parts filledTables(const sqlite::Database& database, std::span<const TableOfPart> tables) {
  Parts parts;
  for (const auto& [table, part] : tables) {
    if (hasRows(database, table)) parts |= part;
  }
  return parts;
}

Parts recordedSummaries(OpenDump& source, const RankProfile& profile) {
  Parts parts = profile.filledParts();
  source.withAnalysisDb([&](const auto& db) { parts |= filledTables(db, kAnalysisTables); });
  const auto open = [&](std::string DumpFiles::*file, Part part) {
    if (parts.has(part) || !mayHaveTraffic(profile)) return;
    source.withFile(file, [&](const std::string& path) {
      const InputFile opened(path);
      parts |= part;
    });
  };
  open(&DumpFiles::communication, Part::OpSummaries);
  open(&DumpFiles::matrix, Part::Links);
  return parts;
}

void probeTextEvents(const Dump& dump, const RankProfile& profile, Probe& probe) {
  Parts& present = probe.info.present;
  const bool hasTrace = !dump.files.traces.empty();
  const bool hasTable = !dump.files.kernelDetails.empty();
  if (hasTrace || hasTable) present |= Part::Kernels;
  if (hasTable && profile.info.level != Level::Level0) present |= Part::KernelCounters;
  if (present.has(Part::OpSummaries) || ((hasTrace || hasTable) && mayCommunicate(profile))) {
    present |= Part::CommOps;
  }
  if (!hasTrace) return;
  present |= Part::Tasks;
  if (profile.info.level != Level::Level0) {
    present |= present.has(Part::CommOps) ? Part::CannCalls | Part::CommTasks : Part::CannCalls;
  }
  probe.perhaps = Part::Marks | Part::Frequencies;
  if (dump.producer == Producer::Msprof) return;
  present |= Part::FrameworkCalls;
  probe.perhaps |= Part::CallStacks | Part::CallShapes | Part::GcPauses;
  if (!profile.info.steps.empty()) present |= Part::StepWindows;
}

Parts recomputable(Parts events, const RankProfile& profile) {
  Parts parts;
  const bool isMonitor = profile.info.producer == Producer::MsMonitor;
  if (events.hasAny(Part::Kernels | Part::Tasks) || (isMonitor && events.has(Part::CommOps))) {
    parts |= Part::StepTimes;
  }
  if (!mayHaveTraffic(profile) || !events.has(Part::CommOps)) return parts;
  if (events.has(Part::CommTasks)) parts |= Part::OpSummaries | Part::Links;
  if (isMonitor) parts |= Part::OpSummaries;
  return parts;
}

}  // namespace

Probe probeRank(const Dump& dump, bool force, std::vector<Notice>& notices) {
  OpenDump source(dump, force, notices);
  RankProfile profile;
  readIdentity(source, profile);
  profile.stepTimes = readRecordedStepTimes(source);
  completeIdentity(profile);

  Probe probe{.info = profile.info, .jobSize = jobSizeKnownTo(profile)};
  probe.info.path = dump.path;
  Parts& present = probe.info.present;
  present = recordedSummaries(source, profile);
  source.withProfilerDb([&](const auto& db) { present |= filledTables(db, kProfilerTables); });
  if (present.has(Part::FrameworkCalls)) probe.perhaps |= Part::CallShapes;
  const DumpFiles& files = source.dump().files;
  if (files.profilerDb.empty() || dump.producer == Producer::MindSpore) {
    probeTextEvents(source.dump(), profile, probe);
  }
  if (!files.records.empty()) {
    // What msMonitor was asked to record shows only when all is read.
    present |= Part::Kernels | Part::Tasks | Part::CommOps;
    probe.perhaps |= Part::CannCalls | Part::Marks;
  }
  if (!files.operatorMemory.empty() || !files.memoryRecord.empty()) present |= Part::Memory;
  if (!files.deviceInfo.empty()) present |= Part::Hardware;
  present |= recomputable(present, profile);
  return probe;
}

}  // namespace rankscope::input
