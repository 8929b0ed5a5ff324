#include "input/json_file.hpp"

#include <algorithm>
#include <cmath>

#include "input/input_file.hpp"
#include "input/limits.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

/// Reused from file to file, since fresh memory costs more than parsing does.
class Workspace {
 public:
  /// Room for `size` bytes of text.
  std::span<char> buffer(std::size_t size) {
    if (text_.size() < size + simdjson::SIMDJSON_PADDING) {
      text_.resize(size + size / 8 + simdjson::SIMDJSON_PADDING);
      if (parser_.allocate(text_.size(), kMaxJsonDepth + 1) != simdjson::SUCCESS) {
        text_.clear();
        throw std::bad_alloc();
      }
    }
    return {text_.data(), size};
  }

  simdjson::simdjson_result<JsonValue> parse(std::size_t size, const std::string& path) {
    const std::string_view text = withoutByteOrderMark({text_.data(), size});
    auto document = parser_.parse(text.data(), text.size(), /*realloc_if_needed=*/false);
    if (document.error() == simdjson::DEPTH_ERROR) throwNestedTooDeeply(path);
    return document;
  }

 private:
  std::string text_;
  simdjson::dom::parser parser_;
};

thread_local Workspace workspace;

simdjson::simdjson_result<JsonValue> parseCopy(std::string_view text, const std::string& path) {
  text.copy(workspace.buffer(text.size()).data(), text.size());
  return workspace.parse(text.size(), path);
}

JsonObject objectOf(const simdjson::simdjson_result<JsonValue>& document, const std::string& path) {
  if (document.error() == simdjson::UTF8_ERROR) {
    throw Error(tr("the file is not UTF-8 text", "文件不是 UTF-8 文本"),
                tr("save it as UTF-8, or copy it again", "请另存为 UTF-8，或重新拷贝"), path);
  }
  if (document.error() != simdjson::SUCCESS) {
    throwDamaged(path, tr("the JSON is cut off or malformed", "JSON 不完整或格式有误"));
  }
  JsonObject object;
  if (document.get(object) != simdjson::SUCCESS) {
    throwDamaged(path, tr("the file holds no JSON object", "文件内容不是 JSON 对象"));
  }
  return object;
}

void checkWholeSize(std::size_t size, const std::string& path) {
  if (size <= kMaxWholeJsonSize) return;
  throw LimitError(tr("one record in it exceeds the limit of {} GiB",
                      "其中一条记录超过 {} GiB 的上限", kMaxWholeJsonSize >> 30),
                   restoreOriginal(), path);
}

JsonObject readWhole(InputFile& file) {
  checkWholeSize(file.size(), file.path());
  return objectOf(workspace.parse(file.read(workspace.buffer(file.size())), file.path()),
                  file.path());
}

/// Adds a piece to `text`, or doubles it if it is longer. False at the end of the file.
bool readMore(InputFile& file, std::string& text) {
  const std::size_t known = text.size();
  text.resize(std::min(known + std::max(known, kJsonPieceSize), kMaxWholeJsonSize + 1));
  text.resize(known + file.read(std::span(text).subspan(known)));
  checkWholeSize(text.size(), file.path());
  return text.size() > known;
}

}  // namespace

JsonObject readJsonObject(const std::string& path) {
  InputFile file(path);
  return readWhole(file);
}

void readJsonInPieces(const std::string& path, IsDivisible isDivisible,
                      const std::function<void(JsonObject)>& visit) {
  InputFile file(path);
  if (file.size() <= kJsonPieceSize) return visit(readWhole(file));
  std::string text;
  while (readMore(file, text)) {
    if (const auto piece = takeWholeMembers(text, isDivisible)) {
      visit(objectOf(parseCopy(*piece, path), path));
    }
  }
  visit(objectOf(parseCopy(text, path), path));
}

std::optional<JsonValue> parseJson(std::string_view text, const std::string& path) {
  JsonValue value;
  if (parseCopy(text, path).get(value) != simdjson::SUCCESS) return std::nullopt;
  return value;
}

std::optional<JsonValue> findMember(JsonObject object, std::string_view name) {
  if (JsonValue value; object[name].get(value) == simdjson::SUCCESS) return value;
  for (const auto member : object) {
    JsonObject inner;
    if (member.value.get(inner) != simdjson::SUCCESS) continue;
    if (const auto value = findMember(inner, name)) return value;
  }
  return std::nullopt;
}

std::optional<std::int64_t> integerOf(std::optional<JsonValue> value) {
  if (!value) return std::nullopt;
  if (std::int64_t number = 0; value->get(number) == simdjson::SUCCESS) return number;
  if (std::string_view text; value->get(text) == simdjson::SUCCESS) return parseInteger(text);
  const auto real = realOf(*value);
  if (!real || *real != std::trunc(*real) || std::abs(*real) >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

std::optional<double> realOf(JsonValue value) {
  if (double number = 0; value.get(number) == simdjson::SUCCESS) return number;
  if (std::string_view text; value.get(text) == simdjson::SUCCESS) return parseReal(trimmed(text));
  return std::nullopt;
}

std::string textOf(std::optional<JsonValue> value) {
  if (!value || value->is_null()) return {};
  if (std::string_view text; value->get(text) == simdjson::SUCCESS) return std::string(text);
  return simdjson::minify(*value);
}

}  // namespace rankscope::input
