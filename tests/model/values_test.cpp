// Tables, messages, options, statistics and HCCL's names.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "model/order_statistics.hpp"
#include "model/rank_list.hpp"
#include "rankscope/communication.hpp"
#include "rankscope/error.hpp"
#include "rankscope/message.hpp"
#include "rankscope/options.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/statistics.hpp"
#include "rankscope/strings.hpp"
#include "testing/rows.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

const Schema kThree = declareTable({.name = "Three", .columns = {{"a"}, {"b"}, {"c"}}});

/// Adds rows of cells of any kind, with few texts so that some repeat the one above.
void addRandomRows(Table& table, Rows& expected) {
  static const std::vector<std::string> kTexts{"", "a", "ab", std::string("\0\xc3\xbf", 3)};
  for (int rows = *rc::gen::inRange(0, 8); rows > 0; --rows) {
    std::vector<Cell> cells;
    for (int column = 0; column < 3; ++column) {
      const Cell choices[] = {Cell(), *rc::gen::arbitrary<std::int64_t>(),
                              *rc::gen::arbitrary<double>(), kTexts[*rc::gen::inRange(0, 4)]};
      cells.push_back(choices[std::min(*rc::gen::inRange(0, 6), 3)]);
    }
    table.addRow(cells);
    expected.emplace_back(cells.begin(), cells.end());
  }
}

std::vector<double> randomSample() {
  const auto numbers = *rc::gen::nonEmpty<std::vector<std::int16_t>>();
  return {numbers.begin(), numbers.end()};
}

TEST(Table, KeepsEveryCellThroughAppendingAndTravel) {
  EXPECT_TRUE(rc::check([] {
    Rows expected;
    Table first(kThree);
    Table second(kThree);
    addRandomRows(first, expected);
    addRandomRows(second, expected);
    first.append(unpack<Table>(pack(second)));
    RC_ASSERT(rowsOf(unpack<Table>(pack(first))) == expected);
  }));
}

TEST(Table, ReplacesBytesThatAreNotUtf8) {
  Table table(kThree);
  table.add("慢卡", "a\xc2", "\xff/b");
  EXPECT_THAT(rowsOf(table), ElementsAre(RowIs("慢卡", "a\uFFFD", "\uFFFD/b")));
}

TEST(Table, TakesNaNForNullAndRefusesWhatDoesNotFit) {
  Table table(kThree);
  table.add(std::nan(""), std::optional<int>(), Symbol());
  EXPECT_THAT(rowsOf(table), ElementsAre(RowIs(kNull, kNull, kNull)));
  EXPECT_THROW(table.add(1, 2), std::logic_error);
  EXPECT_THROW(table.at(0, "d"), std::out_of_range);
}

struct Parcel {
  std::vector<std::string> texts;
  std::vector<std::int64_t> block;
  std::optional<int> number;

  bool operator==(const Parcel&) const = default;
  void serialize(auto& archive) { archive(texts, Block(block), number); }
};

TEST(Messages, ArriveWholeOrNotAtAll) {
  EXPECT_TRUE(
      rc::check([](const std::vector<std::string>& texts, const std::vector<std::int64_t>& block) {
        const Parcel sent{texts, block, texts.size() % 2 == 0 ? std::optional(7) : std::nullopt};
        const Bytes bytes = pack(sent);
        RC_ASSERT(unpack<Parcel>(bytes) == sent);
        RC_ASSERT_THROWS(
            unpack<Parcel>(bytes.substr(0, *rc::gen::inRange<std::size_t>(0, bytes.size()))));
      }));
}

TEST(Options, TheLastValueCountsAndDefaultsFillTheRest) {
  EXPECT_TRUE(rc::check([](std::int64_t earlier, std::int64_t later) {
    Options given;
    given.add("n", std::to_string(earlier)).add("n", std::to_string(later));
    const Options options = given.completedBy({{"n", OptionType::Integer, "", "5"},
                                               {"x", OptionType::Real, "", "0.5"},
                                               {"f", OptionType::Flag}});
    RC_ASSERT(options.integer("n") == later && options.list("n").size() == 2U);
    RC_ASSERT(options.real("x") == 0.5 && !options.flag("f"));
  }));
}

TEST(Options, RefuseWhatIsNoNumber) {
  for (const char* value : {"", "1x", "nan", "inf", "1e999", "1,5"}) {
    EXPECT_THROW(Options().add("x", value).completedBy({{"x", OptionType::Real}}), UsageError)
        << value;
  }
  EXPECT_THROW(Options().add("n", "9223372036854775808").integer("n"), UsageError);
}

TEST(Options, KeepCountsAndSharesInRange) {
  const auto given = [](const char* value) { return Options().add("x", value); };
  EXPECT_EQ(given("1").positive("x"), 1);
  EXPECT_EQ(given("1").share("x"), 1);
  EXPECT_THROW(given("0").positive("x"), UsageError);
  EXPECT_THROW(given("1.01").share("x"), UsageError);
  EXPECT_THROW(given("-0.1").share("x"), UsageError);
}

