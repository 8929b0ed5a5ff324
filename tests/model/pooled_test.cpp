#include "rankscope/pooled.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <map>

#include "rankscope/columns.hpp"

namespace rankscope {
namespace {

using ::testing::ElementsAre;

/// Carries pools to their owners, and the owners' results back.
class Post final : public WorkerEmitter {
 public:
  void send(int rank, const SamplePool& pool) {
    rank_ = rank;
    pool.send(*this);
  }

  std::map<std::vector<std::string>, Pooled> combine(Holders holders = Holders::All) {
    for (const auto& [key, messages] : letters_)
      combinePooled({key, 0, messages, {}}, *this, holders);
    return results_;
  }

  void emit(Table /*rows*/) override {}
  void notify(Notice /*notice*/) override {}
  std::string stageFile(std::string_view /*relative*/) override { return {}; }
  void bytesToRoot(Bytes bytes) override {
    for (const Pooled& entry : unpack<std::vector<Pooled>>(bytes)) results_[entry.key] = entry;
  }

 private:
  void sendToOwner(std::string_view key, Bytes bytes, int /*round*/) override {
    letters_[std::string(key)].push_back({.rank = rank_, .bytes = std::move(bytes)});
  }

  int rank_ = 0;
  std::map<std::string, std::vector<Message>> letters_;
  std::map<std::vector<std::string>, Pooled> results_;
};

TEST(SamplePool, KeepsKeysApartAndListsEveryRankWithAnExtreme) {
  Post post;
  for (const int rank : {3, 5, 8}) {
    SamplePool pool;
    pool.add({"ab", ""}, std::vector<Ns>{rank == 5 ? 2 : 1, 10 * rank});
    pool.add({"ab", ""}, std::vector<Ns>{rank == 5 ? 2 : 1});
    pool.add({"a", "b"}, std::vector<Ns>{7});
    pool.add({"nothing"}, {});
    post.send(rank, pool);
  }
  const auto results = post.combine();
  ASSERT_EQ(results.size(), 2);
  const Pooled& mixed = results.at({"ab", ""});
  EXPECT_EQ(mixed.statistics.count, 9);
  EXPECT_THAT(mixed.minRanks, ElementsAre(3, 8));
  EXPECT_THAT(mixed.maxRanks, ElementsAre(8));
  EXPECT_THAT(post.combine(Holders::Lowest).at({"a", "b"}).maxRanks, ElementsAre(3));
}

TEST(SamplePool, GivesTheStatisticsOfAllSamplesHoweverTheyAreSpread) {
  EXPECT_TRUE(rc::check([] {
    const auto durations = rc::gen::container<std::vector<Ns>>(rc::gen::inRange<Ns>(-50, 1000));
    Post post;
    std::vector<double> all;
    for (int rank = 0; rank < 3; ++rank) {
      const std::vector<Ns> own = *durations;
      SamplePool pool;
      pool.add({"key"}, own);
      post.send(rank, pool);
      all.insert(all.end(), own.begin(), own.end());
    }
    RC_ASSERT(pack(post.combine()[{"key"}].statistics) == pack(summarize(all)));
  }));
}

TEST(Columns, ShowNanosecondsInTheUnitOfTheTextExport) {
  const Column mean = statisticsColumns(TextUnit::Ms).at(1);
  EXPECT_EQ(mean.textHeader, "Mean(Ms)");
  EXPECT_EQ(mean.textDivisor, 1e6);
  EXPECT_EQ(nsColumn("stdev", "").textHeader, "stdev(Us)");
}

TEST(Columns, SpellMicrosecondsExactly) {
  EXPECT_EQ(exactMicroseconds(1'736'414'119'653'955'680), "1736414119653955.68");
  EXPECT_EQ(exactMicroseconds(20'000), "20");
  EXPECT_EQ(exactMicroseconds(0), "0");
  EXPECT_EQ(exactMicroseconds(-5), "-0.005");
}

}  // namespace
}  // namespace rankscope
