// What the files that make the sheets share.
#pragma once

#include <array>
#include <initializer_list>

#include "advisor/compare/detail/detail_sheets.hpp"
#include "advisor/compare/detail/rank_detail.hpp"

namespace rankscope::advisor {

/// The base's, then the comparison's.
template <typename T>
using Both = std::array<T, 2>;
inline constexpr Both<std::size_t> kBothSides{0, 1};

struct DetailPair {
  Both<const RankDetail*> sides;
  const DetailChoices& choices;

  const CallTree& tree(std::size_t side) const { return sides[side]->tree; }
};

using Headings = std::initializer_list<std::string_view>;

/// The columns `before`, those of each side, and `after`. If `namesSides`, the headings say whose
/// they are.
DetailSheet makeSheet(std::string name, Headings before, Headings ofSide, Headings after,
                      bool namesSides = false);

/// A row, cell by cell. It owns its texts.
class SheetRow {
 public:
  /// The sheet's next row, beginning with its number.
  static SheetRow numbered(const DetailSheet& sheet);

  SheetRow& add(const auto&... values) {
    (put(values), ...);
    return *this;
  }
  void appendTo(DetailSheet& sheet);

 private:
  void put(const auto& value) { cells_.emplace_back(value); }
  void put(const std::string& text);

  std::vector<Cell> cells_;
  std::vector<std::pair<std::size_t, std::string>> texts_;  ///< with their places
};

/// As Python rounds: by the exact value, so 0.215, which is a little less, gives 0.21.
double rounded(double value, int decimals);
/// The comparison's less the base's, to two decimals.
double difference(double base, double comparison);
/// The comparison's over the base's, to four decimals; 1 of two zeros, and infinite over 0.
double quotient(double base, double comparison);
/// The same, with `INF` for infinity.
Cell quotientCell(double base, double comparison);

/// A line of `Kernel Details`.
void describe(const RankDetail& rank, const Work& work, std::string& lines);

DetailSheet overallSheet(const DetailPair& pair);
DetailSheet communicationSheet(const DetailPair& pair);
DetailSheet kernelSheet(const DetailPair& pair);
DetailSheet apiSheet(const DetailPair& pair);
void addModuleSheets(const DetailPair& pair, std::vector<DetailSheet>& sheets);
void addOperatorSheets(const DetailPair& pair, bool ofTime, bool ofMemory,
                       std::vector<DetailSheet>& sheets);

}  // namespace rankscope::advisor
