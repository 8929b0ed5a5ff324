// `advisor` and `compare`, which differ only in what they run.
#include <algorithm>
#include <filesystem>

#include "advisor/advice.hpp"
#include "advisor/compare/comparison.hpp"
#include "advisor/compare/detail/choices.hpp"
#include "common_options.hpp"
#include "engine/engine.hpp"
#include "job_reporting.hpp"
#include "rankscope/advisor.hpp"
#include "reporting.hpp"

namespace rankscope::cli {
namespace {

using OptionSpecs = std::vector<OptionSpec>;

OptionSpecs operator+(OptionSpecs left, const OptionSpecs& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

/// Those that are passed on to the analyses.
OptionSpecs analysisOptions(AdvisorTask task) {
  return advisor::benchmarkOptions() + (task == AdvisorTask::Compare
                                            ? advisor::selectionOptions() + advisor::detailOptions()
                                            : advisor::checkOptions());
}

OptionSpecs optionsOf(AdvisorTask task) {
  return withCommonOptions(
      analysisOptions(task) +
      OptionSpecs{
          {.name = "profiling_type",
           .help = "The profiler that you expect; the dumps' own layout decides",
           .shortNames = "pt",
           .choices = {"pytorch", "mindspore", "mslite", "msprof"}},
          {"async", OptionType::Flag, "Run in the background, and print an id for `status`"},
          {"reports", OptionType::Flag, "With --agent, write the HTML page and the workbook too"},
          {"debug", OptionType::Flag, "Name the files that each rank was read from"}});
}

AdvisorRequest requestOf(AdvisorTask task, const Invocation& invocation) {
  const Options& options = invocation.options;
  AdvisorRequest request{task, commonSettings(invocation, analysisOptions(task))};
  if (options.has("language")) request.language = invocation.language;
  request.writesReports =
      !options.flag("agent") || options.flag("reports") || options.flag("async");
  return request;
}

void checkProfilingType(const std::string& type, Outcome& outcome) {
  const Producer expected = type == "pytorch"     ? Producer::PyTorch
                            : type == "mindspore" ? Producer::MindSpore
                                                  : Producer::Msprof;
  if (outcome.ranks.empty() ||
      std::ranges::count(outcome.ranks, expected, &RankInfo::producer) > 0) {
    return;
  }
  outcome.notices.push_back(
      {.cause =
           tr("-pt says {}, but the dumps are of {} and were read as such",
              "-pt 为 {}，但数据来自 {}，已按后者读取", type, nameOf(outcome.ranks[0].producer)),
       .remedy = tr("leave out -pt", "可去掉 -pt")});
}

void noteSources(Outcome& outcome) {
  for (const RankInfo& rank : outcome.ranks) {
    outcome.notices.push_back({.severity = Severity::Note,
                               .rank = rank.rank,
                               .file = rank.database.empty() ? rank.path : rank.database,
                               .cause = tr("read as {} {}", "按 {} {} 读取", nameOf(rank.producer),
                                           nameOf(rank.format))});
  }
}

int startInBackground(const AdvisorRequest& request, Session& session, const Console& console) {
  // The job would miss the dumps that only other nodes can see.
  if (session.engine().processCount() > 1) {
    throw UsageError(
        tr("a background job runs in one process", "后台任务仅在单个进程中运行"),
        tr("leave out either --async or the launcher", "请去掉 --async，或不使用 MPI 启动器"));
  }
  return reportStart(startJob(request, std::filesystem::read_symlink("/proc/self/exe")), console);
}

int run(AdvisorTask task, const Invocation& invocation) {
  const Options& options = invocation.options;
  AdvisorRequest request = requestOf(task, invocation);
  Console console = consoleOf(invocation);
  console.summaryLanguage = request.findingsLanguage();
  if (options.flag("async")) return startInBackground(request, invocation.session, console);
  return runAndReport(console, [&](const ProgressCallback& onProgress) {
    request.onProgress = onProgress;
    Outcome outcome = advise(invocation.session, request);
    if (options.has("profiling_type")) checkProfilingType(options.text("profiling_type"), outcome);
    if (options.flag("debug")) noteSources(outcome);
    return outcome;
  });
}

int runAdvisor(const Invocation& invocation) {
  const std::string scope = invocation.options.text("scope");
  if (scope == "all") return run(AdvisorTask::All, invocation);
  return run(scope == "computation" ? AdvisorTask::Computation : AdvisorTask::Schedule, invocation);
}

const CommandRegistration advisorCommand({
    .name = "advisor",
    .summary = "Check one rank or all for known causes of lost time, and say what to do",
    .options = optionsOf(AdvisorTask::All),
    .argument = OptionSpec{.name = "scope",
                           .help = "Which checks to run",
                           .defaultValue = "all",
                           .choices = {"all", "computation", "schedule"}},
    .examples = "Reports go to the -o folder, else to the current one.\n\n"
                "Examples:\n"
                "  rankscope advisor all -d DUMPS -l en\n"
                "  rankscope advisor computation -d DUMPS/rank0_ascend_pt -o OUT\n"
                "  mpirun rankscope advisor all -d DUMPS -bp EARLIER_DUMPS",
    .run = runAdvisor,
});

const CommandRegistration compareCommand({
    .name = "compare",
    .summary = "Say what changed between two runs, ranks or steps, and set them side by side",
    .options = optionsOf(AdvisorTask::Compare),
    .examples = "Reports go to the -o folder, else to the current one.\n\n"
                "Examples:\n"
                "  rankscope compare -d DUMPS -bp EARLIER_DUMPS\n"
                "  rankscope compare -d DUMPS --rank_list 37 --benchmark_rank 36 --group_by name\n"
                "  rankscope compare -d DUMPS -bp EARLIER_DUMPS --enable_operator_compare\n"
                "  rankscope compare -d DUMPS/rank0_ascend_pt -bp gpu_trace.json.gz\n"
                "  rankscope compare -d DUMPS      (the slowest rank against the fastest)",
    .run = [](const Invocation& invocation) { return run(AdvisorTask::Compare, invocation); },
});

}  // namespace
}  // namespace rankscope::cli
