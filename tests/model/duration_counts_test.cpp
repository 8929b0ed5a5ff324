#include "model/duration_counts.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>

#include "rankscope/message.hpp"

namespace rankscope {
namespace {

TEST(PackedDurations, ComeBackSortedWhateverTheirSizeAndSign) {
  EXPECT_TRUE(rc::check([](std::vector<Ns> durations) {
    std::string bytes;
    appendPacked(bytes, durations);
    std::ranges::sort(durations);
    RC_ASSERT(unpackDurations(bytes) == durations);
  }));
}

TEST(PackedDurations, TakeAByteForASmallGap) {
  std::string bytes;
  appendPacked(bytes, {1'000'127, 1'000'000, 1'000'000});
  EXPECT_EQ(bytes.size(), 3 + 1 + 1);
}

TEST(DurationCounts, GiveTheStatisticsOfTheDurationsThemselves) {
  for (const Ns distinct : {1, 7, 5000, 1'000'000'000}) {
    std::mt19937_64 random(distinct);
    DurationCounts counts;
    std::vector<double> all;
    for (int rank = 0; rank < 14; ++rank) {
      std::vector<Ns> own(1001);
      for (Ns& duration : own) duration = static_cast<Ns>(random() % distinct) - 3;
      counts.add(own);
      all.insert(all.end(), own.begin(), own.end());
    }
    EXPECT_EQ(pack(counts.statistics()), pack(summarize(all))) << distinct;
  }
}

}  // namespace
}  // namespace rankscope
