#include "input/microseconds.hpp"

#include <cmath>

#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

constexpr Ns kMaxMicroseconds = (Ns{1} << 62) / 1000 - 1;

}  // namespace

std::optional<Ns> checkedNsFromUs(double microseconds) {
  if (!(std::abs(microseconds) <= static_cast<double>(kMaxMicroseconds))) return std::nullopt;
  return nsFromUs(microseconds);
}

std::optional<Ns> parseMicroseconds(std::string_view text) {
  const std::size_t point = text.find('.');
  const auto whole = parseInteger(text.substr(0, point));
  const std::string_view fraction = point == std::string_view::npos ? "" : text.substr(point + 1);
  const auto decimals = fraction.empty() ? 0 : parseInteger(fraction);
  if (whole && *whole <= kMaxMicroseconds && decimals && fraction.size() <= 3 &&
      !text.starts_with('-') && !fraction.starts_with('-')) {
    constexpr Ns kScale[] = {0, 100, 10, 1};
    return *whole * 1000 + *decimals * kScale[fraction.size()];
  }
  const auto value = parseReal(text);
  return value ? checkedNsFromUs(*value) : std::nullopt;
}

}  // namespace rankscope::input
