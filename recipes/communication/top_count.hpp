// The --top_num of hccl_sum and slow_link.
#pragma once

#include <cstddef>
#include <string>

#include "rankscope/analysis.hpp"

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

}  // namespace rankscope::recipes
