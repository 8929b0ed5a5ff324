// JSON that is written in order, because it is too large to build as a document, holds pieces that
// are JSON already, or must be spelled as Python spells it.
//
//   json.beginObject().member("name", name).key("ranks").array(ranks).endObject();
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace rankscope {

class JsonWriter {
 public:
  /// `Python` has a space after each comma and colon.
  enum class Spacing : std::uint8_t { Python, None };
  /// A value that is JSON text.
  struct Raw {
    std::string_view json;
  };
  /// A key that needs no escaping, as a literal does.
  struct PlainKey {
    consteval PlainKey(const char* literal) : text(literal) {}
    std::string_view text;
  };

  explicit JsonWriter(Spacing spacing = Spacing::Python);
  JsonWriter(JsonWriter&&) noexcept;
  JsonWriter& operator=(JsonWriter&&) noexcept;
  ~JsonWriter();

  JsonWriter& beginObject();
  JsonWriter& endObject();
  JsonWriter& beginArray();
  JsonWriter& endArray();
  JsonWriter& key(PlainKey name);
  JsonWriter& anyKey(std::string_view name);
  /// Counts one or more members as written. The caller puts their text after `text()`.
  JsonWriter& leaveRoomForMembers();

  /// Spelled as by `appendJsonString` and `appendReal`.
  JsonWriter& value(std::string_view text);
  JsonWriter& value(double number);
  JsonWriter& value(std::integral auto number) {
    return integer(static_cast<std::int64_t>(number));
  }
  JsonWriter& value(Raw raw);

  JsonWriter& member(PlainKey name, const auto& content) { return key(name).value(content); }
  JsonWriter& array(const auto& values) {
    beginArray();
    for (const auto& each : values) value(each);
    return endArray();
  }

  /// What has been written. The caller may take it away at any time.
  std::string& text();

 private:
  struct State;

  JsonWriter& integer(std::int64_t number);

  std::unique_ptr<State> state_;
};

}  // namespace rankscope
