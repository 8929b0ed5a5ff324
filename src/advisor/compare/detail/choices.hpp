// The options of msprof-analyze's `compare`: which of its sheets to write, and how to match.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rankscope/options.hpp"
#include "rankscope/parts.hpp"

namespace rankscope::advisor {

const std::vector<OptionSpec>& detailOptions();

struct DetailChoices {
  /// Throws `UsageError`.
  static DetailChoices of(const Options& options);

  /// What must be read for them.
  Parts parts() const;
  /// The name under which an operator or module meets its counterpart.
  const std::string& commonName(const std::string& name) const;

  bool overall = true;
  bool operators = true;
  bool memory = true;
  bool communication = true;
  bool kernels = true;
  bool apis = true;

  bool listsCalls = true;  ///< the sheets with a row for each call
  bool byModule = true;
  bool byKernelType = false;
  bool matchesShapes = false;
  std::optional<std::int64_t> maxKernels{};
  std::map<std::string, std::string> names{};
};

}  // namespace rankscope::advisor
