// Times in text files.
#pragma once

#include <optional>
#include <string_view>

#include "rankscope/intervals.hpp"

namespace rankscope::input {

/// Microseconds as nanoseconds, exactly: `1715000000123456.789` has more digits than a double.
/// Absent unless `text` is a number within 146 years of zero, so that two can be added.
std::optional<Ns> parseMicroseconds(std::string_view text);
std::optional<Ns> checkedNsFromUs(double microseconds);

}  // namespace rankscope::input
