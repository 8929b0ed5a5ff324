// Small helpers for the text in dumps and results. Letter case means ASCII letters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope {

std::string lowerCase(std::string_view text);
bool equalsIgnoringCase(std::string_view a, std::string_view b);
bool containsIgnoringCase(std::string_view text, std::string_view part);
/// Without white space at either end.
std::string_view trimmed(std::string_view text);
/// Empty pieces are kept.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Absent unless all of `text` is one number; a real must be finite.
std::optional<std::int64_t> parseInteger(std::string_view text);
std::optional<double> parseReal(std::string_view text);

/// `0,1,2` for the separator `,`.
std::string joinRanks(std::span<const int> ranks, std::string_view separator);
/// Ascending `ranks` as `0-7, 64`, cut short with `...` after `maxRanges` ranges.
std::string rankRanges(std::span<const int> ranks, std::size_t maxRanges = 8);

}  // namespace rankscope
