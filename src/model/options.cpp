#include "rankscope/options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rankscope/error.hpp"
#include "rankscope/strings.hpp"

namespace rankscope {
namespace {

[[noreturn]] void refuse(std::string_view name, std::string_view value, const Text& expected) {
  throw UsageError(tr("--{} cannot be '{}'", "--{} 不能为 '{}'", name, value),
                   tr("give {}", "请指定{}", expected));
}

}  // namespace

Options& Options::add(std::string name, std::string value) {
  entries_.emplace_back(std::move(name), std::move(value));
  return *this;
}

Options Options::completedBy(const std::vector<OptionSpec>& specs) const {
  Options result = *this;
  for (const OptionSpec& spec : specs) {
    if (!has(spec.name)) {
      if (spec.required) {
        throw UsageError(tr("--{} is required", "必须指定 --{}", spec.name),
                         tr("--help says what to give", "请用 --help 查看说明"));
      }
      if (!spec.defaultValue.empty()) result.add(spec.name, spec.defaultValue);
      continue;
    }
    if (spec.type == OptionType::Integer) integer(spec.name);
    if (spec.type == OptionType::Real) real(spec.name);
    const std::string value = text(spec.name);
    if (!spec.choices.empty() && std::count(spec.choices.begin(), spec.choices.end(), value) == 0) {
      refuse(spec.name, value,
             tr("one of {}", "以下之一：{}", fmt::to_string(fmt::join(spec.choices, ", "))));
    }
  }
  return result;
}

bool Options::has(std::string_view name) const {
  return !list(name).empty();
}

std::string Options::text(std::string_view name) const {
  const std::vector<std::string> values = list(name);
  return values.empty() ? "" : values.back();
}

std::int64_t Options::integer(std::string_view name) const {
  if (const auto value = parseInteger(text(name))) return *value;
  refuse(name, text(name), tr("a whole number", "整数"));
}

double Options::real(std::string_view name) const {
  if (const auto value = parseReal(text(name))) return *value;
  refuse(name, text(name), tr("a number", "数字"));
}

std::vector<std::string> Options::list(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : entries_) {
    if (key == name) values.push_back(value);
  }
  return values;
}

std::vector<int> parseRankList(std::string_view text, std::string_view option) {
  constexpr std::int64_t kRankLimit = 1 << 22;
  std::vector<std::pair<int, int>> ranges;
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> ends = split(item, '-');
    const auto first = parseInteger(trimmed(ends.front()));
    const auto last = parseInteger(trimmed(ends.back()));
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= kRankLimit) {
      refuse(option, item,
             tr("ranks and ranges below {}, as in 0-7,64", "小于 {} 的 rank 或范围，如 0-7,64",
                kRankLimit));
    }
    ranges.emplace_back(*first, *last);
  }
  std::sort(ranges.begin(), ranges.end());
  std::vector<int> ranks;
  for (const auto& [first, last] : ranges) {
    for (int rank = ranks.empty() ? first : std::max(first, ranks.back() + 1); rank <= last;
         ++rank) {
      ranks.push_back(rank);
    }
  }
  return ranks;
}

}  // namespace rankscope
