// The root's interface to all processes: find the dumps, then run analyses on them.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/catalog.hpp"
#include "engine/scheduler.hpp"
#include "input/probe.hpp"
#include "model/result_sink.hpp"
#include "support/staged_files.hpp"

namespace rankscope::engine {

struct JobResult {
  std::vector<RankInfo> ranks;
  std::map<std::string, Finding, std::less<>> findings;
  std::vector<Text> summary;
  std::vector<std::pair<std::string, std::string>> agentMessage;
};

struct JobRequest {
  Settings settings;
  std::vector<std::string> analyses;
  ResultSink* sink = nullptr;  ///< null to keep all their tables in the findings instead
  std::function<void(std::size_t done, std::size_t total)> onProgress{};
  /// Called once the sink has finished, to publish its files and the workers' as one set.
  std::function<void(const JobResult&, const OthersFiles&)> publish =
      [](const JobResult&, const OthersFiles& others) { others.publish(); };
  /// Stand in for the `reduce` of the analyses of those names.
  std::map<std::string, std::shared_ptr<const Analysis>> given{};
  /// Called with the result so far, after each of `analyses` that could run.
  std::function<void(std::string_view analysis, const JobResult&)> onReduced{};
};

class Engine {
 public:
  Engine(Processes& processes, Worker& worker)
      : worker_(worker), scheduler_(processes, worker), remark_(processes.remark()) {}

  int processCount() const { return scheduler_.processCount(); }
  const Timings& timings() const { return scheduler_.timings(); }

  /// Each folder that some process sees at an input's path is walked once. Throws `Error` if there
  /// is nothing to analyse. Adds the notices of the chosen capture, and those of none.
  Captures findCaptures(const Settings& settings, std::vector<Notice>& notices);
  /// The chosen capture's dumps.
  Catalog discover(const Settings& settings, std::vector<Notice>& notices);
  /// Throws `UsageError` if it has no dumps, so that the target is not read in vain.
  void checkBaseline(const Settings& baseline);

  /// What each dump holds, told by a process that can see it.
  std::vector<input::Probe> probe(const Catalog& catalog, bool force, std::vector<Notice>& notices);

  /// Reads each rank once for all the analyses. Throws `Error` if none of them gave a result.
  JobResult run(const Catalog& catalog, const JobRequest& request, std::vector<Notice>& notices);

 private:
  friend class JobRun;

  Worker& worker_;
  Scheduler scheduler_;
  std::optional<Notice> remark_;  ///< until the first discovery has passed it on
  int jobCount_ = 0;
};

/// `names` and all that they come after, each once and after its own dependencies.
std::vector<std::string> withDependencies(const std::vector<std::string>& names);

}  // namespace rankscope::engine
