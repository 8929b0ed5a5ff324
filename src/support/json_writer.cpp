#include "support/json_writer.hpp"

#include <rapidjson/writer.h>

#include "support/spelling.hpp"

namespace rankscope {
namespace {

/// Gets punctuation and integers. Strings and reals go straight to `text`, in one piece.
struct Sink {
  using Ch = char;

  void Put(char c) {
    text += c;
    if (isSpaced && (c == ',' || c == ':')) text += ' ';
  }
  void Flush() {}

  bool isSpaced;
  std::string text{};
};

}  // namespace

struct JsonWriter::State : rapidjson::Writer<Sink> {
  explicit State(Spacing spacing) : sink{spacing == Spacing::Python} { Reset(sink); }

  /// The text, ready for the next key or value.
  std::string& next() {
    Prefix(rapidjson::kStringType);
    return sink.text;
  }
  void countValue() { ++level_stack_.Top<Level>()->valueCount; }

  Sink sink;
};

JsonWriter::JsonWriter(Spacing spacing) : state_(std::make_unique<State>(spacing)) {}
JsonWriter::JsonWriter(JsonWriter&&) noexcept = default;
JsonWriter& JsonWriter::operator=(JsonWriter&&) noexcept = default;
JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::beginObject() {
  state_->StartObject();
  return *this;
}

JsonWriter& JsonWriter::endObject() {
  state_->EndObject();
  return *this;
}

JsonWriter& JsonWriter::beginArray() {
  state_->StartArray();
  return *this;
}

JsonWriter& JsonWriter::endArray() {
  state_->EndArray();
  return *this;
}

JsonWriter& JsonWriter::key(PlainKey name) {
  ((state_->next() += '"') += name.text) += '"';
  return *this;
}

JsonWriter& JsonWriter::anyKey(std::string_view name) {
  return value(name);
}

JsonWriter& JsonWriter::leaveRoomForMembers() {
  state_->next();
  state_->countValue();
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  appendJsonString(state_->next(), text);
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  appendReal(state_->next(), number);
  return *this;
}

JsonWriter& JsonWriter::value(Raw raw) {
  state_->next() += raw.json;
  return *this;
}

JsonWriter& JsonWriter::integer(std::int64_t number) {
  state_->Int64(number);
  return *this;
}

std::string& JsonWriter::text() {
  return state_->sink.text;
}

}  // namespace rankscope
