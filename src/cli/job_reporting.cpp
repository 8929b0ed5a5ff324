#include "job_reporting.hpp"

#include "output/terminal.hpp"
#include "report/json.hpp"

namespace rankscope::cli {
namespace {

void printJson(const std::string& id, const JobStatus& status) {
  report::Json json{{"id", id}, {"status", nameOf(status.state)}, {"status_code", status.code}};
  if (status.process) json["pid"] = *status.process;
  if (status.state == JobState::Success) json["result_files"] = status.resultFiles;
  if (status.state == JobState::Failed) json["error_msg"] = status.error;
  if (!status.warnings.empty()) json["warnings"] = status.warnings;
  fmt::print("{}\n", report::jsonText(json));
}

void printLines(const JobStatus& status) {
  for (const std::string& warning : status.warnings) output::printLine(stderr, warning);
  output::printLine(stdout, fmt::format("{} {}", nameOf(status.state), status.code));
  if (status.process) output::printLine(stdout, fmt::format("pid: {}", *status.process));
  for (const auto& [kind, path] : status.resultFiles) {
    output::printLine(stdout, fmt::format("{}: {}", kind, path));
  }
  if (status.state == JobState::Failed) output::printLine(stdout, "error: " + status.error);
}

}  // namespace

int reportStart(const std::string& id, const Console& console) {
  if (console.isAgent) {
    printJson(id, {.state = JobState::Analyzing, .code = 200});
  } else {
    output::printLine(stdout, id);
  }
  return 0;
}

int reportStatus(const std::string& id, const JobStatus& status, const Console& console) {
  if (console.isAgent) {
    printJson(id, status);
  } else {
    printLines(status);
  }
  return static_cast<int>(status.state == JobState::Failed ? ExitStatus::NoResult
                                                           : ExitStatus::Done);
}

}  // namespace rankscope::cli
