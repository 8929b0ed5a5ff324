// memory_summary on worked examples and real dumps.
#include "rank_sketch.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::int64_t kMiB = 1 << 20;

/// 100 MiB are older than the capture. A block of 50 is gone before the peak, at which `aten::mm`
/// holds `peakMiB` less those 100. Then the cache is emptied.
RankProfile rankWithPeak(int id, std::int64_t peakMiB) {
  RankProfile rank;
  rank.info.rank = id;
  const auto sample = [&](Ns time, std::int64_t allocated, std::int64_t reserved) {
    rank.memorySamples.push_back(
        {time, 0, rank.strings.intern("PTA"), {allocated * kMiB, reserved * kMiB}});
  };
  sample(10, 150, 500);
  sample(20, 100, 500);
  sample(30, peakMiB, 500);
  sample(40, 100, 300);
  sample(41, 100, 200);
  rank.allocations = {{rank.strings.intern("aten::add"), 0, 50 * kMiB, 10, 20},
                      {rank.strings.intern("aten::mm"), 0, (peakMiB - 100) * kMiB, 30, 40}};
  return rank;
}

TEST(MemorySummary, PutsTheOutlierFirstAndNamesWhatHoldsItsPeak) {
  std::vector<RankProfile> ranks;
  for (const std::int64_t peak : {200, 400, 200})
    ranks.push_back(rankWithPeak(static_cast<int>(ranks.size()), peak));
  const Analysed result = analyse("memory_summary", std::move(ranks));
  EXPECT_THAT(result.rows("MemorySummary", {"rank", "peakAllocated", "peakReserved", "releases",
                                            "excess", "isOutlier"}),
              ElementsAre(RowIs(1, 400, 500, 1, 100, 1), RowIs(0, 200, 500, 1, 0, 0),
                          RowIs(2, 200, 500, 1, 0, 0)));
  EXPECT_THAT(result.table("MemorySummary").at(0, "fragmentation").real(), DoubleNear(20, 1e-9));
  const Rows holders = result.rows("MemoryPeakHolders", {"rank", "operator", "size", "share"});
  EXPECT_THAT(holders.at(0), RowIs(1, "aten::mm", 300, 75));
  EXPECT_THAT(holders.at(1), RowIs(1, "(allocated before the capture)", 100, 25));
  EXPECT_THAT(result.summary, ::testing::Contains(HasSubstr("1 of 3 ranks hold over 5% more")));
}

// The greatest values of `PTA+GE` in memory_record.csv, and in the table MEMORY_RECORD.
TEST(MemorySummary, ReadsBothFormats) {
  REQUIRE_SHARED_DATA();
  const auto expectPeaks = [](const char* dump, double allocated, double reserved) {
    const Analysed result = analyseDumps("memory_summary", realDump(dump));
    EXPECT_NEAR(result.table("MemorySummary").at(0, "peakAllocated").real(), allocated, 0.01);
    EXPECT_NEAR(result.table("MemorySummary").at(0, "peakReserved").real(), reserved, 0.01);
  };
  expectPeaks("pytorch-text-level1", 1261.04, 1526.75);
  expectPeaks("pytorch-db-level1", 1261.04, 1526.75);
}

}  // namespace
}  // namespace rankscope::testing
