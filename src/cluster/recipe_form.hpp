// The communication tables are also recipes of their own, which differ from the modes' analyses
// only in having CSV files where the modes have JSON documents, and in a line on the terminal.
#pragma once

#include <cstdint>
#include <string>

#include "rankscope/table.hpp"

namespace rankscope::cluster {

enum class Form : std::uint8_t { Mode, Recipe };

inline constexpr const char* kCommunicationCategory = "Communication";
inline constexpr const char* kGroupRecipe = "communication_group_map";

inline Schema inForm(Form form, const Schema& table, std::string recipeFile) {
  if (form == Form::Mode) return table;
  TableSchema withFile = *table;
  withFile.textFile = std::move(recipeFile);
  return declareTable(std::move(withFile));
}

}  // namespace rankscope::cluster
