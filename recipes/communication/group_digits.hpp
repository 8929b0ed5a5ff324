// How op names abbreviate their group.
#pragma once

#include <algorithm>
#include <string_view>

namespace rankscope::recipes {

/// The last three digits of a group's hash, which several groups may share.
inline std::string_view groupDigits(std::string_view hash) {
  return hash.substr(hash.size() - std::min<std::size_t>(hash.size(), 3));
}

}  // namespace rankscope::recipes
