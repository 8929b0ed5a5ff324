// A large trace as pieces of whole events, which threads can parse side by side or pass over.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "input/input_file.hpp"

namespace rankscope::input::events {

/// A list of events, as JSON of its own.
struct TracePiece {
  std::unique_ptr<char[]> buffer;
  std::span<char> text;  ///< a 0 follows it
  std::size_t end;       ///< in the file

  /// Each of `words` must have a capital letter.
  bool holdsAny(std::span<const std::string_view> words) const;
};

/// Cuts before objects that begin as events do. One that is nested in an event gives pieces that
/// do not parse.
class TracePieces {
 public:
  static constexpr std::size_t kSize = std::size_t{1} << 20;

  explicit TracePieces(const std::string& path);

  /// 0 unless the file is a bare list, not gzipped, and longer than a piece.
  std::size_t count() const { return count_; }
  /// Absent if no event begins near one of its ends. Thread-safe.
  std::optional<TracePiece> read(std::size_t index) const;

 private:
  InputFile file_;
  std::size_t count_ = 0;
};

}  // namespace rankscope::input::events
