// Running the advisor, or a comparison, from a program: at once, or as a background job.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "rankscope/run.hpp"

namespace rankscope {

/// `rankscope advisor all|computation|schedule`, and `rankscope compare`.
enum class AdvisorTask : std::uint8_t { All, Computation, Schedule, Compare };

struct AdvisorRequest {
  AdvisorTask task = AdvisorTask::All;
  /// An empty `output` is the current folder. `options` are the command's long options, such as
  /// `benchmark_profiling_path`. Its `language` is not used.
  Settings settings{};
  /// If absent, the advisor's findings are in Chinese and all else is in English.
  std::optional<Language> language{};
  bool writesReports = true;  ///< the HTML page, the workbook and the tuning file
  decltype(Request::onProgress) onProgress{};

  Language findingsLanguage() const {
    return language.value_or(task == AdvisorTask::Compare ? Language::English : Language::Chinese);
  }
};

/// On the root. The findings come back as `Outcome::summary` and as JSON in `agentMessage`.
Outcome advise(Session& session, const AdvisorRequest& request);

enum class JobState : std::uint8_t { Analyzing, Success, Failed };
/// `analyzing`, `success` or `failed`.
std::string_view nameOf(JobState state);

struct JobStatus {
  JobState state = JobState::Failed;
  /// 200, or for a failure 400 (the request is wrong), 404 (the job is unknown, or died) or 500.
  int code = 404;
  std::string error{};                               ///< why it failed
  std::map<std::string, std::string> resultFiles{};  ///< `html`, `xlsx` and `tuning`: absolute
  std::vector<std::string> warnings{};
  std::optional<int> process{};  ///< while it runs: its id on the host that started it
};

/// Starts `request` in a process of its own at the lowest priority, which outlives the caller, and
/// returns the job's id. `program` is the `rankscope` to run: by default the one that came with
/// this library. Throws `Error`.
std::string startJob(const AdvisorRequest& request, std::string program = {});

/// Only the user who started a job can see it. `language` is that of errors made by this call.
JobStatus jobStatus(std::string_view id, Language language = Language::English);
/// The same, once the job has ended.
JobStatus awaitJob(std::string_view id, Language language = Language::English);

}  // namespace rankscope
