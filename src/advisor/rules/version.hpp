// Versions of CANN and PyTorch, which select rules.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "rules/rule.hpp"

namespace rankscope::advisor {

/// 7.0.RC1 < 7.0.0 < 8.0.RC1 < 8.0.RC3 < 8.0.0 < 8.1.RC1
class Version {
 public:
  /// Absent unless `text` begins with two numbers. What follows the third field is ignored.
  static std::optional<Version> parse(std::string_view text);
  /// The key of an entry in a table by version. Throws `UsageError` if it is not one.
  static Version ofKey(const Rule& entry);

  bool operator<(const Version& later) const;

 private:
  std::array<std::int64_t, 4> fields_{};  // major, minor, whether released, patch or candidate
};

/// What is unknown counts as the newest.
struct Versions {
  std::optional<Version> cann{};
  std::optional<Version> torch{};

  bool hasCann(const Version& since) const { return !cann || !(*cann < since); }
};

}  // namespace rankscope::advisor
