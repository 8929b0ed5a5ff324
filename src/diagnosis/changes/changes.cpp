#include "diagnosis/changes/changes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "diagnosis/changes/accounting.hpp"
#include "rankscope/baseline.hpp"
#include "rankscope/registry.hpp"

namespace rankscope::diagnosis {
namespace {

/// Given to the baseline's diagnosis: the packed `Snapshot` of the job that it is the baseline of.
constexpr const char* kLaterRun = "later_run";

/// By how many ns the edit shortens the kernels of the mean rank.
double workSavedBy(const Edit& edit, const Job& job) {
  double saved = 0;
  for (const auto& entry : job.steps) {
    const StepReport& report = entry.second;
    const auto add = [&](const RankEdit& each) {
      if (const RankMeasure* measure = report.of(each.rank))
        saved += measure->computing * (1 - each.scales.work) / std::ssize(report.ranks);
    };
    std::ranges::for_each(edit.inEveryStep, add);
    if (edit.steps.contains(entry.first))
      std::ranges::for_each(edit.steps.at(entry.first).ranks, add);
  }
  return saved / std::ssize(job.steps);
}

Losses lossesOf(const Contrast& contrast, const Job& job) {
  Losses losses = deviceLosses(contrast, job);
  Losses ofLinks = linkLosses(contrast);
  // Without any sizes, longer kernels and longer transfers together are larger tensors.
  const auto hasSizes = [](const Snapshot& run) {
    return run.hasShapes ||
           std::ranges::any_of(run.groups, [](auto& g) { return g.megabytes > 0; });
  };
  if (!(hasSizes(contrast.own) && hasSizes(contrast.other)) && !ofLinks.empty() &&
      ofLinks[0].isShared && std::erase_if(losses, [](auto& each) {
                               return each.isShared && each.cause != Cause::Frequency;
                             }) > 0) {
    ofLinks.clear();
  }
  std::ranges::move(ofLinks, std::back_inserter(losses));
  std::ranges::move(hostLosses(contrast, job), std::back_inserter(losses));
  return losses;
}

/// Each loss is replayed alone and left alone, since one may hide another.
Account replayed(Losses losses, Job& job) {
  Account account;
  if (losses.empty()) return account;

  WhatIf whatIf;
  std::vector<std::size_t> all(losses.size());
  std::iota(all.begin(), all.end(), 0);
  for (std::size_t i = 0; i < losses.size(); ++i) {
    account.workSaved += workSavedBy(losses[i].edit, job);
    whatIf.addScenario({whatIf.add(std::move(losses[i].edit))});
    whatIf.addScenario(all);
    std::erase(whatIf.scenarios.back(), i);
  }
  std::vector<double> savings(whatIf.addScenario(all) + 1);
  const auto results = job.replay(std::move(whatIf));
  for (const auto& entry : results) {
    for (std::size_t i = 0; i < savings.size(); ++i)
      savings[i] += entry.second[i].saving / std::ssize(results);
  }
  account.saving = std::max(0.0, savings.back());
  for (std::size_t i = 0; i < losses.size(); ++i) {
    const double saving = std::max(0.0, savings[2 * i]);
    account.losses.push_back({losses[i].cause,
                              {std::string(nameOf(losses[i].cause)), saving / 1e3,
                               std::move(losses[i].summary), std::move(losses[i].evidence)},
                              std::max(saving, account.saving - savings[2 * i + 1])});
  }
  return account;
}

Subject subjectOf(Cause cause) {
  if (cause == Cause::Bandwidth || cause == Cause::Retransmission) return Subject::Links;
  return Verdict{.cause = cause}.isOfHost() ? Subject::Host : Subject::Compute;
}

/// Whether the other run had those ranks, and no such fault in them.
bool isNew(const Verdict& fault, const Contrast& contrast) {
  const auto isOld = [&](const auto& old) {
    return subjectOf(old.first) == subjectOf(fault.cause) &&
           std::ranges::find_first_of(old.second, fault.ranks) != old.second.end();
  };
  return contrast.hasSameSizes && std::ranges::none_of(contrast.other.faults, isOld) &&
         std::ranges::any_of(fault.ranks,
                             [&](int rank) { return contrast.other.ranks.contains(rank); });
}

/// Peers show some faults better than the other run does: a single link's stalls, or idle time in
/// dumps without host calls. Such a verdict stands for a loss, at its own price.
void addNewFaults(const Contrast& contrast, const Diagnosis& diagnosis, Account& account) {
  for (const Verdict& fault : diagnosis.verdicts) {
    const auto isAlike = [&](const Account::Priced& each) {
      return subjectOf(each.cause) == subjectOf(fault.cause);
    };
    double found = 0;
    for (const Account::Priced& each : account.losses)
      found += isAlike(each) ? each.change.usPerStep : 0;
    // Where a device may only have more work than its peers, its twin is the better judge.
    const bool mayBeWork =
        subjectOf(fault.cause) == Subject::Compute && fault.confidence != Confidence::High;
    if (found >= fault.lostUsPerStep / 2 || mayBeWork || !isNew(fault, contrast)) continue;
    std::erase_if(account.losses, isAlike);
    account.saving += (fault.lostUsPerStep - found) * 1e3;
    const Text summary = contrast.either(
        tr("A new fault: {}", "新出现的故障：{}", fault.headline),
        tr("A fault of the baseline is gone: {}", "基线中的故障已消失：{}", fault.headline));
    account.losses.push_back(
        {fault.cause,
         {std::string(nameOf(fault.cause)), fault.lostUsPerStep, summary, fault.evidence},
         fault.lostUsIfAlone * 1e3});
  }
}

Account accountOf(const Contrast& contrast, const Diagnosis& diagnosis, Job& job) {
  if (contrast.own.isGpu != contrast.other.isGpu) return {};
  Account account = replayed(lossesOf(contrast, job), job);
  addNewFaults(contrast, diagnosis, account);
  return account;
}

Settings without(Settings settings, std::initializer_list<std::string_view> names) {
  Options kept;
  for (const auto& [name, value] : settings.options.entries()) {
    if (std::ranges::count(names, name) == 0) kept.add(name, value);
  }
  settings.options = std::move(kept);
  return settings;
}

class Changes final : public Analysis {
 public:
  void reduce(Cluster& cluster) override { diagnosis = cluster.finding(kDiagnosis); }

