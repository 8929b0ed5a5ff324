// Lines for a terminal or a job's log.
#pragma once

#include <chrono>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/error.hpp"

namespace rankscope::output {

/// Writes one line. Control characters, which names from a dump could hold, are shown escaped.
void printLine(std::FILE* stream, std::string_view line);

/// `line` with the middle cut out of each name that is too long to read. Absolute paths stay whole.
std::string readable(std::string_view line);

/// A line for each notice, without repeats. Notices that differ only in their rank become one.
std::vector<std::string> noticeLines(std::span<const Notice> notices, Language language);

/// A counter on stderr, shown only if that is a terminal and the work takes a while.
class Progress {
 public:
  explicit Progress(Language language);
  ~Progress();

  void show(std::size_t done, std::size_t total);
  /// Makes room for other output.
  void erase();

 private:
  Language language_;
  bool isTerminal_;
  bool isShown_ = false;
  std::chrono::steady_clock::time_point nextUpdate_;
};

}  // namespace rankscope::output
