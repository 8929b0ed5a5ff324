// The advisor's and the comparison's results, in each form that a user gets them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "advisor/advice.hpp"
#include "advisor/compare/comparison.hpp"
#include "report/related.hpp"

namespace rankscope::diagnosis {
struct Diagnosis;
}

namespace rankscope::advisor {

/// All that one run found.
struct Document {
  Language language = Language::Chinese;
  std::string input{};
  std::string benchmark{};  ///< empty without one
  std::vector<int> ranks{};
  std::vector<StepId> steps{};
  const Report* report = nullptr;  ///< null if ranks were only compared
  Comparisons comparisons{};
  const diagnosis::Diagnosis* changes = nullptr;  ///< one with a baseline, or null
};

std::vector<Text> terminalLines(const Document& document);

/// In both languages; it opens in the document's.
std::string htmlOf(const Document& document, std::vector<report::Related> related = {});

/// Members of the `message` that `--agent` prints: key and JSON text.
std::vector<std::pair<std::string, std::string>> agentMessageOf(const Document& document);

/// Absolute paths.
struct ReportFiles {
  std::string html{};
  std::string xlsx{};
  std::string tuning{};  ///< empty if there is nothing to tune
};

/// Writes them into `folder`, which must exist, under a timestamp that no earlier report there has.
/// They appear together or not at all. Throws `Error`.
ReportFiles publishReports(const Document& document, const std::string& folder);

}  // namespace rankscope::advisor
