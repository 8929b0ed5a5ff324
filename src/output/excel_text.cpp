#include "output/excel_text.hpp"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <clocale>
#include <cwctype>

#include "rankscope/text.hpp"

namespace rankscope::output {
namespace {

namespace utf = boost::locale::utf;

constexpr std::size_t kCellUnits = 32767;
constexpr std::size_t kSheetNameUnits = 31;

/// Takes at most `units` from the front of `text`, as characters that XML can hold.
std::string take(std::string_view& text, std::size_t units) {
  std::string taken;
  while (!text.empty()) {
    const char* next = text.data();
    utf::code_point point = utf::utf_traits<char>::decode(next, text.data() + text.size());
    if (point == utf::illegal || point == utf::incomplete) next = text.data() + 1;
    if (!utf::is_valid_codepoint(point) || point == 0 || point == 0xFFFE || point == 0xFFFF) {
      point = U'\uFFFD';
    }
    const std::size_t width = utf::utf_traits<char16_t>::width(point);
    if (width > units) break;
    units -= width;
    utf::utf_traits<char>::encode(point, std::back_inserter(taken));
    text.remove_prefix(next - text.data());
  }
  return taken;
}

std::u32string withoutCase(const std::string& name) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::u32string folded = boost::locale::conv::utf_to_utf<char32_t>(name);
  for (char32_t& c : folded) c = unicode ? towlower_l(c, unicode) : std::towlower(c);
  return folded;
}

}  // namespace

std::string cellText(std::string_view text) {
  const auto isAscii = [](unsigned char c) { return 0 < c && c < 0x80; };
  if (text.size() <= kCellUnits && std::all_of(text.begin(), text.end(), isAscii)) {
    return std::string(text);
  }
  constexpr std::size_t kRemarkUnits = 40;
  const std::string head = take(text, kCellUnits - kRemarkUnits);
  const std::size_t bytesLeft = text.size();
  const std::string tail = take(text, kRemarkUnits);
  return head + (text.empty() ? tail : fmt::format(" [cut: {} more bytes]", bytesLeft));
}

std::string SheetNames::claim(std::string_view wanted) {
  for (int count = 1;; ++count) {
    const std::string suffix = count == 1 ? "" : fmt::format(" ({})", count);
    std::string_view rest = wanted.empty() ? "Sheet" : wanted;
    std::string name = take(rest, kSheetNameUnits - suffix.size()) + suffix;
    for (char& c : name) {
      const bool isAtEnd = &c == &name.front() || &c == &name.back();
      if (static_cast<unsigned char>(c) < ' ' || (c == '\'' && isAtEnd) ||
          std::string_view("[]:*?/\\").find(c) != std::string_view::npos) {
        c = '_';
      }
    }
    if (taken_.insert(withoutCase(name)).second) return name;
  }
}

}  // namespace rankscope::output
