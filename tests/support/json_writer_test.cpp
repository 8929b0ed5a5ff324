#include "support/json_writer.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace rankscope {
namespace {

std::string example(JsonWriter::Spacing spacing) {
  JsonWriter json(spacing);
  json.beginObject().member("a", "x, \"y\":\n\xFF").anyKey("b\\").array(std::vector{-1, 2});
  return json.member("c", 2.0).member("d", JsonWriter::Raw{"[null,{}]"}).endObject().text();
}

TEST(JsonWriter, SpacesItsOwnPunctuationAlone) {
  EXPECT_EQ(example(JsonWriter::Spacing::Python),
            R"({"a": "x, \"y\":\n�", "b\\": [-1, 2], "c": 2.0, "d": [null,{}]})");
  EXPECT_EQ(example(JsonWriter::Spacing::None),
            R"({"a":"x, \"y\":\n�","b\\":[-1,2],"c":2.0,"d":[null,{}]})");
}

TEST(JsonWriter, GoesOnAfterMembersThatOthersWrite) {
  JsonWriter json;
  json.beginObject().leaveRoomForMembers().text() += R"("a": 1, "b": 2)";
  json.leaveRoomForMembers().text() += R"("c": 3)";
  EXPECT_EQ(json.member("d", 4).endObject().text(), R"({"a": 1, "b": 2, "c": 3, "d": 4})");
}

}  // namespace
}  // namespace rankscope
