// Which files each producer leaves, and where.
#include <fmt/core.h>

#include "simulate/write/write.hpp"
#include "support/output_file.hpp"

namespace rankscope::simulation {
namespace {

std::string newFolder(std::string path) {
  createFolder(path);
  return path;
}

/// When the rank's capture began, to the millisecond.
std::string stampOf(const Job& job, int rank, int secondsLater = 0) {
  const int seconds = 12 * 3600 + 34 * 60 + 36 + secondsLater;
  return fmt::format("20251127{:02}{:02}{:02}{:03}", seconds / 3600, seconds / 60 % 60,
                     seconds % 60, job.noise(Source::Start, rank).below(900));
}

/// What a dump's folder begins with. vLLM-Ascend counts `rank` within a replica.
std::string workerOf(const Job& job, const RankInfo& info) {
  if (job.scenario().naming != Naming::Workers) return info.hostName;
  const Layout& layout = job.layout();
  const int stage = layout.stageOf(info.rank);
  const int shard = layout.shardOf(info.rank);
  const int replica = layout.replicaOf(info.rank);
  const int tensor = job.scenario().tensor;
  return fmt::format("dp{}_pp{}_tp{}_dcp0_ep{}_rank{}", replica, stage, shard,
                     replica * tensor + shard, stage * tensor + shard);
}

void writeDatabases(const Job& job, const Recording& recording, const std::string& folder) {
  const bool isMindSpore = job.scenario().producer == Producer::MindSpore;
  if (!isMindSpore) {
    writeAnalysisDb(recording.profile, folder + "/analysis.db");
  } else if (!recording.profile.opSummaries.empty()) {
    writeCommunicationAnalyzerDb(recording, folder + "/communication_analyzer.db");
  }
  if (job.scenario().summariesOnly) return;
  writeProfilerDb(job, recording,
                  fmt::format("{}/ascend_{}_profiler_{}.db", folder,
                              isMindSpore ? "mindspore" : "pytorch", recording.profile.info.rank));
}

void writeTextFiles(const Job& job, const RankProfile& profile, const std::string& folder) {
  writeStepTraceCsv(profile, folder + "/step_trace_time.csv");
  if (!profile.opSummaries.empty()) {
    writeCommunicationJson(profile, folder + "/communication.json");
    writeMatrixJson(profile, folder + "/communication_matrix.json");
  }
  if (job.scenario().summariesOnly) return;
  writeKernelCsv(profile, folder + "/kernel_details.csv");
  if (job.scenario().trace)
    writeTrace(profile, job.processId(profile.info.rank), folder + "/trace_view.json");
}

void writeFrameworkDump(const Job& job, const Recording& recording, const std::string& parent) {
  const Scenario& scenario = job.scenario();
  const RankProfile& profile = recording.profile;
  const int rank = profile.info.rank;
  const bool isMindSpore = scenario.producer == Producer::MindSpore;
  const std::string began = stampOf(job, rank);
  const std::string folder =
      fmt::format("{}/{}_{}_{}_ascend_{}", parent, workerOf(job, profile.info), job.processId(rank),
                  began, isMindSpore ? "ms" : "pt");
  const std::string parsed = newFolder(folder + "/ASCEND_PROFILER_OUTPUT");
  if (scenario.format == DumpFormat::Db) writeDatabases(job, recording, parsed);
  if (scenario.format == DumpFormat::Text || isMindSpore) writeTextFiles(job, profile, parsed);
  writeFile(fmt::format("{}/profiler_info_{}.json", folder, rank), profilerInfoJson(job, rank));
  writeFile(folder + "/profiler_metadata.json", metadataJson(profile.metadata.other));
  if (!scenario.deviceInfo) return;
  const std::string device = newFolder(
      fmt::format("{}/PROF_000001_{}_SIMULATEDDEVICES/device_{}", folder, began, deviceOf(rank)));
  writeFile(fmt::format("{}/info.json.{}", device, deviceOf(rank)),
            deviceInfoJson(scenario, profile.info));
}

void writeMonitorDump(const Job& job, const RankProfile& profile, const std::string& parent) {
  const int rank = profile.info.rank;
  const ThreadId process = job.processId(rank);
  const auto stemOf = [&](int part) {
    return fmt::format("{}/msmonitor_{}_{}_{}", parent, process, stampOf(job, rank, part), rank);
  };
  if (job.scenario().format == DumpFormat::Db)
    return writeMonitorDb(profile, process, stemOf(0) + ".db");
  writeMonitorLines(profile, process, [&](int part) { return stemOf(part) + ".jsonl"; });
}

}  // namespace

void writeDump(const Job& job, Recording recording, const std::string& parent) {
  recording.profile.metadata.other = metadataOf(job, recording.profile.info.rank);
  if (job.scenario().producer == Producer::MsMonitor)
    return writeMonitorDump(job, recording.profile, parent);
  writeFrameworkDump(job, recording, parent);
}

}  // namespace rankscope::simulation
