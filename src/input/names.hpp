// What the names in a dump tell.
#pragma once

#include <optional>
#include <string_view>

#include "rankscope/intervals.hpp"

namespace rankscope::input {

std::string_view fileName(std::string_view path);
std::string_view parentOf(std::string_view path);

/// What lies between `prefix` and `suffix`, if `name` has both.
std::optional<std::string_view> between(std::string_view name, std::string_view prefix,
                                        std::string_view suffix);
/// The same, if it is a number that can be a rank or a device id.
std::optional<int> numberBetween(std::string_view name, std::string_view prefix,
                                 std::string_view suffix = "");

/// Whether the profiler gives dumps names like this one.
bool isNamedLikeDump(std::string_view name);
/// From `rank3`, `rank_3_ascend_pt` or `rank-3.zip`.
std::optional<int> rankInFolderName(std::string_view path);

/// `<worker>_<pid>_<timestamp>_ascend_pt`, `PROF_<n>_<timestamp>_<letters>` and the like.
struct StampedName {
  std::string_view before;  ///< the fields before the timestamp
  Ns time = 0;              ///< taken as UTC
};
std::optional<StampedName> parseStampedName(std::string_view name);

}  // namespace rankscope::input
