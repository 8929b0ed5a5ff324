// How recipes spell values in text cells and on the terminal.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace rankscope::recipes {

/// Stands for a string that the dump does not give.
inline constexpr std::string_view kNotAvailable = "N/A";

/// Rounded to `decimals`, of which zeros after the first are dropped: `24.6`, `4.0`.
inline std::string unpadded(double value, int decimals) {
  std::string text = fmt::format("{:.{}f}", value, decimals);
  while (text.ends_with('0') && !text.ends_with(".0")) text.pop_back();
  return text;
}

/// 0 if `whole` is.
inline double percent(double part, double whole) {
  return whole == 0 ? 0 : part / whole * 100;
}

}  // namespace rankscope::recipes
