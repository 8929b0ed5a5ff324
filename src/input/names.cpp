#include "input/names.hpp"

#include <algorithm>
#include <chrono>

#include "input/info_files.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

/// `YYYYMMDDhhmmss`, with or without milliseconds.
std::optional<Ns> parseTimestamp(std::string_view digits) {
  using namespace std::chrono;
  if ((digits.size() != 14 && digits.size() != 17) || !parseInteger(digits)) return std::nullopt;
  const auto field = [&](std::size_t start, std::size_t length) {
    return static_cast<int>(parseInteger(digits.substr(start, length)).value_or(0));
  };
  const year_month_day date = year(field(0, 4)) / field(4, 2) / field(6, 2);
  if (!date.ok() || date.year() < year(1971) || date.year() > year(2200)) return std::nullopt;
  return nanoseconds(sys_days(date).time_since_epoch() + hours(field(8, 2)) +
                     minutes(field(10, 2)) + seconds(field(12, 2)) + milliseconds(field(14, 3)))
      .count();
}

}  // namespace

std::string_view fileName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string_view parentOf(std::string_view path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

std::optional<std::string_view> between(std::string_view name, std::string_view prefix,
                                        std::string_view suffix) {
  if (!name.starts_with(prefix)) return std::nullopt;
  name.remove_prefix(prefix.size());
  if (!name.ends_with(suffix)) return std::nullopt;
  return name.substr(0, name.size() - suffix.size());
}

std::optional<int> numberBetween(std::string_view name, std::string_view prefix,
                                 std::string_view suffix) {
  return asIndex(parseInteger(between(name, prefix, suffix).value_or("")));
}

bool isNamedLikeDump(std::string_view name) {
  return name.ends_with("ascend_pt") || name.ends_with("ascend_ms") || name.starts_with("PROF_");
}

std::optional<int> rankInFolderName(std::string_view path) {
  const std::string name = lowerCase(fileName(path));
  std::string_view rest = between(name, "rank", "").value_or("");
  if (rest.starts_with('_') || rest.starts_with('-')) rest.remove_prefix(1);
  return asIndex(parseInteger(rest.substr(0, rest.find_first_of("_."))));
}

std::optional<StampedName> parseStampedName(std::string_view name) {
  std::optional<StampedName> last;
  for (const std::string_view field : split(name, '_')) {
    if (const auto time = parseTimestamp(field.substr(0, field.find('.')))) {
      const std::size_t start = field.data() - name.data();
      last = {name.substr(0, start == 0 ? 0 : start - 1), *time};
    }
  }
  return last;
}

}  // namespace rankscope::input
