// The files of a dump.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "rankscope/profile.hpp"
#include "simulate/expand/expand.hpp"
#include "simulate/job.hpp"

namespace rankscope::simulation {

/// All that the scenario's producer leaves of one rank, in `parent`.
void writeDump(const Job& job, Recording recording, const std::string& parent);

/// `profiler_info_<rank>.json`.
std::string profilerInfoJson(const Job& job, int rank);
/// The keys of `profiler_metadata.json`, each with its value as JSON.
Metadata::Entries metadataOf(const Job& job, int rank);
std::string metadataJson(const Metadata::Entries& entries);
/// `device_<n>/info.json.<n>`.
std::string deviceInfoJson(const Scenario& scenario, const RankInfo& rank);

void writeAnalysisDb(const RankProfile& profile, const std::string& path);
void writeCommunicationAnalyzerDb(const Recording& recording, const std::string& path);
void writeProfilerDb(const Job& job, const Recording& recording, const std::string& path);

void writeMonitorDb(const RankProfile& profile, ThreadId process, const std::string& path);
/// JSON lines, in as many files as they need.
void writeMonitorLines(const RankProfile& profile, ThreadId process,
                       const std::function<std::string(int)>& pathOfPart);

void writeStepTraceCsv(const RankProfile& profile, const std::string& path);
void writeCommunicationJson(const RankProfile& profile, const std::string& path);
void writeMatrixJson(const RankProfile& profile, const std::string& path);
void writeKernelCsv(const RankProfile& profile, const std::string& path);
void writeTrace(const RankProfile& profile, ThreadId process, const std::string& path);

/// What the profiler writes for an id that does not apply.
inline constexpr std::int64_t kNoId = 4'294'967'295;

/// Empty in a capture without step marks.
inline std::string stepText(StepId step) {
  return step == kNoStep ? "" : std::to_string(step);
}

/// Such a kernel is communication to msprof, and no compute task.
inline bool schedulesCommunication(const Kernel& kernel) {
  return kernel.name.view().ends_with("AicpuKernel");
}

/// The key under which the summaries file an op.
constexpr std::string_view sectionOf(OpKind kind) {
  return isPointToPoint(kind) ? "p2p" : "collective";
}

}  // namespace rankscope::simulation
