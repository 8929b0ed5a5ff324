// Text within Excel's limits, which count UTF-16 code units.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace rankscope::output {

/// Bytes that are not UTF-8 become U+FFFD. Text too long for a cell is cut, and says so.
std::string cellText(std::string_view text);

/// Hands out the names of one workbook's sheets.
class SheetNames {
 public:
  /// As much of `wanted` as Excel allows, followed by ` (2)`, ` (3)`, ... if that is taken.
  std::string claim(std::string_view wanted);

 private:
  std::set<std::u32string> taken_{U"history"};  // Excel keeps that one for itself
};

}  // namespace rankscope::output
