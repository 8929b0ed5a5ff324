#include "diagnosis/judge/outliers.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

namespace rankscope::diagnosis {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr Limits kLimits{.least = 0.05,
                         .leastOnce = 0.1,
                         .most = 100,
                         .deviations = 3,
                         .perTest = 0.5,
                         .standsApart = 3,
                         .few = 0.25,
                         .chance = 0.01,
                         .clearGap = 1.5,
                         .enoughClusters = 4};

std::vector<Series> seriesOf(const std::vector<std::vector<double>>& byRank) {
  std::vector<Series> all;
  all.reserve(byRank.size());
  for (int rank = 0; rank < std::ssize(byRank); ++rank)
    all.push_back({rank, 0, rank, byRank[rank]});
  return all;
}

std::vector<int> culpritsOf(const std::vector<std::vector<double>>& byRank) {
  std::vector<int> ranks;
  for (const Outlier& outlier : findOutliers(seriesOf(byRank), kLimits)) {
    if (!outlier.takesTurns) ranks.push_back(outlier.id);
  }
  return ranks;
}

TEST(Outliers, AreMeasuredFromTheirPeersInEachStep) {
  const auto found = findOutliers(seriesOf({{1, 2}, {1, 2}, {1.25, 2.5}, {1, 2}}), kLimits);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].id, 2);
  EXPECT_TRUE(found[0].isLasting);
  EXPECT_THAT(found[0].excess, ElementsAre(0.25, 0.5));
}

TEST(Outliers, MayBeTheMajority) {
  EXPECT_THAT(culpritsOf({{0}, {0.01}, {-0.01}, {0.6}, {0.5}, {0.7}, {0.8}, {0.9}}),
              ElementsAre(3, 4, 5, 6, 7));
}

TEST(Outliers, ThatTakeTurnsAreNoCulprits) {
  const std::vector<double> even{0, 0, 0};
  EXPECT_THAT(culpritsOf({{1, 0, 0}, even, even, even, even, even}), ElementsAre(0));
  EXPECT_THAT(culpritsOf({{1, 0, 0}, {0, 1, 0}, even, even, even, even}), IsEmpty());
}

TEST(Outliers, ThatComeAgainAndAgainTakeNoTurns) {
  std::vector byRank(8, std::vector<double>(20));
  for (const int step : {2, 7, 12, 17}) byRank[1][step] = byRank[6][step + 1] = 1;
  EXPECT_THAT(culpritsOf(byRank), ElementsAre(1, 6));
}

TEST(Outliers, NeedNotHaveEveryStep) {
  EXPECT_THAT(culpritsOf({{0, 0}, {0, NAN}, {NAN, 0.3}, {0, 0}}), ElementsAre(2));
}

TEST(Outliers, AreRareInNoiseOfAnyWidthAndFoundFarBeyondIt) {
  constexpr int kJobs = 300;
  std::mt19937 random(1);
  int falseAlarms = 0;
  int misses = 0;
  for (int job = 0; job < kJobs; ++job) {
    const double width = std::uniform_real_distribution(0.005, 0.2)(random);
    std::normal_distribution noise(0.0, width);
    std::vector<std::vector<double>> byRank(8U << (random() % 5),
                                            std::vector<double>(2 + random() % 6));
    for (std::vector<double>& values : byRank) {
      const double level = noise(random);
      for (double& value : values) value = level + noise(random);
    }
    falseAlarms += culpritsOf(byRank).empty() ? 0 : 1;
    for (double& value : byRank[3]) value += 0.05 + 15 * width;
    misses += std::ranges::count(culpritsOf(byRank), 3) == 0 ? 1 : 0;
  }
  EXPECT_LE(falseAlarms, kJobs * 3 / 100);
  EXPECT_LE(misses, kJobs / 50);
}

}  // namespace
}  // namespace rankscope::diagnosis
