#include <fstream>
#include <nlohmann/json.hpp>

#include "rankscope/advisor.hpp"
#include "run/job_folder.hpp"

namespace rankscope {
namespace {

constexpr int kOk = 200;
constexpr int kBadRequest = 400;
constexpr int kNotFound = 404;
constexpr int kInternalError = 500;

JobStatus running(const JobFolder& job) {
  JobStatus status{JobState::Analyzing, kOk};
  if (int process = 0; std::ifstream(job.process()) >> process) status.process = process;
  return status;
}

JobStatus ended(const JobFolder& job, Language language) {
  using Json = nlohmann::json;
  const Json answer = Json::parse(std::ifstream(job.answer()), nullptr, /*allow_exceptions=*/false);
  if (!answer.contains("message")) {
    const Text error = tr("the job died before it finished; see {}, and start it again",
                          "任务未完成即已终止；请查看 {} 并重新启动", job.log());
    return {JobState::Failed, kNotFound, error.in(language)};
  }
  const Json& message = answer["message"];
  JobStatus status{.state = JobState::Success,
                   .code = kOk,
                   .error = message.value("err", ""),
                   .resultFiles = message.value("result_files", decltype(JobStatus::resultFiles)()),
                   .warnings = message.value("warnings", std::vector<std::string>())};
  if (answer.value("status", "") != "success") {
    const bool isUsage = answer.value("code", 0) == static_cast<int>(ExitStatus::WrongUsage);
    status.state = JobState::Failed;
    status.code = isUsage ? kBadRequest : kInternalError;
  }
  return status;
}

}  // namespace

std::string_view nameOf(JobState state) {
  if (state == JobState::Analyzing) return "analyzing";
  return state == JobState::Success ? "success" : "failed";
}

JobStatus jobStatus(std::string_view id, Language language) {
  if (const std::optional<JobFolder> job = JobFolder::find(id)) {
    return job->isRunning() ? running(*job) : ended(*job, language);
  }
  const Text error = tr("you have no job '{}'; give the id that --async printed",
                        "没有任务 '{}'；请指定 --async 输出的任务编号", id);
  return {JobState::Failed, kNotFound, error.in(language)};
}

JobStatus awaitJob(std::string_view id, Language language) {
  if (const std::optional<JobFolder> job = JobFolder::find(id)) job->waitForEnd();
  return jobStatus(id, language);
}

}  // namespace rankscope
