// The text that `rankscope inspect` prints.
#pragma once

#include <span>
#include <vector>

#include "engine/catalog.hpp"
#include "input/probe.hpp"

namespace rankscope::cli {

/// `probes` are by rank, at least one. Long lists are cut short unless `eachRank` is set.
std::vector<Text> describeDumps(std::span<const input::Probe> probes, bool eachRank);

/// A numbered line for each; nothing if there is only one.
std::vector<Text> describeCaptures(const engine::Captures& captures);

}  // namespace rankscope::cli
