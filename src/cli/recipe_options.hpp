// What recipes, built in or a user's, add to the command line.
#pragma once

#include <string>
#include <vector>

#include "rankscope/options.hpp"
#include "rankscope/text.hpp"

namespace rankscope::cli {

inline const OptionSpec kPluginOption{
    "plugin", OptionType::List, "Add the recipes of this .so or .sql file; may be given again"};

/// The values of `--plugin`, which are needed before the command line can be parsed.
std::vector<std::string> pluginsNamedIn(const std::vector<std::string>& words);
/// Returns the names of their recipes.
std::vector<std::string> loadPlugins(const std::vector<std::string>& paths);

/// Its help, with its choices, its default or that it is required.
std::string fullHelp(const OptionSpec& option, Language language = Language::English);

/// Every recipe's options, each once. Their defaults and checks are left to the recipes selected.
std::vector<OptionSpec> recipeOptions(Language language = Language::English);

}  // namespace rankscope::cli
