#include "rankscope/settings.hpp"

#include <algorithm>

namespace rankscope {

std::vector<std::string> Settings::inputs() const {
  std::vector<std::string> all{input};
  all.insert(all.end(), moreInputs.begin(), moreInputs.end());
  return all;
}

bool Settings::exportsAs(Export format) const {
  return std::find(exports.begin(), exports.end(), format) != exports.end();
}

bool Settings::selects(int rank) const {
  return ranks.empty() || std::binary_search(ranks.begin(), ranks.end(), rank);
}

}  // namespace rankscope
