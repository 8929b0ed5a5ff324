// The values of `-m` that stand for several analyses.
#pragma once

#include <array>

namespace rankscope {

inline constexpr const char* kAllMode = "all";
inline constexpr const char* kTimeMode = "communication_time";
inline constexpr const char* kMatrixMode = "communication_matrix";
inline constexpr std::array kClusterModes{kAllMode, kTimeMode, kMatrixMode};

/// All recipes.
inline constexpr const char* kEverything = "everything";

}  // namespace rankscope
