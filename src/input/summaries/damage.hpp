// Rows of ops and links that read well and cannot be true.
#pragma once

#include <cstddef>

#include "input/summaries/summary_files.hpp"

namespace rankscope::input {

// Each returns the number of rows that it found.

/// Keeps the first of the rows that are there twice.
std::size_t dropRepeats(OpTable& table);
std::size_t dropRepeats(LinkTable& table);

/// Makes the figures of a row `kBlank` if one is negative or too large to have been measured.
std::size_t blankImpossible(OpTable& table);
std::size_t blankImpossible(LinkTable& table);

}  // namespace rankscope::input
