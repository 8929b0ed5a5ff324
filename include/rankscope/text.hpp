// Sentences for the user, held in both languages so that the choice is made only when printing.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

namespace rankscope {

enum class Language : std::uint8_t { English, Chinese };

struct Text {
  std::string en;
  std::string cn;

  /// Text that reads the same in both languages: a name, a number, a library's own message.
  static Text verbatim(const std::string& text) { return {text, text}; }

  const std::string& in(Language language) const { return language == Language::Chinese ? cn : en; }
  bool empty() const { return en.empty(); }
  bool operator==(const Text&) const = default;

  Text& operator+=(const Text& more) {
    en += more.en;
    cn += more.cn;
    return *this;
  }
  friend Text operator+(Text left, const Text& right) { return std::move(left += right); }

  void serialize(auto& archive) { archive(en, cn); }
};

namespace detail {
template <typename T>
using Spoken = std::conditional_t<std::is_same_v<T, Text>, std::string, T>;

template <typename T>
const Spoken<T>& spoken(const T& argument, Language language) {
  if constexpr (std::is_same_v<T, Text>) {
    return argument.in(language);
  } else {
    return argument;
  }
}
}  // namespace detail

/// Formats one sentence in both languages. A `Text` argument appears in the matching language.
template <typename... Args>
Text tr(fmt::format_string<const detail::Spoken<Args>&...> en,
        fmt::format_string<const detail::Spoken<Args>&...> cn, const Args&... args) {
  return {fmt::format(en, detail::spoken(args, Language::English)...),
          fmt::format(cn, detail::spoken(args, Language::Chinese)...)};
}

}  // namespace rankscope
