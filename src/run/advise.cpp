#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "advisor/outputs/outputs.hpp"
#include "diagnosis/captures/captures.hpp"
#include "diagnosis/changes/changes.hpp"
#include "output/database_writer.hpp"
#include "rankscope/advisor.hpp"
#include "rankscope/baseline.hpp"
#include "rankscope/strings.hpp"
#include "report/json.hpp"
#include "run/selection.hpp"
#include "run/steps.hpp"
#include "support/output_file.hpp"

namespace rankscope {
namespace {

namespace fs = std::filesystem;
using report::Json;

/// What one request runs.
struct Plan {
  Settings settings;
  std::string checks{};  ///< their analysis; empty for a comparison alone
  bool compares = true;

  std::vector<std::string> analyses() const {
    std::vector<std::string> names;
    if (!checks.empty()) names.push_back(checks);
    if (compares) names.emplace_back(advisor::kComparison);
    if (settings.options.has(kBaselineOption)) names.emplace_back(diagnosis::kChanges);
    return names;
  }
};

bool comparisonIsDisabled() {
  const char* value = std::getenv("DISABLE_PROFILING_COMPARISON");
  return value != nullptr && equalsIgnoringCase(value, "true");
}

/// The benchmark is the diagnosis's baseline, unless it is a part of the same dumps.
void addBaseline(Options& options) {
  if (!options.has("benchmark_profiling_path")) return;
  for (const auto& [own, its] : {std::pair{"benchmark_profiling_path", kBaselineOption},
                                 {"benchmark_rank", diagnosis::kBaselineRank},
                                 {"benchmark_step_id", diagnosis::kBaselineStep}}) {
    if (options.has(own)) options.add(its, options.text(own));
  }
}

Plan planOf(const AdvisorRequest& request) {
  Plan plan{request.settings};
  plan.settings.language = request.findingsLanguage();
  if (plan.settings.output.empty()) plan.settings.output = ".";
  Options& options = plan.settings.options;
  switch (request.task) {
    case AdvisorTask::All:
      plan.checks = advisor::analysisFor(advisor::Scope::All);
      break;
    case AdvisorTask::Computation:
      plan.checks = advisor::analysisFor(advisor::Scope::Computation);
      options.add("subject", "kernels");
      break;
    case AdvisorTask::Schedule:
      plan.checks = advisor::analysisFor(advisor::Scope::Schedule);
      options.add("subject", "apis");
      break;
    case AdvisorTask::Compare:
      if (options.has("comparison_step")) plan.settings.step = options.integer("comparison_step");
      if (options.has("base_step")) options.add("benchmark_step_id", options.text("base_step"));
      if (!request.writesReports) options.add("disable_details");
      break;
  }
  checkOptions(plan.analyses(), plan.settings);
  if (!plan.checks.empty()) {
    options = advisor::withEnvironment(options).add("min_spread", "0.05").add(advisor::kBrief);
  }
  if (plan.checks.empty() || !comparisonIsDisabled()) addBaseline(options);
  return plan;
}

/// The advice is about one capture, and must not pass for an all-clear on the others.
void warnOfFaultsElsewhere(const Findings& findings, Outcome& outcome) {
  for (const auto& capture :
       findings.at(diagnosis::kOtherCaptures).result<diagnosis::OtherCaptures>().all) {
    if (capture.outcome != diagnosis::Outcome::Fault) continue;
    outcome.notices.push_back({.cause = tr("it has a fault", "存在故障"),
                               .remedy = tr("see verdict.json, or choose it with --capture",
                                            "请查看 verdict.json，或用 --capture 选择该采集"),
                               .capture = capture.label.name});
  }
}

/// In the pass that runs the checks, a cluster also gets the results of `rankscope cluster`.
Findings runWithClusterAnalysis(engine::Engine& engine, const engine::Captures& captures,
                                Request request, Outcome& outcome) {
  request.modes.insert(request.modes.begin(), "all");
  Findings findings = runAndPublish(engine, captures, request, outcome);
  warnOfFaultsElsewhere(findings, outcome);
  const fs::path folder = outcome.folder;
  for (std::string& file : outcome.files) file = folder.filename() / file;
  if (!outcome.tables.empty()) {
    outcome.agentMessage.emplace_back("db_path",
                                      report::jsonText((folder / output::kDatabaseFile).string()));
    outcome.agentMessage.emplace_back("tables",
                                      report::jsonText(std::exchange(outcome.tables, {})));
  }
  return findings;
}

Findings analyse(engine::Engine& engine, const AdvisorRequest& request, Plan& plan,
                 Outcome& outcome) {
  const Settings& settings = plan.settings;
  const engine::Captures captures = engine.findCaptures(settings, outcome.notices);
  const engine::Catalog& catalog = captures.chosenCatalog();
  const std::optional<Settings> benchmark = advisor::benchmarkOf(settings);
  if (benchmark) engine.checkBaseline(*benchmark);
  if (request.writesReports) createFolder(settings.output);

  const bool isCluster = catalog.size() > 1;
  if (!plan.checks.empty()) plan.compares = (isCluster || benchmark) && !comparisonIsDisabled();
  if (isCluster && !plan.checks.empty()) {
    return runWithClusterAnalysis(engine, captures, {settings, plan.analyses(), request.onProgress},
                                  outcome);
  }
  engine::JobResult job = engine.run(
      catalog, {settings, plan.analyses(), nullptr, request.onProgress}, outcome.notices);
  outcome.ranks = std::move(job.ranks);
  return std::move(job.findings);
}

std::string absolute(const std::string& path) {
  const fs::path normal = fs::absolute(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

advisor::Document documentOf(const Plan& plan, const Findings& findings,
                             std::span<const RankInfo> ranks) {
  const Settings& settings = plan.settings;
  advisor::Document document{.language = settings.language, .input = absolute(settings.input)};
  std::set<StepId> steps;
  for (const RankInfo& rank : ranks) {
    document.ranks.push_back(rank.rank);
    steps.insert(rank.steps.begin(), rank.steps.end());
  }
  if (settings.step) steps = {*settings.step};
  document.steps.assign(steps.begin(), steps.end());

  if (!plan.checks.empty()) document.report = &advisor::reportOf(findings.at(plan.checks));
  if (plan.compares) {
    document.comparisons = advisor::comparisonsOf(findings.at(advisor::kComparison));
    const std::string benchmark = settings.options.text("benchmark_profiling_path");
    if (!benchmark.empty()) document.benchmark = absolute(benchmark);
  }
  if (const auto changes = findings.find(diagnosis::kChanges); changes != findings.end()) {
    const diagnosis::Diagnosis* found = diagnosis::diagnosisBehind(changes->second);
    if (found != nullptr && found->baseline) document.changes = found;
  }
  return document;
}

/// A comparison alone that compared nothing has no result.
void requireComparison(const advisor::Comparisons& comparisons) {
  if (!comparisons.made.empty() || comparisons.details ||
      (comparisons.rankByRank && !comparisons.rankByRank->empty())) {
    return;
  }
  throw Error(tr("there is nothing to compare", "没有可比对的数据"),
              tr("give -d and -bp dumps that both hold kernels or framework calls, or give -d two "
                 "such ranks of one pipeline stage",
                 "请用 -d 和 -bp 指定都含有 kernel 或框架调用的数据，或用 -d "
                 "指定同一流水线阶段中两个这样的 rank"));
}

void addReports(const advisor::Document& document, Outcome& outcome) {
  const advisor::ReportFiles files = advisor::publishReports(document, outcome.folder);
  Json byKind{{"html", files.html}, {"xlsx", files.xlsx}};
  if (!files.tuning.empty()) byKind["tuning"] = files.tuning;
  std::vector<std::string> names;
  for (const Json& path : byKind) {
    names.push_back(fs::path(path.get<std::string>()).lexically_relative(outcome.folder));
  }
  outcome.files.insert(outcome.files.begin(), names.begin(), names.end());
  outcome.agentMessage.emplace_back("result_files", report::jsonText(byKind));
}

}  // namespace

Outcome advise(Session& session, const AdvisorRequest& request) {
  return outcomeOf([&](Outcome& outcome) {
    Plan plan = planOf(request);
    const Findings findings = analyse(session.engine(), request, plan, outcome);
    const advisor::Document document = documentOf(plan, findings, outcome.ranks);
    if (document.report == nullptr) requireComparison(document.comparisons);

    outcome.folder = absolute(plan.settings.output);
    outcome.summary = advisor::terminalLines(document);
    for (auto& member : advisor::agentMessageOf(document)) {
      outcome.agentMessage.push_back(std::move(member));
    }
    if (request.writesReports) addReports(document, outcome);
  });
}

}  // namespace rankscope
