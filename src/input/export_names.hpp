// The names that msprof gives to what it exports.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/intervals.hpp"
#include "rankscope/rank_info.hpp"

namespace rankscope::input {

/// `<stem>[_<device>[[_<model>]_<iteration>]][_slice_<k>][_<timestamp>]<extension>[.gz]`.
struct ExportName {
  std::vector<std::int64_t> ids{};  ///< those before the slice
  std::optional<std::int64_t> slice{};
  Ns time = 0;

  bool isOfOneIteration() const { return ids.size() > 1; }
};

std::optional<ExportName> parseExportName(std::string_view name, std::string_view stem,
                                          std::string_view extension);

/// The step of each of `files`, if they are exports of several iterations. Otherwise empty.
std::vector<StepId> iterationsOf(std::span<const std::string> files, std::string_view stem,
                                 std::string_view extension);

}  // namespace rankscope::input
