#include "cluster/modes.hpp"

#include <algorithm>

#include "cluster/step_trace.hpp"
#include "model/modes.hpp"

namespace rankscope::cluster {

bool isMode(std::string_view name) {
  return std::ranges::count(kClusterModes, name) > 0;
}

bool exportsTables(const Settings& settings) {
  return settings.exports.size() > (settings.exportsAs(Export::Text) ? 1U : 0U);
}

std::vector<std::string> analysesOf(std::string_view mode, const Settings& settings) {
  std::vector<std::string> names{kStepTrace, kJobInfo};
  const auto add = [&](const char* tables, const char* document) {
    if (exportsTables(settings)) names.emplace_back(tables);
    if (settings.exportsAs(Export::Text)) names.emplace_back(document);
  };
  add(kGroupTable, kGroupDocument);
  if (mode != kMatrixMode) add(kTimeTables, kTimeDocument);
  if (mode != kTimeMode) add(kMatrixTable, kMatrixDocument);
  return names;
}

}  // namespace rankscope::cluster