TEST(Ranking, KeepsWhatAStableSortPutsFirst) {
  EXPECT_TRUE(rc::check([](std::vector<int> items, std::uint8_t limit) {
    const auto size = [](int item) { return item % 5; };
    std::vector<int> sorted = items;
    std::ranges::stable_sort(sorted, std::greater(), size);
    keepLargest(items, limit, size);
    RC_ASSERT(std::ranges::equal(items, leading(sorted, limit)));
  }));
}

TEST(RankLists, AreTheUnionOfTheirRangesAndReadBackAsPrinted) {
  EXPECT_TRUE(rc::check([] {
    std::set<int> all;
    std::string text;
    for (int ranges = *rc::gen::inRange(1, 6); ranges > 0; --ranges) {
      const int first = *rc::gen::inRange(0, 30);
      const int last = first + *rc::gen::inRange(0, 5);
      for (int rank = first; rank <= last; ++rank) all.insert(rank);
      text += fmt::format("{}-{}{}", first, last, ranges > 1 ? "," : "");
    }
    const std::vector<int> ranks(all.begin(), all.end());
    RC_ASSERT(parseRankList(text, "ranks") == ranks);
    RC_ASSERT(parseRankList(rankRanges(ranks), "ranks") == ranks);
    RC_ASSERT(parseRankList(joinRanks(ranks, ","), "ranks") == ranks);
  }));
}

TEST(RankLists, RefuseWhatTheyWouldHaveToGuess) {
  for (const char* text : {"", "-1", "1-", "3-1", "1-2-3", "1,,2", "1 2", "a", "0-99999999999"}) {
    EXPECT_THROW(parseRankList(text, "ranks"), UsageError) << text;
  }
}

TEST(Statistics, MatchAWorkedExample) {
  const Statistics result = summarize({9, 1, 4, 2});
  EXPECT_THAT(result, FieldsAre(4, 16, 4, 1, 1.75, 3, 5.25, 9, 38));
  EXPECT_THAT(result.sampleDeviation(), Optional(DoubleEq(std::sqrt(38.0 / 3))));
  EXPECT_EQ(summarize({1}).sampleDeviation(), std::nullopt);
  EXPECT_DOUBLE_EQ(robustDeviation({9, 1, 4, 2}), 1.5 * 1.4826);
  EXPECT_EQ(ratio(2, 3), 0.6667);
  EXPECT_EQ(ratio(2, 0), 0);
  EXPECT_EQ(roundTo(0.125, 2), 0.12);
}

TEST(Statistics, AreOrderedAndKeepTheirSpreadFarFromZero) {
  EXPECT_TRUE(rc::check([] {
    std::vector<double> values = randomSample();
    const Statistics near = summarize(values);
    RC_ASSERT(
        std::ranges::is_sorted(std::array{near.min, near.q1, near.median, near.q3, near.max}));
    RC_ASSERT(near.median == median(values));
    for (double& value : values) value += 1e12;
    RC_ASSERT(std::abs(summarize(values).populationDeviation() - near.populationDeviation()) <
              1e-3);
  }));
}

TEST(GroupHash, IsTheProfilersAndLeavesAHashAlone) {
  EXPECT_EQ(groupHash("group_name_0"), "5862276093215481612");
  EXPECT_EQ(groupHash("group_name_19"), "3985310405473756128");
  EXPECT_TRUE(rc::check([](const std::string& id) {
    const std::string hash = groupHash(id);
    RC_ASSERT(hash.find_first_not_of("0123456789") == std::string::npos);
    RC_ASSERT(groupHash(hash) == hash);
  }));
}

TEST(OpNames, GiveBackTheirFieldsAndKind) {
  const std::vector<std::pair<std::string, OpKind>> kinds{
      {"allReduce", OpKind::AllReduce}, {"reduceScatter", OpKind::ReduceScatter},
      {"reduce", OpKind::Reduce},       {"alltoallv", OpKind::AllToAll},
      {"send", OpKind::Send},           {"batchSendRecv", OpKind::BatchSendRecv},
      {"receive", OpKind::Receive},     {"barrier", OpKind::Other}};
  EXPECT_TRUE(rc::check([&](bool withIteration) {
    const auto [word, kind] = *rc::gen::elementOf(kinds);
    const std::string digits = fmt::format("{:03}", *rc::gen::inRange(0, 1000));
    const int index = *rc::gen::inRange(-1, 100000);
    const std::string name =
        fmt::format("hcom_{}__{}_{}{}", word, digits, index, withIteration ? "_1" : "");
    const OpName fields = parseOpName(name).value_or(OpName());
    RC_ASSERT(fields.type == "hcom_" + word + "_" && fields.groupDigits == digits &&
              fields.index == index);
    RC_ASSERT(opKind(name) == kind && opKind(lowerCase(name)) == kind);
  }));
}

TEST(OpNames, OfAnotherFormHaveNoFields) {
  for (const char* name : {"", "__", "HcclSend", "hcom_send__612", "hcom_send__x_1", "a__1_"}) {
    EXPECT_FALSE(parseOpName(name)) << name;
  }
}

}  // namespace
}  // namespace rankscope::testing
