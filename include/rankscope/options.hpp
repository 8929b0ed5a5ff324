// Command-line options, declared as data by commands and analyses.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankscope/text.hpp"

namespace rankscope {

/// A `List` is text that may be given several times.
enum class OptionType : std::uint8_t { Flag, Integer, Real, Text, List };

struct OptionSpec {
  std::string name;  ///< without the dashes: `top_num`
  OptionType type = OptionType::Text;
  std::string help{};
  std::string defaultValue{};  ///< as it would be typed; empty if there is none
  bool required = false;
  std::string shortNames{};            ///< separated by commas: `d`, `bp`, `v,V`
  std::vector<std::string> choices{};  ///< the only values allowed, if not empty
};

/// Values by option name. The getters throw `UsageError` for a value of the wrong form.
class Options {
 public:
  /// The last value given counts, except in `list`.
  Options& add(std::string name, std::string value = "true");
  /// These values with the defaults of `specs`. Throws `UsageError` if a required one is missing
  /// or one does not fit its type or choices.
  Options completedBy(const std::vector<OptionSpec>& specs) const;

  bool has(std::string_view name) const;
  bool flag(std::string_view name) const { return text(name) == "true"; }
  /// Empty if absent.
  std::string text(std::string_view name) const;
  std::int64_t integer(std::string_view name) const;
  double real(std::string_view name) const;
  /// A whole number from 1.
  std::int64_t positive(std::string_view name) const;
  /// A number from 0 to 1.
  double share(std::string_view name) const;
  std::vector<std::string> list(std::string_view name) const;

  const std::vector<std::pair<std::string, std::string>>& entries() const { return entries_; }
  void serialize(auto& archive) { archive(entries_); }

 private:
  std::vector<std::pair<std::string, std::string>> entries_;
};

/// Throws `UsageError`: "--name cannot be 'value'; give `expected`".
[[noreturn]] void refuseOption(std::string_view name, std::string_view value, const Text& expected);

}  // namespace rankscope
