#include "rankscope/options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rankscope/error.hpp"
#include "rankscope/strings.hpp"

namespace rankscope {

void refuseOption(std::string_view name, std::string_view value, const Text& expected) {
  throw UsageError(tr("--{} cannot be '{}'", "--{} 不能为 '{}'", name, value),
                   tr("give {}", "请指定{}", expected));
}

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
      refuseOption(spec.name, value,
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
  refuseOption(name, text(name), tr("a whole number", "整数"));
}

double Options::real(std::string_view name) const {
  if (const auto value = parseReal(text(name))) return *value;
  refuseOption(name, text(name), tr("a number", "数字"));
}

std::int64_t Options::positive(std::string_view name) const {
  if (const std::int64_t value = integer(name); value > 0) return value;
  refuseOption(name, text(name), tr("a positive number", "正整数"));
}

double Options::share(std::string_view name) const {
  if (const double value = real(name); 0 <= value && value <= 1) return value;
  refuseOption(name, text(name), tr("a number from 0 to 1", " 0 到 1 之间的数"));
}

std::vector<std::string> Options::list(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : entries_) {
    if (key == name) values.push_back(value);
  }
  return values;
}

}  // namespace rankscope
