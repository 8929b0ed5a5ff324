// The other results on the same dumps, which a page links to.
#pragma once

#include <string>
#include <vector>

#include "rankscope/settings.hpp"
#include "rankscope/text.hpp"

namespace rankscope::report {

struct Related {
  Text label{};
  std::string path{};     ///< from the page's folder; empty if there is no such file yet
  std::string command{};  ///< that would make it
};

/// The element by which pages on one input know each other. It stands at the top of each.
std::string markOf(const std::string& input);

/// For a page in `folder`: the report on `input` below that folder or below the input.
Related clusterReportOn(const std::string& input, const std::string& folder);

/// For the cluster report: the newest advice on its input and the newest comparison, if there is
/// one, from its output folder or the current one.
std::vector<Related> advisorPagesOn(const Settings& settings);

}  // namespace rankscope::report
