// From what the user asked for to the analyses that run.
#pragma once

#include <string>
#include <vector>

#include "output/topic.hpp"
#include "rankscope/error.hpp"
#include "rankscope/settings.hpp"

namespace rankscope {

/// Whether any of `modes` is `all`, `communication_time` or `communication_matrix`.
bool hasClusterMode(const std::vector<std::string>& modes);

/// The analyses whose results are written, each once. Throws `UsageError` for an unknown mode.
std::vector<std::string> selectAnalyses(const std::vector<std::string>& modes,
                                        const Settings& settings);

/// A note for each recipe that `everything` leaves out for want of a required option.
std::vector<Notice> recipesLeftOut(const std::vector<std::string>& modes, const Options& given);

/// One for each recipe among `analyses`, and `cluster_analysis` for all the others.
std::vector<output::Topic> topicsOf(const std::vector<std::string>& analyses);

/// Throws `UsageError` for an option that none of `analyses` takes, or a value that one refuses.
void checkOptions(const std::vector<std::string>& analyses, const Settings& settings);

}  // namespace rankscope
