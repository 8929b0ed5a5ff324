#include "recipes/shared/shortfall.hpp"

namespace rankscope::recipes {

CannotRun Shortfall::obstacle() const {
  return CannotRun(tr("the dumps have no {}", "数据中没有{}", what), remedy);
}

Notice Shortfall::warning(std::string_view recipe, int rank) const {
  return {.rank = rank,
          .cause = tr("left out of {}: no {}", "未计入 {}：没有{}", recipe, what),
          .remedy = remedy};
}

}  // namespace rankscope::recipes
