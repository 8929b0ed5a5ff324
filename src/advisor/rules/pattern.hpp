// The notation for sequences of operators: `slice|chunk neg cat mul{0,2} add type_as?`.
// msprof-analyze's spelling, `(slice|chunk)-neg-cat-(mul){0,2}-add`, means the same.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "rules/rule.hpp"

namespace rankscope::advisor {

/// `*` and `+` repeat at most this often.
inline constexpr std::size_t kMaxRepeats = 16;
/// Of a pattern's elements, each counted as often as it may repeat.
inline constexpr std::size_t kMaxPatternLength = 63;

struct PatternElement {
  std::vector<std::string> names{};  ///< any one of them
  std::size_t least = 1;
  std::size_t most = 1;
};

using Pattern = std::vector<PatternElement>;

/// The patterns that `rule` lists. Throws `UsageError` for one that is malformed or too long.
std::vector<Pattern> patternsOf(const Rule& rule);

}  // namespace rankscope::advisor
