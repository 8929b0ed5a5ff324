#include "cluster/modes.hpp"

#include "cluster/step_trace.hpp"

namespace rankscope::cluster {

bool isMode(std::string_view name) {
  return name == "all" || name == "communication_time" || name == "communication_matrix";
}

std::vector<std::string> analysesOf(std::string_view mode, const Settings& settings) {
  const bool asText = settings.exportsAs(Export::Text);
  const bool asTables = settings.exports.size() > (asText ? 1U : 0U);
  std::vector<std::string> names{kStepTrace, kJobInfo};
  const auto add = [&](const char* tables, const char* document) {
    if (asTables) names.emplace_back(tables);
    if (asText) names.emplace_back(document);
  };
  add(kGroupTable, kGroupDocument);
  if (mode != "communication_matrix") add(kTimeTables, kTimeDocument);
  if (mode != "communication_time") add(kMatrixTable, kMatrixDocument);
  return names;
}

}  // namespace rankscope::cluster
