// Every table of a document under its sheet name, for the workbook and for `--agent`.
#pragma once

#include <string>
#include <vector>

#include "advisor/outputs/outputs.hpp"

namespace rankscope::advisor {

struct NamedTable {
  std::string name;  ///< unique, and within Excel's limits
  Table rows;
};

struct Sheets {
  std::vector<NamedTable> all;
  std::vector<std::vector<std::string>> ofFindings;  ///< the names of each finding's evidence
  std::vector<std::string> ofOverviews;
  std::vector<std::string> ofComparisons;
};

Sheets sheetsOf(const Document& document);

/// `ranks 0-7: reason; remedy`, without the ranks if the check ran on none for that one reason.
Text describe(const Skip& skip, const CheckStatus& check);

}  // namespace rankscope::advisor
