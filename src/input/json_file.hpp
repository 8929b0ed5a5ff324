// The JSON files other than traces, as documents in memory.
#pragma once

#include <simdjson.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "input/json_pieces.hpp"

namespace rankscope::input {

using JsonValue = simdjson::dom::element;
using JsonObject = simdjson::dom::object;

// A thread has one document at a time: what these three give is valid until its next call of
// any. All throw `LimitError` for text nested too deeply.

/// Throws `Error` unless the file holds one JSON object.
JsonObject readJsonObject(const std::string& path);
/// The same in bounded memory: a large object comes as several, which hold its members in order.
void readJsonInPieces(const std::string& path, IsDivisible isDivisible,
                      const std::function<void(JsonObject)>& visit);
/// Absent if `text`, which comes from the file `path`, is not JSON.
std::optional<JsonValue> parseJson(std::string_view text, const std::string& path);

/// The first member of that name, in `object` or else in the objects below it.
std::optional<JsonValue> findMember(JsonObject object, std::string_view name);

/// These take a number also as a string, as the profilers write either.
std::optional<std::int64_t> integerOf(std::optional<JsonValue> value);
std::optional<double> realOf(JsonValue value);
/// A string without its quotes, empty for null or no value, and anything else as JSON.
std::string textOf(std::optional<JsonValue> value);

}  // namespace rankscope::input
