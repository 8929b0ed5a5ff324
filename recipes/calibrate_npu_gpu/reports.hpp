// The tables of calibrate_npu_gpu, of which each rank has its own.
#pragma once

#include <span>
#include <vector>

#include "rankscope/table.hpp"
#include "recipes/calibrate_npu_gpu/pairing.hpp"

namespace rankscope::recipes {

enum class Platform : std::uint8_t { Npu, Gpu };

/// With `*` for the rank.
std::vector<Schema> calibrationTables();

Table platformReport(Platform platform, int rank, const OpTimes& rows);
Table comparisonReport(int rank, std::span<const PairedModule> modules);

}  // namespace rankscope::recipes
