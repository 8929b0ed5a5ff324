// The sheets of msprof-analyze's `compare`, for one rank of the benchmark (its "base") and one of
// the target (its "comparison").
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "rankscope/table.hpp"
#include "rankscope/text.hpp"

namespace rankscope::advisor {

struct DetailChoices;
struct RankDetail;

/// Its columns have names of their own, and msprof-analyze's as `textHeader`.
struct DetailSheet {
  Table rows{};
  std::size_t baseColumn = 0;  ///< the first of the base's; the comparison's follow them
  std::size_t sideWidth = 0;
  bool listsCalls = false;  ///< it has a row for each call, and is for the workbook alone
};

inline constexpr const char* kOverallSheet = "OverallMetrics";

struct Details {
  Text title{};
  std::string basePath{};
  std::string comparisonPath{};
  std::vector<DetailSheet> sheets{};
  std::vector<Text> remarks{};  ///< sentences on peak memory, and on what a side did not record

  /// Null if it was not made.
  const Table* overall() const;
};

/// Fills `sheets` and `remarks`.
Details compareInDetail(const RankDetail& base, const RankDetail& comparison,
                        const DetailChoices& choices);

}  // namespace rankscope::advisor
