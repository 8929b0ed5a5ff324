#include "input/json_file.hpp"

#include <rapidjson/filereadstream.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <charconv>
#include <cmath>
#include <memory>
#include <vector>

#include "input/archives.hpp"
#include "input/input_file.hpp"
#include "input/limits.hpp"
#include "model/utf8.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

using rapidjson::SizeType;
using Pool = JsonValue::AllocatorType;
using Document = rapidjson::GenericDocument<rapidjson::UTF8<>, Pool, JsonHeap>;
using Reader = rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, JsonHeap>;

/// Reused from file to file, since fresh memory costs more than parsing does.
struct Workspace {
  static constexpr std::size_t kPoolBytes = 1 << 18;

  std::string text;
  std::unique_ptr<char[]> firstChunk = std::make_unique_for_overwrite<char[]>(kPoolBytes);
  JsonHeap heap;
  Pool pool{firstChunk.get(), kPoolBytes, kPoolBytes, &heap};
  std::optional<Document> document;
};

thread_local Workspace workspace;

/// Passes the parser's events on to the thread's document. With `isDivided`, that holds one member
/// at a time.
class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  explicit Builder(const std::string& path, IsDivided isDivided = nullptr, VisitJson visit = {})
      : path_(path),
        isDivided_(isDivided),
        visit_(std::move(visit)),
        document_(workspace.document.emplace(&workspace.pool, kStackBytes, &workspace.heap)) {
    workspace.pool.Clear();
  }

  /// Once the text is parsed. An object that was divided is empty.
  const JsonValue& root() const { return document_; }

  bool Null() { return document_.Null() && ended(); }
  bool Bool(bool value) { return document_.Bool(value) && ended(); }
  bool String(const char* text, SizeType size, bool copy) {
    return document_.String(text, size, copy) && ended();
  }
  /// RapidJSON's own reals can be off in the last digit.
  bool RawNumber(const char* text, SizeType size, bool /*copy*/) {
    if (size == 1) return document_.Int(*text - '0') && ended();  // most are 0
    const auto read = [&](auto& number) {
      const auto [end, failure] = std::from_chars(text, text + size, number);
      return failure == std::errc() && end == text + size;
    };
    if (std::int64_t number = 0; read(number)) return document_.Int64(number) && ended();
    if (std::uint64_t number = 0; size > kInt64Digits && read(number))
      return document_.Uint64(number) && ended();
    double number = 0;
    return read(number) && document_.Double(number) && ended();
  }

  bool Key(const char* text, SizeType size, bool copy) {
    if (depth_ > 0) return document_.Key(text, size, copy);
    keys_.back().assign(text, size);
    return true;
  }
  bool StartObject() {
    const bool divides = depth_ == 0 && isDivided_ != nullptr &&
                         (keys_.empty() || isDivided_(keys_.size(), keys_.back()));
    if (!divides) return descend() && document_.StartObject();
    keys_.emplace_back();
    return true;
  }
  bool EndObject(SizeType members) {
    if (depth_ > 0) return document_.EndObject(members) && ascend();
    keys_.pop_back();
    document_.SetObject();
    return true;
  }
  bool StartArray() { return descend() && document_.StartArray(); }
  bool EndArray(SizeType elements) { return document_.EndArray(elements) && ascend(); }

 private:
  static constexpr std::size_t kStackBytes = 1000;
  static constexpr SizeType kInt64Digits = 18;

  bool descend() {
    if (++depth_ + keys_.size() > kMaxJsonDepth) throwNestedTooDeeply(path_);
    return true;
  }
  bool ascend() {
    --depth_;
    return ended();
  }
  /// After each value.
  bool ended() {
    if (depth_ == 0) takeValue();
    return true;
  }
  void takeValue() {
    auto isBuilt = [](const Document& /*document*/) { return true; };
    document_.Populate(isBuilt);
    if (keys_.empty()) return;
    visit_(keys_, document_);
    workspace.pool.Clear();
  }

  const std::string& path_;
  IsDivided isDivided_;
  VisitJson visit_;
  Document& document_;
  std::vector<std::string> keys_;  ///< the latest of each divided object that is open
  std::size_t depth_ = 0;          ///< inside those
};

enum class Parsed : std::uint8_t { Whole, Malformed, NotUtf8 };

/// Parses the workspace's text, which the document's strings then point into.
Parsed parseInPlace(Builder& builder) {
  std::string& text = workspace.text;
  const std::string_view json = withoutByteOrderMark(text);
  if (!isAscii(json) && validUtf8(json) != json) return Parsed::NotUtf8;
  rapidjson::InsituStringStream stream(text.data() + (text.size() - json.size()));
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
  const bool isWhole = !Reader(&workspace.heap).Parse<kFlags>(stream, builder).IsError();
  return isWhole && stream.Tell() == json.size() ? Parsed::Whole : Parsed::Malformed;
}

