#include "run/selection.hpp"

#include <algorithm>
#include <set>

#include "cluster/modes.hpp"
#include "engine/engine.hpp"
#include "rankscope/registry.hpp"

namespace rankscope {
namespace {

bool hasRequiredOptions(const AnalysisInfo& info, const Options& given) {
  return std::all_of(info.options.begin(), info.options.end(), [&](const OptionSpec& option) {
    return !option.required || given.has(option.name);
  });
}

void select(const std::string& name, std::vector<std::string>& selected) {
  const AnalysisInfo* info = findAnalysis(name);
  if (info == nullptr) {
    throw UsageError(tr("there is no mode '{}'", "没有名为 '{}' 的模式", name),
                     tr("give -m all, communication_time, communication_matrix, or a recipe that "
                        "`rankscope recipes` lists",
                        "-m 可以是 all、communication_time、communication_matrix，或 `rankscope "
                        "recipes` 列出的分析能力"));
  }
  if (std::find(selected.begin(), selected.end(), name) != selected.end()) return;
  selected.push_back(name);
  for (const std::string& companion : info->alsoWrites) select(companion, selected);
}

/// A recipe that is also part of a cluster mode, or the reverse, would write its tables twice.
void dropTwins(std::vector<std::string>& selected, const Settings& settings) {
  std::set<std::string> recipeTables;
  for (const std::string& name : selected) {
    const AnalysisInfo& info = *findAnalysis(name);
    if (info.category.empty()) continue;
    for (const Schema& table : info.tables) recipeTables.insert(table->name);
  }
  const std::vector<std::string> ofModes = cluster::analysesOf("all", settings);
  std::erase_if(selected, [&](const std::string& name) {
    const std::vector<Schema>& tables = findAnalysis(name)->tables;
    return std::count(ofModes.begin(), ofModes.end(), name) > 0 && !tables.empty() &&
           recipeTables.contains(tables.front()->name);
  });
}

}  // namespace

bool hasClusterMode(const std::vector<std::string>& modes) {
  return std::any_of(modes.begin(), modes.end(), cluster::isMode);
}

std::vector<std::string> selectAnalyses(const std::vector<std::string>& modes,
                                        const Settings& settings) {
  std::vector<std::string> selected;
  for (const std::string& mode : modes) {
    if (cluster::isMode(mode)) {
      for (const std::string& name : cluster::analysesOf(mode, settings)) select(name, selected);
    } else if (mode == "everything") {
      for (const AnalysisInfo* info : allAnalyses()) {
        if (!info->category.empty() && hasRequiredOptions(*info, settings.options)) {
          select(info->name, selected);
        }
      }
    } else {
      select(mode, selected);
    }
  }
  dropTwins(selected, settings);
  return selected;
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
