// The JSON files other than traces, as documents in memory.
#pragma once

#include <rapidjson/document.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace rankscope::input {

/// RapidJSON does not check for null, so this throws `std::bad_alloc`.
struct JsonHeap : rapidjson::CrtAllocator {
  static void* Malloc(std::size_t size) { return Realloc(nullptr, 0, size); }
  static void* Realloc(void* block, std::size_t oldSize, std::size_t size);
};

using JsonValue =
    rapidjson::GenericValue<rapidjson::UTF8<>, rapidjson::MemoryPoolAllocator<JsonHeap>>;
using JsonMember = JsonValue::Member;

/// Whether the members of the object under `key` are visited one by one. The outermost object's
/// keys have `depth` 1; deeper ones are asked about only inside objects that are divided.
using IsDivided = bool (*)(std::size_t depth, std::string_view key);
/// `keys` lead from the outermost object to `value`.
using VisitJson = std::function<void(std::span<const std::string> keys, const JsonValue& value)>;

// A thread has one document at a time: what these three give is valid until its next call of
// any. All throw `LimitError` for text nested too deeply.

/// Throws `Error` unless the file holds one JSON object.
const JsonValue& readJsonObject(const std::string& path);
/// The same in bounded memory: only the member that is visited is held.
void forEachJsonMember(const std::string& path, IsDivided isDivided, const VisitJson& visit);
/// Null if `text`, which comes from the file `path`, is not JSON.
const JsonValue* parseJson(std::string_view text, const std::string& path);

// These take a value of any kind, and give nothing for the wrong one.

inline std::string_view stringIn(const JsonValue& value) {
  return value.IsString() ? std::string_view(value.GetString(), value.GetStringLength()) : "";
}
inline std::span<const JsonMember> membersOf(const JsonValue& value) {
  if (!value.IsObject()) return {};
  return {value.MemberBegin().operator->(), value.MemberCount()};
}
inline std::span<const JsonValue> elementsOf(const JsonValue& value) {
  if (!value.IsArray()) return {};
  return {value.Begin(), value.Size()};
}

/// The first member of that name; JSON's null if there is none.
const JsonValue& memberOf(const JsonValue& object, std::string_view name);
/// The same, in `object` or else in the objects below it. Null if there is none.
const JsonValue* findMember(const JsonValue& object, std::string_view name);

/// These take a number also as a string, as the profilers write either.
std::optional<std::int64_t> integerOf(const JsonValue* value);
std::optional<double> realOf(const JsonValue& value);
/// A string without its quotes, empty for null or no value, and anything else as JSON.
std::string textOf(const JsonValue* value);
/// Without spaces.
std::string jsonOf(const JsonValue& value);

}  // namespace rankscope::input
