#include <gmock/gmock.h>

#include "rankscope/phases.hpp"
#include "rankscope/registry.hpp"
#include "testing/analysis.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

int scaledSum(const Received<int>& values, int factor, WorkerEmitter& /*out*/) {
  int sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) sum += values.value(i);
  return factor * sum;
}

/// Each rank sends its square to the key `even` or `odd`.
class Squares final : public Analysis {
 public:
  explicit Squares(const Settings& settings) : sendsBack_(settings.options.flag("send_back")) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    const int id = rank.info.rank;
    squares_.send(id % 2 == 0 ? "even" : "odd", id * id, out);
  }

  void reduce(Cluster& cluster) override {
    once = sum_.run(cluster, 1);
    tenfold = sum_.run(cluster, 10);
    passOn_.run(cluster);
    relayed = list_.run(cluster);
    labels = label_.run(cluster, std::vector{3, 99, 1}, {}, "rank", 100);
    ids = identify_.run(cluster, std::vector{2}, {});
  }

  std::vector<int> once;
  std::vector<int> tenfold;
  std::vector<std::string> relayed;
  std::map<int, std::string> labels;
  std::map<int, int> ids;

 private:
  bool sendsBack_;
  Channel<int> squares_{*this};
  Channel<std::string> senders_{*this};
  Combine<int, int(int)> sum_{squares_, scaledSum};
  Combine<int> passOn_{squares_, [this](const Received<int>& values, WorkerEmitter& out) {
                         if (sendsBack_) squares_.send("late", 0, out);
                         senders_.send(
                             "all", fmt::format("{} from {};", values.key(), values.rank(0)), out);
                       }};
  Combine<std::string, std::string()> list_{
      senders_, [](const Received<std::string>& words, WorkerEmitter& /*out*/) {
        return words.value(0) + words.value(1);
      }};
  Revisit<std::string(std::string, int)> label_{
      *this,
      [](const RankProfile& rank, const std::string& word, int offset, WorkerEmitter& /*out*/) {
        return fmt::format("{} {}", word, rank.info.rank + offset);
      }};
  Revisit<int()> identify_{
      *this, [](const RankProfile& rank, WorkerEmitter& /*out*/) { return rank.info.rank; }};
};

const Registration<Squares> registration(
    {.name = "squares", .options = {{"send_back", OptionType::Flag, "Misbehave"}}});

Analysed onFiveRanks(const Settings& settings = {}) {
  std::vector<RankProfile> ranks(5);
  for (int id = 0; id < 5; ++id) ranks[id].info.rank = id;
  return analyse("squares", std::move(ranks), settings);
}

TEST(DeclaredPhases, EachGetsItsOwnMessagesAndArguments) {
  const Analysed result = onFiveRanks();
  ASSERT_EQ(result.failure, "");
  const auto& squares = dynamic_cast<const Squares&>(*result.analysis);
  EXPECT_THAT(squares.once, ElementsAre(0 + 4 + 16, 1 + 9));
  EXPECT_THAT(squares.tenfold, ElementsAre(200, 100));
  EXPECT_THAT(squares.relayed, ElementsAre("even from 0;odd from 1;"));
  EXPECT_THAT(squares.labels, ElementsAre(Pair(1, "rank 101"), Pair(3, "rank 103")));
  EXPECT_THAT(squares.ids, ElementsAre(Pair(2, 2)));
}

TEST(DeclaredPhases, NoneSendsOnTheChannelThatItReads) {
  EXPECT_THAT(onFiveRanks(withOptions({{"send_back", "true"}})).failure, HasSubstr("later"));
}

}  // namespace
}  // namespace rankscope::testing
