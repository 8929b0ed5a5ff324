#include "advisor/rules/version.hpp"

#include <algorithm>

#include "rankscope/strings.hpp"

namespace rankscope::advisor {

std::optional<Version> Version::parse(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  const std::vector<std::string_view> fields = split(trimmed(text), '.');
  if (fields.size() < 2) return std::nullopt;
  const std::optional<std::int64_t> major = parseInteger(fields[0]);
  const std::optional<std::int64_t> minor = parseInteger(fields[1]);
  if (!major || !minor) return std::nullopt;

  std::string_view last = fields.size() > 2 ? fields[2] : "0";
  const std::size_t letters = std::min(last.find_first_of(kDigits), last.size());
  last.remove_prefix(letters);
  Version version;
  version.fields_ = {*major, *minor, letters == 0 ? 1 : 0,
                     parseInteger(last.substr(0, last.find_first_not_of(kDigits))).value_or(0)};
  return version;
}

bool Version::operator<(const Version& later) const {
  return std::ranges::lexicographical_compare(fields_, later.fields_);
}

Version Version::ofKey(const Rule& entry) {
  if (const auto version = parse(entry.key)) return *version;
  entry.refuse(tr("named after a version, such as 8.0.RC1", "以版本号（如 8.0.RC1）为名的项"));
}

}  // namespace rankscope::advisor
