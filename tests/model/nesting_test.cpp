#include "rankscope/nesting.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

namespace rankscope {
namespace {

using ::testing::ElementsAre;

std::vector<ThreadSpan> anySpans() {
  std::vector<ThreadSpan> spans(*rc::gen::inRange(0, 12));
  for (ThreadSpan& span : spans) {
    const Ns start = *rc::gen::inRange(0, 10);
    span = {{start, start + *rc::gen::inRange(0, 10)}, *rc::gen::inRange(0, 2)};
  }
  return spans;
}

TEST(Nesting, NestsEqualIntervalsButNeitherOverlapsNorOtherThreads) {
  const std::vector<ThreadSpan> spans{
      {{2, 4}, 1}, {{0, 10}, 1}, {{0, 10}, 1}, {{3, 4}, 2}, {{8, 12}, 1}};
  const Nesting nesting = nest(spans);
  EXPECT_THAT(nesting.parents, ElementsAre(2, kNoRow, 1, kNoRow, kNoRow));
  EXPECT_THAT(nesting.order, ElementsAre(1, 2, 0, 3, 4));
}

TEST(Nesting, FindsTheHoldersThatASearchOfAllPairsFinds) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<ThreadSpan> outer = anySpans();
    const std::vector<ThreadSpan> inner = anySpans();
    const std::vector<Row> holders = innermostHolders(outer, inner);
    for (std::size_t i = 0; i < inner.size(); ++i) {
      Row innermost = kNoRow;
      for (const Row row : nest(outer).order) {
        if (outer[row].thread == inner[i].thread && outer[row].span.holds(inner[i].span)) {
          innermost = row;
        }
      }
      RC_ASSERT(holders[i] == innermost);
    }
  }));
}

}  // namespace
}  // namespace rankscope
