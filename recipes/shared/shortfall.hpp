// What a recipe needs beyond whole parts of a dump, such as ranges of one MSTX domain.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "rankscope/analysis.hpp"

namespace rankscope::recipes {

struct Shortfall {
  Text what;    ///< what is missing, as it reads after "no"
  Text remedy;  ///< the setting that records it

  /// For when every rank falls short.
  CannotRun obstacle() const;
  /// For a rank that does while others do not.
  Notice warning(std::string_view recipe, int rank) const;
};

/// For recipes whose `map` sends one `std::optional<Summary>`, absent where the rank falls short.
/// Reports those ranks, and returns the others with their summaries.
template <typename Summary>
std::vector<std::pair<int, Summary>> summariesDespite(const Shortfall& shortfall, Cluster& cluster,
                                                      std::string_view recipe) {
  std::vector<std::pair<int, Summary>> summaries;
  std::vector<int> lacking;
  for (const Message& message : cluster.summaries()) {
    if (auto summary = message.as<std::optional<Summary>>()) {
      summaries.emplace_back(message.rank, std::move(*summary));
    } else {
      lacking.push_back(message.rank);
    }
  }
  if (summaries.empty()) throw shortfall.obstacle();
  for (const int rank : lacking) cluster.notify(shortfall.warning(recipe, rank));
  return summaries;
}

}  // namespace rankscope::recipes
