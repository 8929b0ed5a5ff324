// What `--timings` prints.
#pragma once

#include "engine/timings.hpp"

namespace rankscope::cli {

/// A small table on stderr.
void printTimings(const engine::Timings& timings);

}  // namespace rankscope::cli
