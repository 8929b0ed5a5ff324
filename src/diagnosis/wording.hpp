// The diagnosis in plain sentences.
#pragma once

#include <vector>

#include "diagnosis/verdict.hpp"
#include "rankscope/analysis.hpp"

namespace rankscope::diagnosis {

/// Fills `hosts`, `devices`, `headline` and `remedy`.
void putIntoWords(Verdict& verdict, const Cluster& cluster);

/// For the outcomes other than `Fault`. It names only what was checked.
Text headlineWithoutFault(const Diagnosis& diagnosis);
Text sentenceOf(const Unjudged& gap);
/// Faults with one price are told as one.
bool isToldWith(const Verdict& verdict, const Verdict& earlier);

Text sentenceOf(const Bubble& bubble);

/// For the terminal. Another capture of the input may forbid the all-clear.
std::vector<Text> linesOf(const Diagnosis& diagnosis, bool mayGiveAllClear = true);

}  // namespace rankscope::diagnosis