  Finding diagnosis;
};

const Registration<Changes> registration({.name = kChanges, .after = {kDiagnosis}});

}  // namespace

const Diagnosis* diagnosisBehind(const Finding& finding) {
  const auto* changes = finding.as<Changes>();
  return changes != nullptr && changes->diagnosis.analysis ? &diagnosisOf(changes->diagnosis)
                                                           : nullptr;
}

OptionSpec baselineOption() {
  return {.name = kBaselineOption,
          .help = "The dumps of an earlier run: say what has changed since",
          .shortNames = kBaselineSpellings};
}

bool isComparing(const Settings& settings) {
  return settings.options.has(kBaselineOption) || settings.options.has(kLaterRun);
}

Settings withoutBaseline(Settings settings) {
  return without(std::move(settings), {kBaselineOption, kBaselineRank, kBaselineStep});
}

std::optional<Settings> baselineOf(const Settings& settings) {
  const Options& options = settings.options;
  if (!options.has(kBaselineOption)) return std::nullopt;
  Settings baseline{.input = options.text(kBaselineOption),
                    .force = settings.force,
                    .language = settings.language,
                    .optionNames = baselineOptionNames()};
  if (options.has(kResolvedRules))
    baseline.options.add(kResolvedRules, options.text(kResolvedRules));
  if (options.has(kBaselineRank))
    baseline.ranks = {static_cast<int>(options.integer(kBaselineRank))};
  if (options.has(kBaselineStep)) baseline.step = options.integer(kBaselineStep);
  return baseline;
}

void compareRuns(const Job& diagnosed, const Settings& settings, Diagnosis& diagnosis) {
  Job job = diagnosed;
  const Rule& rules = job.rules["changes"];
  Snapshot own = snapshotOf(job, diagnosis);
  std::optional<Settings> ofBaseline = baselineOf(settings);
  if (!ofBaseline) {
    const auto later = unpack<Snapshot>(settings.options.text(kLaterRun));
    Account account = accountOf(Contrast(own, later, rules, true), diagnosis, job);
    diagnosis.asBaseline =
        std::make_shared<BaselineRun>(BaselineRun{std::move(own), std::move(account)});
    return;
  }
  ofBaseline->options.add(kLaterRun, pack(own));
  const Finding finding = job.cluster.analyseOther(*ofBaseline, kChanges);
  const Diagnosis* earlier = diagnosisBehind(finding);
  if (earlier == nullptr || !earlier->asBaseline) {
    job.cluster.notify(
        {.file = ofBaseline->input,
         .cause = tr("the baseline has no step times, so no change could be looked for",
                     "基线没有迭代耗时，无法查找变化"),
         .remedy = settingFor(Part::StepTimes)});
    return;
  }
  diagnosis.baseline = {earlier->stepUs, earlier->budget, ofBaseline->input};
  const Contrast contrast(own, earlier->asBaseline->snapshot, rules, false);
  settleChanges(contrast, accountOf(contrast, diagnosis, job), earlier->asBaseline->account,
                diagnosis);
}

}  // namespace rankscope::diagnosis
