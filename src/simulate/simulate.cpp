#include "simulate/simulate.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "rankscope/error.hpp"
#include "simulate/expand/expand.hpp"
#include "simulate/timing.hpp"
#include "simulate/truth.hpp"
#include "simulate/write/write.hpp"
#include "support/output_file.hpp"
#include "support/thread_pool.hpp"

namespace rankscope::simulation {
namespace {

std::string newFolder(std::string path) {
  createFolder(path);
  return path;
}

/// Dumps of an earlier job would be taken for ranks of this one.
void requireEmpty(const std::string& folder) {
  std::error_code absent;
  if (std::filesystem::is_empty(folder, absent) || absent) return;
  throw Error(tr("the folder is not empty", "目录不为空"),
              tr("name a new one, or empty it", "请指定新目录，或将其清空"), folder);
}

RankProfile profileOf(const Job& job, const Timeline& timeline) {
  const int rank = timeline.rank;
  RankProfile profile;
  profile.info = {.rank = rank,
                  .format = job.scenario().format,
                  .level = job.scenario().level,
                  .hostUid = std::to_string(job.noise(Source::Process, hostOf(rank)).bits()),
                  .hostName = hostName(hostOf(rank)),
                  .devices = {deviceOf(rank)}};
  profile.metadata.other = metadataOf(job, rank);
  addSummaries(job, timeline, profile);
  if (!job.scenario().summariesOnly) {
    addEvents(job, timeline, profile);
    addCounters(job, profile);
  }
  return profile;
}

void writeDbLayout(const Job& job, const RankProfile& profile, const std::string& folder) {
  const int rank = profile.info.rank;
  writeAnalysisDb(profile, folder + "/analysis.db");
  if (job.scenario().summariesOnly) return;
  writeProfilerDb(profile, job.processId(rank),
                  fmt::format("{}/ascend_pytorch_profiler_{}.db", folder, rank));
}

void writeTextLayout(const Job& job, const RankProfile& profile, const std::string& folder) {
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

void writeDump(const Job& job, const RankProfile& profile, const std::string& parent) {
  const int rank = profile.info.rank;
  const std::string began =
      fmt::format("20251127123436{:03}", job.noise(Source::Start, rank).below(900));
  const std::string folder = fmt::format("{}/{}_{}_{}_ascend_pt", parent, profile.info.hostName,
                                         job.processId(rank), began);
  const auto writeLayout =
      job.scenario().format == DumpFormat::Db ? writeDbLayout : writeTextLayout;
  writeLayout(job, profile, newFolder(folder + "/ASCEND_PROFILER_OUTPUT"));
  writeFile(fmt::format("{}/profiler_info_{}.json", folder, rank), profilerInfoJson(job, rank));
  writeFile(folder + "/profiler_metadata.json", metadataJson(profile.metadata.other));
  if (!job.scenario().deviceInfo) return;
  const std::string device = newFolder(
      fmt::format("{}/PROF_000001_{}_SIMULATEDDEVICES/device_{}", folder, began, deviceOf(rank)));
  writeFile(fmt::format("{}/info.json.{}", device, deviceOf(rank)),
            deviceInfoJson(job.scenario(), profile.info));
}

}  // namespace

Truth simulate(const Scenario& scenario, const std::string& folder) {
  validate(scenario);
  requireEmpty(folder);
  const Job job(scenario);
  const std::vector<Fault> sized = sizedFaults(job);
  const Faults faults(job, sized);
  createFolder(folder);
  Timing timing = timeJob(job, faults);
  const std::set<int> absent(scenario.absentRanks.begin(), scenario.absentRanks.end());
  parallelFor(scenario.ranks(), [&](std::size_t index) {
    const auto rank = static_cast<int>(index);
    if (absent.contains(rank)) return;
    writeDump(job, profileOf(job, replay(job, faults, timing, rank)), folder);
  });
  timing.meetings.clear();  // The runs that price the faults need the memory.
  Truth truth = truthOf(job, sized, timing);
  writeFile(folder + "/truth.json", toJson(truth, scenario));
  return truth;
}

}  // namespace rankscope::simulation
