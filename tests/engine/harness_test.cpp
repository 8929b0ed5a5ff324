#include "rankscope/registry.hpp"
#include "testing/analysis.hpp"

namespace rankscope::testing {
namespace {

using ::testing::_;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const Schema kCounts = declareTable(
    {.name = "Counts", .columns = {{"rank", ColumnType::Integer}, {"name"}, {"half"}, {"none"}}});

class CountKernels final : public Analysis {
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    Table rows(kCounts);
    rows.add(rank.info.rank, rank.kernels.front().name, rank.kernels.size() / 2.0, std::nullopt);
    out.emit(std::move(rows));
  }
};

const Registration<CountKernels> registration({.name = "count_kernels", .needs = Part::Kernels});

std::vector<RankProfile> ranksWithKernels(const std::vector<int>& counts) {
  std::vector<RankProfile> ranks(counts.size());
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    ranks[i].info.rank = static_cast<int>(i);
    ranks[i].kernels.resize(counts[i]);
    for (Kernel& kernel : ranks[i].kernels) kernel.name = ranks[i].strings.intern("add");
  }
  return ranks;
}

TEST(HandMadeRanks, GoThroughTheEngine) {
  const Analysed result = analyse("count_kernels", ranksWithKernels({1, 0, 4}));
  EXPECT_THAT(result.rows("Counts"), ElementsAre(RowIs(0, "add", Near(0.5, 0.01), kNull),
                                                 RowIs(2, TextThat(HasSubstr("dd")), 2, _)));
  EXPECT_THAT(result.notices, ElementsAre(HasSubstr("rank 1: left out of count_kernels")));
}

TEST(HandMadeRanks, WithoutTheDataGiveAFailure) {
  EXPECT_THAT(analyse("count_kernels", ranksWithKernels({0})).failure, HasSubstr("cannot run"));
}

}  // namespace
}  // namespace rankscope::testing
