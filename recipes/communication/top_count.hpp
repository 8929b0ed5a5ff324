// The --top_num of hccl_sum and slow_link.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "rankscope/analysis.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::recipes {

inline constexpr std::size_t kDefaultTopCount = 15;

inline OptionSpec topCountOption(std::string help) {
  return {"top_num", OptionType::Integer, std::move(help), std::to_string(kDefaultTopCount)};
}

/// As in msprof-analyze, a number that is not positive means the default.
inline std::size_t topCount(std::int64_t given, Emitter& out) {
  if (given > 0) return given;
  out.notify({.cause = tr("--top_num {} is not positive, so {} is used",
                          "--top_num {} 不是正整数，改用 {}", given, kDefaultTopCount)});
  return kDefaultTopCount;
}

/// Leaves the first `count` of `values` in the order of `key`, sorted.
template <typename T>
void keepFirst(std::vector<T>& values, std::size_t count, const auto& key) {
  const auto end = values.begin() + static_cast<std::ptrdiff_t>(std::min(count, values.size()));
  std::ranges::partial_sort(values, end, {}, key);
  values.erase(end, values.end());
}

}  // namespace rankscope::recipes
