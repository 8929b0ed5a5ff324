#include "rankscope/settings.hpp"

#include <algorithm>

namespace rankscope {

bool Settings::exportsAs(Export format) const {
  return std::find(exports.begin(), exports.end(), format) != exports.end();
}

bool Settings::selects(int rank) const {
  return ranks.empty() || std::binary_search(ranks.begin(), ranks.end(), rank);
}

}  // namespace rankscope
