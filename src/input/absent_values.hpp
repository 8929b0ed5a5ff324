// How the profilers, Python and spreadsheets spell a value that was not recorded.
#pragma once

#include <algorithm>
#include <string_view>

#include "rankscope/strings.hpp"

namespace rankscope::input {

inline bool meansAbsent(std::string_view cell) {
  constexpr std::string_view kSpellings[] = {"", "N/A", "NA", "#N/A", "NaN", "NULL", "None"};
  return cell.size() <= 4 && std::ranges::any_of(kSpellings, [&](std::string_view spelling) {
           return cell.size() == spelling.size() && equalsIgnoringCase(cell, spelling);
         });
}

}  // namespace rankscope::input
