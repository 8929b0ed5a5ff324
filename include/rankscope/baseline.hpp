// The option by which an analysis of `rankscope cluster` is given an earlier run.
#pragma once

#include "rankscope/settings.hpp"

namespace rankscope {

inline constexpr const char* kBaselineOption = "bp";
/// Its `OptionSpec::shortNames`, so that it is spelled as in every other command.
inline constexpr const char* kBaselineSpellings = "bp,benchmark_path,benchmark_profiling_path";

inline OptionNames baselineOptionNames() {
  return {"-bp", "--benchmark_rank", "--benchmark_step_id"};
}

}  // namespace rankscope
