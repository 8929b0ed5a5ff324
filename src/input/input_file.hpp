// A file of a dump being read, whose every failure is reported.
#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "rankscope/text.hpp"

namespace rankscope::input {

/// Throws `Error`, with the remedy for a file that was cut off, emptied or overwritten.
[[noreturn]] void throwDamaged(const std::string& path, Text cause);

inline std::string_view withoutByteOrderMark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

class InputFile {
 public:
  /// Throws `Error` if the file cannot be opened or is empty.
  explicit InputFile(std::string path);

  /// Fills `buffer`, except at the end of the file. Returns the number of bytes read.
  std::size_t read(std::span<char> buffer);

  /// The same from `offset`, for any thread.
  std::size_t readAt(std::size_t offset, std::span<char> buffer) const;

  int descriptor() const { return fileno(file_.get()); }
  std::size_t size() const { return size_; }
  const std::string& path() const { return path_; }

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::size_t size_ = 0;
};

}  // namespace rankscope::input
