#include "input/json_file.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <bit>
#include <cmath>

#include "input/limits.hpp"
#include "input/summaries/summary_files.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(JsonFile, VisitsTheMembersOfDividedObjects) {
  const TempDir folder;
  putFile(folder / "a.json",
          R"({"a": 1, "step1": {"step\"2": {"b": [1, {"step3": {}}]}, "step4": {}, "step5": null},
              "op": {"step6": {"c": true}}})");
  std::vector<std::string> visited;
  input::forEachJsonMember(
      folder / "a.json", [](std::size_t, std::string_view key) { return key.starts_with("step"); },
      [&](std::span<const std::string> keys, const input::JsonValue& value) {
        visited.push_back(fmt::format("{} {}", fmt::join(keys, "/"), input::jsonOf(value)));
      });
  EXPECT_THAT(visited, ElementsAre("a 1", R"(step1/step"2/b [1,{"step3":{}}])", "step1/step5 null",
                                   R"(op {"step6":{"c":true}})"));
}

TEST(JsonFile, KeepsEveryDigitOfANumber) {
  for (const char* number : {"18446744073709551615", "-9223372036854775808", "0"})
    EXPECT_EQ(input::textOf(input::parseJson(number, "")), number);
  EXPECT_TRUE(rc::check([](std::uint64_t bits) {
    const auto number = std::bit_cast<double>(bits * 0x9E3779B97F4A7C15);
    RC_PRE(std::isnormal(number));
    const input::JsonValue* value = input::parseJson(fmt::format("{}", number), "");
    RC_ASSERT(value != nullptr && input::realOf(*value) == number);
  }));
}

TEST(JsonFile, RefusesWhatIsNotJson) {
  using namespace std::string_view_literals;
  for (const std::string_view text : {""sv, "{"sv, "{} {}"sv, "{}\0x"sv, "\"\xFF\""sv, "1e999"sv})
    EXPECT_EQ(input::parseJson(text, ""), nullptr) << text;
  EXPECT_THROW(input::parseJson(std::string(input::kMaxJsonDepth + 1, '['), ""), input::LimitError);
}

/// Its parameter is the padding, by which a file is parsed in memory or as a stream.
class SummaryFile : public ::testing::TestWithParam<std::size_t> {
 protected:
  /// Four ops in two steps.
  static std::string content() {
    const auto op = [](int number) {
      return fmt::format(
          R"j("op{0}@g": {{"Communication Time Info": {{"Elapse Time(ms)": {0}5e-1}}}})j", number);
    };
    return fmt::format(
        "\xEF\xBB\xBF"
        R"({{"step1": {{"collective": {{{}, {}, {}}}}},{} "step2": {{"p2p": {{{}}}}}}})",
        op(1), op(2), op(3), std::string(GetParam(), ' '), op(4));
  }
  std::vector<std::string> read(const std::string& json) const {
    putFile(folder / "communication.json", json);
    StringPool strings;
    const input::OpTable table =
        input::readCommunicationJson(folder / "communication.json", strings);
    std::vector<std::string> ops;
    ops.reserve(table.ops.size());
    for (const OpSummary& op : table.ops) {
      ops.push_back(fmt::format("{} {} {}", op.step, op.name.view(), op.elapsedMs));
    }
    return ops;
  }

  TempDir folder;
};

INSTANTIATE_TEST_SUITE_P(OfAnySize, SummaryFile, ::testing::Values(0, input::kMaxJsonInMemory));

TEST_P(SummaryFile, IsRead) {
  EXPECT_THAT(read(content()), ElementsAre("1 op1 1.5", "1 op2 2.5", "1 op3 3.5", "2 op4 4.5"));
}

TEST_P(SummaryFile, IsRefusedIfDamaged) {
  std::string json = content();
  json.pop_back();
  EXPECT_THAT([&] { read(json); }, ThrowsMessage<Error>(HasSubstr("cut off")));
  json[json.find("op2")] = '\xFF';
  EXPECT_THAT([&] { read(json + '}'); }, ThrowsMessage<Error>(HasSubstr("not UTF-8")));
}

}  // namespace
}  // namespace rankscope::testing
