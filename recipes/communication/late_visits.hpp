// Reading again the ranks that were late and those that waited, and bringing each pair together.
//
//   reduce    findReasons(suspects, cluster);
//   revisit   answerVisit(rank, request, thresholds, out);
//   combine   explainPair(gathered, thresholds, out);  // in kPairRound
#pragma once

#include <map>
#include <string>

#include "rankscope/analysis.hpp"
#include "recipes/communication/late_cause.hpp"

namespace rankscope::recipes {

inline constexpr int kPairRound = 1;

/// By a number of the caller's.
using Suspects = std::map<std::size_t, Lateness>;

/// By the same numbers. One whose slow rank could not be read has none.
std::map<std::size_t, Text> findReasons(Suspects suspects, Cluster& cluster);

void answerVisit(const RankProfile& rank, std::string_view request, const Thresholds& thresholds,
                 WorkerEmitter& out);
void explainPair(const Gathered& gathered, const Thresholds& thresholds, WorkerEmitter& out);

}  // namespace rankscope::recipes
