#include "advisor/compare/detail/alignment.hpp"

#include <gmock/gmock.h>

#include <random>
#include <string_view>

namespace rankscope::advisor {
namespace {

using Keys = std::vector<std::uint32_t>;

/// The letters that meet, with a dot for each that does not.
std::string aligned(std::string_view base, std::string_view comparison) {
  std::string shown;
  for (const Match& match :
       align(Keys(base.begin(), base.end()), Keys(comparison.begin(), comparison.end()))) {
    shown += match.base != kNoRow && match.comparison != kNoRow ? base[match.base] : '.';
  }
  return shown;
}

TEST(Alignment, MatchesTheLongestRunFirst) {
  EXPECT_EQ(aligned("qabxcd", "abycdf"), ".ab..cd.");
  EXPECT_EQ(aligned("xabc", "abcx"), ".abc.");
  EXPECT_EQ(aligned("", "ab"), "..");
}

TEST(Alignment, ListsEachPlaceOnceAndInOrder) {
  std::mt19937 random(17);
  for (int round = 0; round < 60; ++round) {
    Keys base(random() % 700);
    Keys comparison(random() % 700);
    for (Keys* keys : {&base, &comparison})
      std::ranges::generate(*keys, [&] { return random() % (1 + round % 6); });
    Row inBase = 0;
    Row inComparison = 0;
    for (const Match& match : align(base, comparison)) {
      const bool meets = match.base != kNoRow && match.comparison != kNoRow;
      ASSERT_TRUE(match.base == kNoRow || match.base == inBase++);
      ASSERT_TRUE(match.comparison == kNoRow || match.comparison == inComparison++);
      ASSERT_TRUE(!meets || base[match.base] == comparison[match.comparison]);
    }
    EXPECT_EQ(inBase, std::ssize(base));
    EXPECT_EQ(inComparison, std::ssize(comparison));
  }
}

}  // namespace
}  // namespace rankscope::advisor
