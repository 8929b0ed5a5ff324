#include "run/selection.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "cluster/modes.hpp"
#include "cluster/step_trace.hpp"
#include "diagnosis/faulty_hosts.hpp"
#include "engine/engine.hpp"
#include "engine/registry.hpp"
#include "model/modes.hpp"
#include "report/cluster/names.hpp"

namespace rankscope {
namespace {

bool isRecipe(const AnalysisInfo& info) {
  return !info.category.empty();
}

bool givesVerdict(const std::string& mode) {
  return cluster::isMode(mode) || mode == diagnosis::kDiagnosis;
}

[[noreturn]] void refuseMode(const std::string& name) {
  throw UsageError(tr("there is no mode '{}'", "没有名为 '{}' 的模式", name),
                   tr("give -m all, communication_time, communication_matrix, or a recipe that "
                      "`rankscope recipes` lists",
                      "-m 可以是 all、communication_time、communication_matrix，或 `rankscope "
                      "recipes` 列出的分析能力"));
}

const OptionSpec* missingOption(const AnalysisInfo& info, const Options& given) {
  for (const OptionSpec& option : info.options) {
    if (option.required && !given.has(option.name)) return &option;
  }
  return nullptr;
}

void select(const std::string& name, std::vector<std::string>& selected) {
  const AnalysisInfo* info = findAnalysis(name);
  if (info == nullptr) refuseMode(name);
  if (std::find(selected.begin(), selected.end(), name) != selected.end()) return;
  selected.push_back(name);
  for (const std::string& companion : info->alsoWrites) select(companion, selected);
}

/// A recipe that is also part of a cluster mode, or the reverse, would write its tables twice.
void dropTwins(std::vector<std::string>& selected, const Settings& settings) {
  std::set<std::string> recipeTables;
  for (const std::string& name : selected) {
    const AnalysisInfo& info = *findAnalysis(name);
    if (!isRecipe(info)) continue;
    for (const Schema& table : info.tables) recipeTables.insert(table->name);
  }
  const std::vector<std::string> ofModes = cluster::analysesOf(kAllMode, settings);
  std::erase_if(selected, [&](const std::string& name) {
    const std::vector<Schema>& tables = findAnalysis(name)->tables;
    return std::count(ofModes.begin(), ofModes.end(), name) > 0 && !tables.empty() &&
           recipeTables.contains(tables.front()->name);
  });
}

}  // namespace

std::vector<const AnalysisInfo*> allRecipes() {
  std::vector<const AnalysisInfo*> recipes = allAnalyses();
  std::erase_if(recipes, [](const AnalysisInfo* info) { return !isRecipe(*info); });
  return recipes;
}

const AnalysisInfo* findRecipe(std::string_view name) {
  const AnalysisInfo* info = findAnalysis(name);
  return info != nullptr && isRecipe(*info) ? info : nullptr;
}

std::vector<std::string> modeNames() {
  std::vector<std::string> names(kClusterModes.begin(), kClusterModes.end());
  names.insert(names.end(), {kEverything, cluster::kStepTrace, diagnosis::kDiagnosis});
  for (const AnalysisInfo* info : allRecipes()) names.push_back(info->name);
  return names;
}

void checkModes(const std::vector<std::string>& modes) {
  const std::vector<std::string> known = modeNames();
  for (const std::string& mode : modes) {
    if (std::ranges::find(known, mode) == known.end()) refuseMode(mode);
  }
}

bool hasClusterMode(const std::vector<std::string>& modes) {
  return std::any_of(modes.begin(), modes.end(), cluster::isMode);
}

std::vector<std::string> selectAnalyses(const std::vector<std::string>& modes,
                                        const Settings& settings) {
  // Recipes come first, so that the summary ends with the verdict.
  std::vector<std::string> ordered = modes;
  std::stable_partition(ordered.begin(), ordered.end(), std::not_fn(givesVerdict));
  std::vector<std::string> selected;
  for (const std::string& mode : ordered) {
    if (cluster::isMode(mode)) {
      for (const std::string& name : cluster::analysesOf(mode, settings)) select(name, selected);
    }
    if (givesVerdict(mode)) {
      select(diagnosis::kDiagnosis, selected);
      select(report::kClusterReport, selected);
      select(diagnosis::kFaultyHosts, selected);
    } else if (mode == kEverything) {
      for (const AnalysisInfo* info : allRecipes()) {
        if (missingOption(*info, settings.options) == nullptr) select(info->name, selected);
      }
    } else {
      select(mode, selected);
    }
  }
  dropTwins(selected, settings);
  return selected;
}

std::vector<Notice> recipesLeftOut(const std::vector<std::string>& modes, const Options& given) {
  std::vector<Notice> notes;
  if (std::count(modes.begin(), modes.end(), kEverything) == 0) return notes;
  for (const AnalysisInfo* info : allRecipes()) {
    const OptionSpec* option = missingOption(*info, given);
    if (option == nullptr) continue;
    notes.push_back({.severity = Severity::Note,
                     .cause = tr("{} is left out", "未运行 {}", info->name),
                     .remedy = tr("give --{} to run it", "请指定 --{} 以运行", option->name)});
  }
  return notes;
}

std::vector<output::Topic> topicsOf(const std::vector<std::string>& analyses) {
  std::vector<output::Topic> topics{
      {"cluster_analysis", "Step times, communication and the verdict on a cluster"}};
  for (const std::string& name : analyses) {
    const AnalysisInfo& info = *findAnalysis(name);
    if (isRecipe(info)) topics.push_back({name, info.summary});
    std::vector<Schema>& tables = (isRecipe(info) ? topics.back() : topics.front()).tables;
    tables.insert(tables.end(), info.tables.begin(), info.tables.end());
  }
  return topics;
}

void checkOptions(const std::vector<std::string>& analyses, const Settings& settings) {
  std::set<std::string> known;
  for (const std::string& name : engine::withDependencies(analyses)) {
    const AnalysisInfo& info = *findAnalysis(name);
    for (const OptionSpec& option : info.options) known.insert(option.name);
    createAnalysis(info, settings);
  }
  for (const auto& entry : settings.options.entries()) {
    if (known.contains(entry.first)) continue;
    throw UsageError(tr("--{} is not an option of this mode", "--{} 不是该模式的参数", entry.first),
                     tr("`rankscope recipes` lists each recipe's options",
                        "`rankscope recipes` 会列出各分析能力的参数"));
  }
}

}  // namespace rankscope
