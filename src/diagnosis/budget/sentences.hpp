// The budget and the opportunities in words.
#pragma once

#include <vector>

#include "diagnosis/verdict.hpp"

namespace rankscope::diagnosis {

/// "A step takes 809.9 ms on an average rank: 39% compute, 12% transfer, ..."
Text summaryOfBudget(const Diagnosis& diagnosis);
Text sentenceOf(const FlopUtilisation& utilisation);

/// For the terminal: a line for each part.
std::vector<Text> linesOfBudget(const Diagnosis& diagnosis);
/// For the terminal: the imbalances and the three greatest opportunities, ranked by their gain.
std::vector<Text> linesOfGains(const Diagnosis& diagnosis);

}  // namespace rankscope::diagnosis
