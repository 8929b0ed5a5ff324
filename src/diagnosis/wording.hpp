// The diagnosis in plain sentences.
#pragma once

#include <vector>

#include "diagnosis/verdict.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::diagnosis {

/// Fills `hosts`, `headline` and `remedy`.
void putIntoWords(Verdict& verdict, const Topology& topology);

Text sentenceOf(const Bubble& bubble);

/// For the terminal. Another capture of the input may forbid the all-clear.
std::vector<Text> linesOf(const Diagnosis& diagnosis, bool mayGiveAllClear = true);

}  // namespace rankscope::diagnosis
