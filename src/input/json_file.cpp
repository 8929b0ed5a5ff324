#include "input/json_file.hpp"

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
    std::string_view text(text_.data(), size);
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    auto document = parser_.parse(text.data(), text.size(), /*realloc_if_needed=*/false);
    if (document.error() == simdjson::DEPTH_ERROR) throwNestedTooDeeply(path);
    return document;
  }

 private:
  std::string text_;
  simdjson::dom::parser parser_;
};

thread_local Workspace workspace;

}  // namespace

JsonObject readJsonObject(const std::string& path) {
  InputFile file(path);
  if (file.size() > kMaxWholeJsonSize) {
    throw LimitError(tr("a JSON file other than a trace may have {} GiB at most",
                        "trace 以外的 JSON 文件不能超过 {} GiB", kMaxWholeJsonSize >> 30),
                     tr("export the dump as db, or profile fewer steps",
                        "请以 db 格式导出，或减少采集的 step 数"),
                     path);
  }
  const auto document = workspace.parse(file.read(workspace.buffer(file.size())), path);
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

std::optional<JsonValue> parseJson(std::string_view text, const std::string& path) {
  text.copy(workspace.buffer(text.size()).data(), text.size());
  JsonValue value;
  if (workspace.parse(text.size(), path).get(value) != simdjson::SUCCESS) return std::nullopt;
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
