#include "input/json_pieces.hpp"

#include <gmock/gmock.h>

#include "input/limits.hpp"
#include "input/summaries/summary_files.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// The piece, and what is left.
std::vector<std::string> divide(std::string text) {
  const auto isStep = [](std::size_t, std::string_view key) { return key.starts_with("step"); };
  const std::optional<std::string> piece = input::takeWholeMembers(text, isStep);
  return {piece.value_or("none"), text};
}

TEST(JsonPieces, RepeatTheKeysOfTheObjectsThatTheyDivide) {
  EXPECT_THAT(divide(R"({"a":1,"b":2,"c)"), ElementsAre(R"({"a":1,"b":2})", R"({"c)"));
  EXPECT_THAT(divide(R"({"step1":{"a":1},"step\"2":{"step3":{"b":[1,2],"c":{"x":1,"y)"),
              ElementsAre(R"({"step1":{"a":1},"step\"2":{"step3":{"b":[1,2]}}})",
                          R"({"step\"2":{"step3":{"c":{"x":1,"y)"));
}

TEST(JsonPieces, NeverDivideAStringAnArrayOrAnotherObject) {
  for (const char* text : {R"({"a\",\\":"},{")", R"({"step1":[1,{"step2":{"a":1,)",
                           R"({"op":{"step1":{"a":1,"b":2},)", "}]1,2", R"({"a\)"}) {
    EXPECT_THAT(divide(text), ElementsAre("none", text));
  }
}

class LargeSummary : public ::testing::Test {
 protected:
  /// Four ops in two steps, of which the second is longer than a piece.
  static std::string content() {
    const auto op = [](int number, std::size_t padding) {
      return fmt::format(
          R"j("op{0}@g": {{"Communication Time Info": {{"Elapse Time(ms)": {0}, "x": "{1}"}}}})j",
          number, std::string(padding, 'x'));
    };
    return fmt::format(
        "\xEF\xBB\xBF"
        R"({{"step1": {{"collective": {{{}, {}, {}}}}}, "step2": {{"p2p": {{{}}}}}}})",
        op(1, 0), op(2, input::kJsonPieceSize), op(3, 0), op(4, 0));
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

TEST_F(LargeSummary, IsReadInPieces) {
  EXPECT_THAT(read(content()), ElementsAre("1 op1 1", "1 op2 2", "1 op3 3", "2 op4 4"));
}

TEST_F(LargeSummary, ThatIsCutOffIsDamaged) {
  std::string json = content();
  json.pop_back();
  EXPECT_THAT([&] { read(json); }, ThrowsMessage<Error>(HasSubstr("cut off")));
}

}  // namespace
}  // namespace rankscope::testing
