#include "support/spelling.hpp"

#include <csv.h>
#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace rankscope {

void appendReal(std::string& out, double value) {
  std::array<char, 32> buffer{};
  const std::string_view digits(buffer.data(),
                                fmt::format_to(buffer.data(), FMT_COMPILE("{}"), value));
  out += digits;
  if (std::all_of(digits.begin(), digits.end(),
                  [](char c) { return c == '-' || ('0' <= c && c <= '9'); })) {
    out += ".0";
  }
}

void appendCsvField(std::string& out, std::string_view text) {
  const auto needsQuotes = [](char c) { return c == ',' || c == '"' || c == '\r' || c == '\n'; };
  if (std::none_of(text.begin(), text.end(), needsQuotes)) {
    out += text;
    return;
  }
  const std::size_t start = out.size();
  out.resize(start + csv_write(nullptr, 0, text.data(), text.size()));
  csv_write(&out[start], out.size() - start, text.data(), text.size());
}

void appendJsonString(std::string& out, std::string_view text) {
  const auto isPlain = [](char c) { return ' ' <= c && c <= '~' && c != '"' && c != '\\'; };
  if (std::all_of(text.begin(), text.end(), isPlain)) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

}  // namespace rankscope
