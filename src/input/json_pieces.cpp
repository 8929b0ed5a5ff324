#include "input/json_pieces.hpp"

#include <span>
#include <utility>
#include <vector>

namespace rankscope::input {
namespace {

/// A comma between members, and the keys of the objects that are open there.
struct Cut {
  std::size_t comma = 0;
  std::vector<std::string_view> keys{};  ///< the first stands for the outermost object
};

/// The place of the closing quote; the size of `text` if there is none.
std::size_t endOfString(std::string_view text, std::size_t openingQuote) {
  for (std::size_t at = openingQuote; (at = text.find('"', at + 1)) != std::string_view::npos;) {
    std::size_t backslashes = 0;
    while (text[at - 1 - backslashes] == '\\') ++backslashes;
    if (backslashes % 2 == 0) return at;
  }
  return text.size();
}

/// Has no keys if there is none.
Cut lastCut(std::string_view text, IsDivisible isDivisible) {
  Cut cut;
  std::vector<std::string_view> divisible;
  std::size_t indivisible = 0;  // the arrays and objects that are open inside those
  std::string_view lastString;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      const std::size_t start = std::exchange(at, endOfString(text, at)) + 1;
      lastString = text.substr(start, at - start);
    } else if (c == '{' && indivisible == 0 &&
               (divisible.empty() || isDivisible(divisible.size(), lastString))) {
      divisible.push_back(lastString);
    } else if (c == '{' || c == '[') {
      ++indivisible;
    } else if ((c == '}' || c == ']') && indivisible > 0) {
      --indivisible;
    } else if (c == '}' && !divisible.empty()) {
      divisible.pop_back();
    } else if (c == ',' && indivisible == 0) {
      cut = {at, divisible};
    }
  }
  return cut;
}

}  // namespace

std::optional<std::string> takeWholeMembers(std::string& text, IsDivisible isDivisible) {
  const Cut cut = lastCut(text, isDivisible);
  if (cut.keys.empty()) return std::nullopt;
  std::string rest = "{";
  for (const std::string_view key : std::span(cut.keys).subspan(1)) {
    rest.append("\"").append(key).append("\":{");
  }
  rest.append(text, cut.comma + 1);
  text.resize(cut.comma);
  text.append(cut.keys.size(), '}');
  return std::exchange(text, std::move(rest));
}

}  // namespace rankscope::input
