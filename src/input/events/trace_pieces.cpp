#include "input/events/trace_pieces.hpp"

#include <algorithm>
#include <array>

#include "rankscope/strings.hpp"

namespace rankscope::input::events {
namespace {

/// How far past a multiple of `kSize` the cut may lie.
constexpr std::size_t kReach = std::size_t{1} << 16;
constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n";

/// As quotes within a string are escaped, no string can hold one of these.
bool beginsWithKey(std::string_view text) {
  constexpr std::string_view kKeys[] = {R"("ph")",  R"("name")", R"("cat")", R"("pid")",
                                        R"("tid")", R"("ts")",   R"("args")"};
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return std::ranges::any_of(kKeys, [&](std::string_view key) { return text.starts_with(key); });
}

/// The first comma before an event.
std::size_t findCut(std::string_view text, std::size_t from) {
  text = text.substr(0, from + kReach);
  for (std::size_t comma = from; (comma = text.find(',', comma)) != kNowhere; ++comma) {
    const std::size_t brace = text.find_first_not_of(kSpace, comma + 1);
    if (brace != kNowhere && text[brace] == '{' && beginsWithKey(text.substr(brace + 1)))
      return comma;
  }
  return kNowhere;
}

}  // namespace

bool TracePiece::holdsAny(std::span<const std::string_view> words) const {
  const std::string_view all(text.data(), text.size());
  return std::ranges::any_of(words, [&](std::string_view word) {
    // Capitals are rare, so `memchr` leaps from one to the next.
    const std::size_t capital = word.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    for (std::size_t at = capital; (at = all.find(word.substr(capital), at)) != kNowhere; ++at) {
      if (all.substr(at - capital).starts_with(word)) return true;
    }
    return false;
  });
}

TracePieces::TracePieces(const std::string& path) : file_(path) {
  std::array<char, 64> start{};
  if (trimmed(withoutByteOrderMark({start.data(), file_.read(start)})).starts_with('[') &&
      file_.size() >= 2 * kSize) {
    count_ = file_.size() / kSize;
  }
}

std::optional<TracePiece> TracePieces::read(std::size_t index) const {
  const bool isLast = index + 1 == count_;
  const std::size_t offset = index * kSize;
  const std::size_t room = isLast ? file_.size() - offset : kSize + kReach;
  auto buffer = std::make_unique_for_overwrite<char[]>(room + 1);
  const std::string_view text(buffer.get(), file_.readAt(offset, {buffer.get(), room}));

  const std::size_t first =
      index == 0 ? text.size() - withoutByteOrderMark(text).size() : findCut(text, 0);
  const std::size_t last = isLast ? text.size() - 1 : findCut(text, kSize);
  if (first == kNowhere || last == kNowhere) return std::nullopt;
  if (index > 0) buffer[first] = '[';
  if (!isLast) buffer[last] = ']';
  buffer[last + 1] = '\0';
  const std::span<char> list(&buffer[first], last + 1 - first);
  return TracePiece{std::move(buffer), list, offset + last};
}

}  // namespace rankscope::input::events
