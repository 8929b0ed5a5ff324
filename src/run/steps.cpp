#include "run/steps.hpp"

#include <algorithm>
#include <filesystem>

#include "diagnosis/changes/changes.hpp"
#include "diagnosis/faulty_hosts.hpp"
#include "engine/registry.hpp"
#include "output/results.hpp"
#include "run/other_captures.hpp"
#include "run/selection.hpp"

namespace rankscope {
namespace {

namespace fs = std::filesystem;

std::string resultsFolder(const Settings& settings) {
  fs::path parent = settings.output.empty() ? settings.input : settings.output;
  if (settings.output.empty() && fs::is_regular_file(parent)) parent = parent.parent_path();
  return parent / "cluster_analysis_output";
}

/// Insight takes dumps for a database project only by their profiler databases. Where `analysis.db`
/// lies among text files, it looks for text results.
std::vector<Export> formatsFollowing(const engine::Catalog& catalog) {
  bool hasDb = false;
  bool hasProfilerDb = false;
  bool hasText = false;
  for (const engine::CatalogEntry& entry : catalog) {
    const input::DumpFiles& files = entry.dump.files;
    hasDb = hasDb || entry.dump.format == DumpFormat::Db;
    hasProfilerDb = hasProfilerDb || !files.profilerDb.empty();
    hasText = hasText || !files.traces.empty() || !files.kernelDetails.empty() ||
              !files.stepTrace.empty();
  }
  if (!hasDb) return {Export::Text};
  return hasText && !hasProfilerDb ? std::vector{Export::Db, Export::Text}
                                   : std::vector{Export::Db};
}

/// `analyses` and, with a cluster mode, those of all three modes in `formats`: a run replaces
/// their outputs too, since Insight would show a leftover beside the new results.
std::vector<std::string> withAllModes(std::vector<std::string> analyses, const Request& request,
                                      const std::vector<Export>& formats) {
  if (!hasClusterMode(request.modes)) return analyses;
  for (std::string& name : selectAnalyses({"all"}, {.exports = formats})) {
    analyses.push_back(std::move(name));
  }
  return analyses;
}

/// `analyses` and, with the diagnosis, all that tell its verdict: one that could not run must not
/// leave an earlier job's culprit behind.
std::vector<std::string> withVerdictFiles(std::vector<std::string> analyses) {
  if (std::ranges::count(analyses, diagnosis::kDiagnosis) == 0) return analyses;
  std::ranges::move(selectAnalyses({diagnosis::kDiagnosis}, {}), std::back_inserter(analyses));
  return analyses;
}

output::Owned ownedBy(const std::vector<std::string>& names) {
  output::Owned owned;
  for (const std::string& name : names) {
    const AnalysisInfo& info = *findAnalysis(name);
    owned.tables.insert(owned.tables.end(), info.tables.begin(), info.tables.end());
    owned.files.insert(owned.files.end(), info.files.begin(), info.files.end());
  }
  return owned;
}

/// Insight caches text results in a `cluster.db`, which it reuses without looking at the files.
void dealWithInsightCache(const Settings& settings, output::Owned& owned, Outcome& outcome) {
  constexpr const char* kCache = "cluster.db";
  owned.files.emplace_back(kCache);
  const fs::path outside = fs::path(resultsFolder(settings)).parent_path() / kCache;
  std::error_code ignored;
  if (!fs::exists(outside, ignored)) return;
  outcome.notices.push_back(
      {.severity = Severity::Note,
       .file = outside,
       .cause = tr("MindStudio Insight keeps earlier results here",
                   "MindStudio Insight 在此缓存了之前的结果"),
       .remedy = tr("delete it to see the new ones there", "删除后才能在其中看到新结果")});
}

/// The copies of dumps that recipes leave among the results can be a later run's input.
void spareInput(const Settings& settings, output::Owned& owned) {
  for (const std::string& input : settings.inputs()) {
    std::error_code absent;
    const fs::path below = fs::relative(input, resultsFolder(settings), absent);
    if (!below.empty() && *below.begin() != "..")
      std::erase_if(owned.files, output::reachesSubfolders);
  }
}

std::vector<RankInfo> withAnalysedSteps(std::vector<RankInfo> ranks, const Settings& settings) {
  for (RankInfo& rank : ranks) {
    std::erase_if(rank.steps, [&](StepId step) { return step != settings.step.value_or(step); });
  }
  return ranks;
}

void noteFaults(const Findings& findings, bool failOnVerdict, Outcome& outcome) {
  const auto found = findings.find(diagnosis::kFaultyHosts);
  if (found == findings.end() || found->second.analysis == nullptr) return;
  const auto& hosts = *found->second.as<diagnosis::FaultyHosts>();
  outcome.faultyHosts = hosts.names();
  if (failOnVerdict && hosts.foundFault()) outcome.status = ExitStatus::FaultFound;
}

/// Refuses a wrong baseline before the job is read.
void checkBaseline(engine::Engine& engine, const Settings& baseline) {
  if (baseline.input.empty()) {
    throw UsageError(tr("-bp cannot be empty", "-bp 不能为空"),
                     tr("give -bp the folder that holds the baseline's dumps",
                        "请用 -bp 指定基线数据所在的目录"));
  }
  engine.checkBaseline(baseline);
}

}  // namespace

Findings runAndPublish(engine::Engine& engine, const engine::Captures& captures,
                       const Request& request, Outcome& outcome) {
  const engine::Catalog& catalog = captures.chosenCatalog();
  Settings settings = request.settings;
  // Insight takes a folder for db or text by what it holds, so the default result of a cluster
  // mode also replaces one in the other form.
  std::vector<Export> superseded;
  if (settings.exports.empty()) {
    settings.exports = formatsFollowing(catalog);
    if (hasClusterMode(request.modes)) {
      // A notebook goes with the text files that it loads.
      if (!settings.exportsAs(Export::Text)) superseded = {Export::Text, Export::Notebook};
      if (!settings.exportsAs(Export::Db)) superseded = {Export::Db};
    }
  }
  const std::vector<std::string> selected = selectAnalyses(request.modes, settings);
  std::vector<Export> formats = settings.exports;
  formats.insert(formats.end(), superseded.begin(), superseded.end());
  output::Results results(resultsFolder(settings), settings.exports, superseded,
                          topicsOf(withAllModes(selected, request, formats)));
  if (results.mendedEarlierRun()) {
    outcome.notices.push_back(
        {.severity = Severity::Note,
         .file = results.folder(),
         .cause = tr("the results of a run that was killed were completed first",
                     "已先补全之前被终止的运行的结果")});
  }
  output::Published published;
  const auto publish = [&](const engine::JobResult& job, const OthersFiles& others) {
    std::vector<std::string> ran = selected;
    std::erase_if(ran, [&](const std::string& name) { return !job.findings.at(name).analysis; });
    output::Owned owned = ownedBy(withAllModes(withVerdictFiles(ran), request, formats));
    if (hasClusterMode(request.modes)) dealWithInsightCache(settings, owned, outcome);
    spareInput(settings, owned);
    published = results.publish(owned, others);
  };
  engine::JobRequest work{settings, selected, &results, request.onProgress, publish};
  // Kept apart, since a notice about a rank would be taken for that rank of the chosen capture.
  std::vector<Notice> ofOthers;
  if (captures.all.size() > 1 && std::ranges::count(selected, diagnosis::kDiagnosis) > 0) {
    work.given[diagnosis::kOtherCaptures] =
        diagnoseOtherCaptures(engine, captures, request, ofOthers);
  }
  work.onReduced = [&](std::string_view analysis, const engine::JobResult& soFar) {
    if (analysis != diagnosis::kDiagnosis || !request.onVerdict) return;
    request.onVerdict({.notices = outcome.notices,
                       .ranks = withAnalysedSteps(soFar.ranks, settings),
                       .summary = soFar.summary});
  };
  engine::JobResult job = engine.run(catalog, work, outcome.notices);
  std::ranges::move(ofOthers, std::back_inserter(outcome.notices));

  outcome.ranks = withAnalysedSteps(std::move(job.ranks), settings);
  outcome.summary = std::move(job.summary);
  outcome.agentMessage = std::move(job.agentMessage);
  outcome.folder = fs::absolute(results.folder()).lexically_normal();
  outcome.files = std::move(published.files);
  outcome.tables = std::move(published.tables);
  noteFaults(job.findings, request.failOnVerdict, outcome);
  return std::move(job.findings);
}

void discoverAndRun(engine::Engine& engine, const Request& request, Outcome& outcome) {
  Settings settings = request.settings;
  checkOptions(selectAnalyses(request.modes, settings), settings);
  if (settings.exportsAs(Export::Notebook) && !settings.exportsAs(Export::Text)) {
    settings.exports.push_back(Export::Text);
  }
  outcome.notices = recipesLeftOut(request.modes, settings.options);
  const engine::Captures captures = engine.findCaptures(settings, outcome.notices);
  if (const auto baseline = diagnosis::baselineOf(settings);
      baseline && hasClusterMode(request.modes))
    checkBaseline(engine, *baseline);
  Request whole = request;
  whole.settings = settings;
  if (request.failOnVerdict && !hasClusterMode(request.modes)) {
    whole.modes.emplace_back(diagnosis::kDiagnosis);
  }
  runAndPublish(engine, captures, whole, outcome);
}

Outcome failedOutcome(const std::exception& failure, std::vector<Notice> notices) {
  const bool isUsage = dynamic_cast<const UsageError*>(&failure) != nullptr;
  return {.status = isUsage ? ExitStatus::WrongUsage : ExitStatus::NoResult,
          .failure = toNotice(failure, Severity::Unreadable),
          .notices = std::move(notices)};
}

Outcome outcomeOf(const std::function<void(Outcome&)>& work) {
  Outcome outcome;
  try {
    work(outcome);
    const bool lostSome =
        std::any_of(outcome.notices.begin(), outcome.notices.end(),
                    [](const Notice& n) { return n.severity == Severity::Unreadable; });
    if (lostSome && outcome.status == ExitStatus::Done)
      outcome.status = ExitStatus::RanksUnreadable;
  } catch (const std::exception& failure) {
    return failedOutcome(failure, std::move(outcome.notices));
  }
  return outcome;
}

}  // namespace rankscope
