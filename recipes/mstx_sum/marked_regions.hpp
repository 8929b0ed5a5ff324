// The regions of code that a rank's MSTX events enclose.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "rankscope/analysis.hpp"

namespace rankscope::recipes {

/// Where a region is timed: an index into `MarkedRegion::durations`.
enum Layer : std::uint8_t { Framework, Cann, Device };
inline constexpr std::array kLayers{Framework, Cann, Device};

struct MarkedRegion {
  std::string name{};  ///< numbered `_0`, `_1`, ... where a step has several of one name
  StepId step = 0;     ///< 0 outside every step
  /// Absent where the rank records the layer but not this region; 0 where it records none of it.
  std::array<std::optional<Ns>, kLayers.size()> durations{};
};

/// The pairs of `X_start` and `X_stop` in the order in which they close, then the ranges that
/// were given a stream. Warns of marks without a partner.
std::vector<MarkedRegion> markedRegions(const RankProfile& rank, Emitter& out);

}  // namespace rankscope::recipes
