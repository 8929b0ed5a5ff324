// The tables of a document under their sheet names, for the workbook and for `--agent`. Those of
// `Details` have fixed names, and are not among them.
#pragma once

#include <string>
#include <vector>

#include "advisor/outputs/outputs.hpp"

namespace rankscope::advisor {

struct NamedTable {
  std::string name;  ///< unique, and within Excel's limits
  Table rows;
  /// The same in every language and for every rank: a check's name, `kernels`, `problems`, ...
  std::string key{};
  const Table* englishRows = nullptr;  ///< of evidence, which lives in the document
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
