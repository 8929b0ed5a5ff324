#include "recipe_options.hpp"

#include <fmt/format.h>

#include <map>

#include "chinese_help.hpp"
#include "diagnosis/verdict.hpp"
#include "engine/registry.hpp"
#include "rankscope/custom_recipes.hpp"
#include "run/selection.hpp"

namespace rankscope::cli {

std::vector<std::string> pluginsNamedIn(const std::vector<std::string>& words) {
  const std::string flag = "--" + kPluginOption.name;
  std::vector<std::string> paths;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == flag && i + 1 < words.size()) paths.push_back(words[i + 1]);
    if (words[i].starts_with(flag + '=')) paths.push_back(words[i].substr(flag.size() + 1));
  }
  return paths;
}

std::vector<std::string> loadPlugins(const std::vector<std::string>& paths) {
  std::vector<std::string> recipes;
  for (const std::string& path : paths) {
    for (std::string& name : loadRecipes(path)) recipes.push_back(std::move(name));
  }
  return recipes;
}

std::string fullHelp(const OptionSpec& option, Language language) {
  std::string help = helpIn(language, option.help);
  if (!option.choices.empty()) help += fmt::format(" ({})", fmt::join(option.choices, ", "));
  if (!option.defaultValue.empty()) help += " [" + option.defaultValue + "]";
  return option.required ? help + tr(" (required)", "（必填）").in(language) : help;
}

std::vector<OptionSpec> recipeOptions(Language language) {
  struct Shared {
    OptionSpec option;
    std::map<std::string, std::vector<std::string>> recipesByHelp;
  };
  std::map<std::string, Shared> byName;
  std::vector<const AnalysisInfo*> analyses = allRecipes();
  analyses.push_back(findAnalysis(diagnosis::kDiagnosis));
  for (const AnalysisInfo* info : analyses) {
    for (const OptionSpec& own : info->options) {
      const OptionSpec bare{.name = own.name, .type = own.type, .shortNames = own.shortNames};
      Shared& shared = byName.try_emplace(own.name, Shared{bare, {}}).first->second;
      if (shared.option.type != own.type) shared.option.type = OptionType::Text;
      shared.recipesByHelp[fullHelp(own, language)].push_back(info->name);
    }
  }
  std::vector<OptionSpec> options;
  for (auto& [name, shared] : byName) {
    std::string& help = shared.option.help;
    for (const auto& [meaning, recipes] : shared.recipesByHelp) {
      help += fmt::format("{}{}: {}", help.empty() ? "" : "\n", fmt::join(recipes, ", "), meaning);
    }
    options.push_back(std::move(shared.option));
  }
  return options;
}

}  // namespace rankscope::cli
