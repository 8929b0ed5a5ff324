#include "output/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <utility>

#include "rankscope/strings.hpp"

namespace rankscope::output {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kEraseLine = "\r\x1b[K";

// In characters. The longest kernel names of real dumps have about 120.
constexpr std::size_t kLongestName = 160;
constexpr std::size_t kLongestLine = 1000;
constexpr std::size_t kLongestPath = 4096;

/// Keeps both ends of `text`, since names that begin alike differ at the end.
std::string cutTo(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  std::vector<std::size_t> starts;  // of the UTF-8 characters
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i == 0 || (text[i] & 0xC0) != 0x80 || i - starts.back() == 4) starts.push_back(i);
  }
  if (starts.size() <= most) return std::string(text);
  return fmt::format("{}...{}", text.substr(0, starts[most / 2]),
                     text.substr(starts[starts.size() - most / 4]));
}

struct Merged {
  Notice notice;
  std::vector<int> ranks;
};

std::string lineOf(Merged merged, Language language) {
  std::vector<int>& ranks = merged.ranks;
  std::sort(ranks.begin(), ranks.end());
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  std::string line = merged.notice.severity == Severity::Note ? "note: " : "warning: ";
  for (std::string* cause : {&merged.notice.cause.en, &merged.notice.cause.cn})
    *cause = readable(*cause);
  if (ranks.size() > 1) {
    line += describe({.capture = std::exchange(merged.notice.capture, {})}, language);
    line += "ranks " + rankRanges(ranks, ranks.size()) + ": ";
    merged.notice.rank.reset();
  }
  return line + describe(merged.notice, language);
}

}  // namespace

void printLine(std::FILE* stream, std::string_view line) {
  std::string safe;
  for (std::size_t i = 0; i < line.size(); ++i) {
    auto byte = static_cast<unsigned char>(line[i]);
    // U+0080 to U+009F are control characters too.
    const bool isC1 = byte == 0xC2 && i + 1 < line.size() && (line[i + 1] & 0xE0) == 0x80;
    if (isC1) byte = static_cast<unsigned char>(line[++i]);
    if (isC1 || byte < ' ' || byte == 0x7F) {
      safe += fmt::format("\\x{:02x}", byte);
    } else {
      safe += line[i];
    }
  }
  safe += '\n';
  std::fwrite(safe.data(), 1, safe.size(), stream);
}

std::string readable(std::string_view line) {
  std::string shown;
  std::size_t pathBytes = 0;
  for (const std::string_view word : split(line, ' ')) {
    const bool isPath = word.starts_with('/') && word.size() <= kLongestPath;
    if (isPath) pathBytes += word.size();
    shown += cutTo(word, isPath ? kLongestPath : kLongestName) + ' ';
  }
  shown.pop_back();
  // A name may have spaces in it.
  return cutTo(shown, kLongestLine + pathBytes);
}

std::vector<std::string> noticeLines(std::span<const Notice> notices, Language language) {
  std::vector<Merged> merged;
  std::map<std::string, std::size_t> byWording;
  for (const Notice& notice : notices) {
    Notice anonymous = notice;
    if (anonymous.rank) anonymous.rank = 0;
    const auto [entry, isNew] = byWording.emplace(describe(anonymous, language), merged.size());
    if (isNew) merged.push_back({notice, {}});
    if (notice.rank) merged[entry->second].ranks.push_back(*notice.rank);
  }
  std::vector<std::string> lines;
  lines.reserve(merged.size());
  for (Merged& entry : merged) lines.push_back(lineOf(std::move(entry), language));
  return lines;
}

Progress::Progress(Language language)
    : language_(language),
      isTerminal_(isatty(STDERR_FILENO) != 0),
      nextUpdate_(Clock::now() + std::chrono::milliseconds(500)) {}

Progress::~Progress() {
  erase();
}

void Progress::erase() {
  if (isShown_) std::fputs(kEraseLine, stderr);
  isShown_ = false;
}

void Progress::show(std::size_t done, std::size_t total) {
  const bool isLast = done == total && isShown_;
  if (!isTerminal_ || (Clock::now() < nextUpdate_ && !isLast)) return;
  nextUpdate_ = Clock::now() + std::chrono::milliseconds(100);
  isShown_ = true;
  const Text line = done == total ? tr("Analysing {} ranks", "正在分析 {} 个 rank", total)
                                  : tr("Reading rank {} of {}", "正在读取 rank {}/{}", done, total);
  std::fputs((kEraseLine + line.in(language_)).c_str(), stderr);
}

}  // namespace rankscope::output
