// A large text file, written piece by piece. The simulator's own names need no escaping.
#pragma once

#include <fmt/format.h>

#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "rankscope/intervals.hpp"
#include "support/output_file.hpp"

namespace rankscope::simulation {

class TextFile {
 public:
  explicit TextFile(std::string path) : file_(std::move(path)) {}

  template <typename... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(buffer_), format, std::forward<Args>(args)...);
    if (buffer_.size() >= kBufferBytes) drain();
  }

  void close() {
    drain();
    file_.close();
  }

 private:
  static constexpr std::size_t kBufferBytes = 1 << 16;

  void drain() {
    file_.write({buffer_.data(), buffer_.size()});
    buffer_.clear();
  }

  OutputFile file_;
  fmt::memory_buffer buffer_;
};

/// Nanoseconds that print as microseconds with three decimals.
struct Micros {
  Ns nanoseconds;
};

/// Gives nothing at the first call, and a comma from then on.
class Separator {
 public:
  std::string_view operator()() { return std::exchange(next_, ", "); }

 private:
  std::string_view next_;
};

}  // namespace rankscope::simulation

template <>
struct fmt::formatter<rankscope::simulation::Micros> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  auto format(rankscope::simulation::Micros time, format_context& context) const {
    return fmt::format_to(context.out(), "{}.{:03}", time.nanoseconds / 1000,
                          time.nanoseconds % 1000);
  }
};