Parsed parseInMemory(InputFile& file, Builder& builder) {
  if (file.size() > kMaxWholeJsonSize) {
    throw LimitError(
        tr("it exceeds the limit of {} GiB", "超过 {} GiB 的上限", kMaxWholeJsonSize >> 30),
        restoreOriginal(), file.path());
  }
  workspace.text.resize(file.size());
  workspace.text.resize(file.read(workspace.text));
  return parseInPlace(builder);
}

Parsed parseAsStream(const InputFile& file, Builder& builder) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> handle(
      std::fopen(localFile(file.path()).c_str(), "rbe"), std::fclose);
  if (!handle) return Parsed::Malformed;
  std::vector<char> buffer(std::size_t{1} << 16);
  rapidjson::FileReadStream stream(handle.get(), buffer.data(), buffer.size());
  const std::string_view head(buffer.data(), buffer.size());
  while (stream.Tell() < head.size() - withoutByteOrderMark(head).size()) stream.Take();
  constexpr unsigned kFlags =
      rapidjson::kParseValidateEncodingFlag | rapidjson::kParseNumbersAsStringsFlag;
  const rapidjson::ParseResult result = Reader(&workspace.heap).Parse<kFlags>(stream, builder);
  if (result.Code() == rapidjson::kParseErrorStringInvalidEncoding) return Parsed::NotUtf8;
  return !result.IsError() && stream.Tell() == file.size() ? Parsed::Whole : Parsed::Malformed;
}

const JsonValue& objectOf(Parsed parsed, const Builder& builder, const std::string& path) {
  if (parsed == Parsed::NotUtf8) {
    throw Error(tr("the file is not UTF-8 text", "文件不是 UTF-8 文本"),
                tr("save it as UTF-8, or copy it again", "请另存为 UTF-8，或重新拷贝"), path);
  }
  if (parsed == Parsed::Malformed) {
    throwDamaged(path, tr("the JSON is cut off or malformed", "JSON 不完整或格式有误"));
  }
  if (!builder.root().IsObject()) {
    throwDamaged(path, tr("the file holds no JSON object", "文件内容不是 JSON 对象"));
  }
  return builder.root();
}

const JsonValue* ownMember(const JsonValue& object, std::string_view name) {
  for (const JsonMember& member : membersOf(object)) {
    if (stringIn(member.name) == name) return &member.value;
  }
  return nullptr;
}

}  // namespace

void* JsonHeap::Realloc(void* block, std::size_t oldSize, std::size_t size) {
  void* moved = CrtAllocator().Realloc(block, oldSize, size);
  if (moved == nullptr && size > 0) throw std::bad_alloc();
  return moved;
}

const JsonValue& readJsonObject(const std::string& path) {
  InputFile file(path);
  Builder builder(path);
  return objectOf(parseInMemory(file, builder), builder, path);
}

void forEachJsonMember(const std::string& path, IsDivided isDivided, const VisitJson& visit) {
  InputFile file(path);
  Builder builder(path, isDivided, visit);
  const bool isLarge = file.size() > kMaxJsonInMemory;
  objectOf(isLarge ? parseAsStream(file, builder) : parseInMemory(file, builder), builder, path);
}

const JsonValue* parseJson(std::string_view text, const std::string& path) {
  workspace.text = text;
  Builder builder(path);
  return parseInPlace(builder) == Parsed::Whole ? &builder.root() : nullptr;
}

const JsonValue& memberOf(const JsonValue& object, std::string_view name) {
  static const JsonValue kNull;
  const JsonValue* value = ownMember(object, name);
  return value != nullptr ? *value : kNull;
}

const JsonValue* findMember(const JsonValue& object, std::string_view name) {
  if (const JsonValue* value = ownMember(object, name)) return value;
  for (const JsonMember& member : membersOf(object)) {
    if (const JsonValue* value = findMember(member.value, name)) return value;
  }
  return nullptr;
}

std::optional<std::int64_t> integerOf(const JsonValue* value) {
  if (value == nullptr) return std::nullopt;
  if (value->IsInt64()) return value->GetInt64();
  if (value->IsString()) return parseInteger(stringIn(*value));
  const auto real = realOf(*value);
  if (!real || *real != std::trunc(*real) || std::abs(*real) >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

std::optional<double> realOf(const JsonValue& value) {
  if (value.IsNumber()) return value.GetDouble();
  return value.IsString() ? parseReal(trimmed(stringIn(value))) : std::nullopt;
}

std::string textOf(const JsonValue* value) {
  if (value == nullptr || value->IsNull()) return {};
  return value->IsString() ? std::string(stringIn(*value)) : jsonOf(*value);
}

std::string jsonOf(const JsonValue& value) {
  using Buffer = rapidjson::GenericStringBuffer<rapidjson::UTF8<>, JsonHeap>;
  Buffer text;
  rapidjson::Writer<Buffer> writer(text);
  value.Accept(writer);
  return {text.GetString(), text.GetSize()};
}

}  // namespace rankscope::input
