// The text that `rankscope inspect` prints.
#pragma once

#include <span>
#include <vector>

#include "input/probe.hpp"

namespace rankscope::cli {

/// `probes` are by rank, at least one. Long lists are cut short unless `eachRank` is set.
std::vector<Text> describeDumps(std::span<const input::Probe> probes, bool eachRank);

}  // namespace rankscope::cli
