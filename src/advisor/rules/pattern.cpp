#include "advisor/rules/pattern.hpp"

#include <algorithm>
#include <optional>

#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

/// False if `repeats` is none of ``, `?`, `*`, `+`, `{n}` and `{m,n}`.
bool readRepeats(std::string_view repeats, PatternElement& element) {
  if (repeats.empty()) return true;
  if (repeats == "?" || repeats == "*" || repeats == "+") {
    element.least = repeats == "+" ? 1 : 0;
    element.most = repeats == "?" ? 1 : kMaxRepeats;
    return true;
  }
  if (!repeats.starts_with('{') || !repeats.ends_with('}')) return false;
  const std::vector<std::string_view> bounds = split(repeats.substr(1, repeats.size() - 2), ',');
  const std::int64_t least = parseInteger(bounds.front()).value_or(-1);
  const std::int64_t most = parseInteger(bounds.back()).value_or(-1);
  element.least = least;
  element.most = most;
  return bounds.size() <= 2 && 0 <= least && least <= most && element.most <= kMaxPatternLength;
}

std::optional<Pattern> parsePattern(std::string text) {
  std::erase_if(text, [](char c) { return c == '(' || c == ')'; });
  std::ranges::replace(text, '-', ' ');
  Pattern pattern;
  std::size_t least = 0;
  std::size_t most = 0;
  for (const std::string_view word : split(text, ' ')) {
    if (word.empty()) continue;
    const std::size_t namesEnd = std::min(word.find_first_of("?*+{"), word.size());
    PatternElement& element = pattern.emplace_back();
    for (const std::string_view name : split(word.substr(0, namesEnd), '|')) {
      if (name.empty()) return std::nullopt;
      element.names.emplace_back(name);
    }
    if (!readRepeats(word.substr(namesEnd), element)) return std::nullopt;
    least += element.least;
    most += element.most;
  }
  if (least == 0 || most > kMaxPatternLength) return std::nullopt;
  return pattern;
}

}  // namespace

std::vector<Pattern> patternsOf(const Rule& rule) {
  std::vector<Pattern> patterns;
  for (const std::string& text : rule.texts()) {
    std::optional<Pattern> pattern = parsePattern(text);
    if (!pattern) {
      rule.refuse(tr("a sequence of 1 to {} operators such as `a|b c? d`, not `{}`",
                     "由 1 到 {} 个算子组成的序列（如 `a|b c? d`），而不是 `{}`", kMaxPatternLength,
                     text));
    }
    patterns.push_back(std::move(*pattern));
  }
  return patterns;
}

}  // namespace rankscope::advisor
