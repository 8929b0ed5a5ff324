// The diagnosis in plain sentences.
#pragma once

#include <vector>

#include "diagnosis/verdict.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::diagnosis {

/// Fills `hosts`, `headline` and `remedy`.
void putIntoWords(Verdict& verdict, const Topology& topology);

Text sentenceOf(const Bubble& bubble);

/// For the terminal.
std::vector<Text> linesOf(const Diagnosis& diagnosis);

}  // namespace rankscope::diagnosis
