// Dividing a JSON object that is too large to parse at once.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace rankscope::input {

/// Whether the members of the object under `key` may go to different pieces. The outermost object's
/// keys have `depth` 1; deeper ones are asked about only inside objects that may be divided.
using IsDivisible = bool (*)(std::size_t depth, std::string_view key);

/// `text` is the beginning of an object. Takes its whole members out, as an object of their own,
/// and leaves the beginning of another: `{"a":{"x":1,"y` gives `{"a":{"x":1}}` and leaves
/// `{"a":{"y`. Absent if no member is whole yet. Checks no syntax: a fault stays in one of the two.
std::optional<std::string> takeWholeMembers(std::string& text, IsDivisible isDivisible);

}  // namespace rankscope::input
