// Thresholds and rule tables as a tree, which travels to the workers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/intervals.hpp"
#include "rankscope/text.hpp"

namespace rankscope {

/// The getters throw `UsageError`, naming the rule, for a value of the wrong form.
struct Rule {
  enum class Form : std::uint8_t { Null, Scalar, List, Map };

  Form form = Form::Null;
  std::string key{};
  std::string path{};  ///< `aicpu.min_duration_us`
  std::string scalar{};
  std::vector<Rule> children{};  ///< in the order of the file

  /// Null if there is none.
  const Rule* find(std::string_view child) const;
  Rule* find(std::string_view child);
  const Rule& operator[](std::string_view child) const;
  /// The entries of a map.
  const std::vector<Rule>& entries() const;

  const std::string& text() const;
  /// A list, or a single value as a list of one.
  std::vector<std::string> texts() const;
  /// A map of `en` and `cn`, or one text for both.
  Text wording() const;
  /// From 0 to 10^12.
  double number() const;
  std::int64_t whole(std::int64_t least = 0, std::int64_t most = 1'000'000'000'000) const;
  /// A number of microseconds.
  Ns duration() const { return nsFromUs(number()); }

  [[noreturn]] void refuse(const Text& expected) const;

  void serialize(auto& archive) { archive(form, key, path, scalar, children); }
};

/// Throws `UsageError` if `yaml` is malformed, or far larger than rules are.
Rule parseRules(const std::string& yaml);

/// Puts `changes` over `rules`. Throws `UsageError` for a key that `rules` lacks outside a table.
void overrideRules(Rule& rules, const Rule& changes);

const Rule& builtInRules();

/// The option in which the advisor hands its rules, packed, to every analysis of its run.
inline constexpr const char* kResolvedRules = "resolved_rules";

}  // namespace rankscope
