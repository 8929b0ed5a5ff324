// What a page shows in place of the names that workbooks and scripts know, which are
// msprof-analyze's.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rankscope/text.hpp"

namespace rankscope::report {

struct Heading {
  Text words{};
  std::string unit{};  ///< that the name gives or implies
};

/// Case, underscores and a unit in brackets do not count. Absent for a name that it does not know.
std::optional<Heading> headingOf(std::string_view column);

/// A check's title or a sheet's name, with Chinese where its stored form has none.
Text titleOf(const Text& stored);

}  // namespace rankscope::report
