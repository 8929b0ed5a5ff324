// From what the user asked for to the analyses that run.
#pragma once

#include <string>
#include <vector>

#include "output/topic.hpp"
#include "rankscope/error.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/settings.hpp"

namespace rankscope {

/// The analyses that users know, by name. The others are parts of a mode or a command.
std::vector<const AnalysisInfo*> allRecipes();
/// Null if there is none.
const AnalysisInfo* findRecipe(std::string_view name);

/// What `-m` takes: the modes, then the recipes.
std::vector<std::string> modeNames();
/// Throws `UsageError` for a name that is not among those.
void checkModes(const std::vector<std::string>& modes);

/// Whether any of `modes` is `all`, `communication_time` or `communication_matrix`.
bool hasClusterMode(const std::vector<std::string>& modes);

/// The analyses whose results are written, each once. `modes` may name any analysis.
std::vector<std::string> selectAnalyses(const std::vector<std::string>& modes,
                                        const Settings& settings);

/// A note for each recipe that `everything` leaves out for want of a required option.
std::vector<Notice> recipesLeftOut(const std::vector<std::string>& modes, const Options& given);

/// One for each recipe among `analyses`, and `cluster_analysis` for all the others.
std::vector<output::Topic> topicsOf(const std::vector<std::string>& analyses);

/// Throws `UsageError` for an option that none of `analyses` takes, or a value that one refuses.
void checkOptions(const std::vector<std::string>& analyses, const Settings& settings);

}  // namespace rankscope
