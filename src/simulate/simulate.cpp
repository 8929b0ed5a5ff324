#include "simulate/simulate.hpp"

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

/// Dumps of an earlier job would be taken for ranks of this one.
void requireEmpty(const std::string& folder) {
  std::error_code absent;
  if (std::filesystem::is_empty(folder, absent) || absent) return;
  throw Error(tr("the folder is not empty", "目录不为空"),
              tr("name a new one, or empty it", "请指定新目录，或将其清空"), folder);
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
    writeDump(job, recordingOf(job, faults, replay(job, faults, timing, rank)), folder);
  });
  timing.meetings.clear();  // The runs that price the faults need the memory.
  Truth truth = truthOf(job, sized, timing);
  writeFile(folder + "/truth.json", toJson(truth, job.scenario()));
  return truth;
}

}  // namespace rankscope::simulation
