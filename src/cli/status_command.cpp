#include "job_reporting.hpp"

namespace rankscope::cli {
namespace {

int runStatus(const Invocation& invocation) {
  const Options& options = invocation.options;
  const std::string id = options.text("id");
  const JobStatus status = (options.flag("wait") ? awaitJob : jobStatus)(id, invocation.language);
  return reportStatus(id, status, consoleOf(invocation));
}

const CommandRegistration registration({
    .name = "status",
    .summary = "Say how a job that was started with --async stands",
    .options = {{"wait", OptionType::Flag, "Answer once the job has ended"},
                {"agent", OptionType::Flag, "Print one line of JSON"}},
    .argument = OptionSpec{.name = "id", .help = "What --async printed", .required = true},
    .examples = "The answer is analyzing, success or failed. The exit status is 1 if it failed.\n\n"
                "Example:\n"
                "  id=$(rankscope advisor all -d DUMPS --async)\n"
                "  rankscope status --wait \"$id\"",
    .run = runStatus,
});

}  // namespace
}  // namespace rankscope::cli
