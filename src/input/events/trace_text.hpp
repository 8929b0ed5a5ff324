// A window that slides over the text of a trace, in which it can be parsed in place.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

struct gzFile_s;

namespace rankscope::input::events {

/// The text read so far ends in a 0, and stays where it is until `slide`. Throws `Error`.
class TraceText {
 public:
  /// The file may be gzipped; `force` then lifts the limit on its unpacked size.
  TraceText(const std::string& path, bool force);

  /// Past a byte order mark.
  char* begin();
  /// For a 0 found at `place`: reads on if that was the window's end. Returns what is there now.
  [[gnu::cold]] char readOn(const char* place);
  /// May drop the text before `place`. Returns where that is now.
  char* slide(char* place) { return place - window_.get() < kStride ? place : moveToFront(place); }

  bool endsAt(const char* place) const { return place == end_; }
  std::size_t offsetOf(const char* place) const { return size_ - (end_ - place); }

 private:
  /// Small enough for the text to stay in the processor's cache.
  static constexpr std::ptrdiff_t kStride = 1 << 18;

  char* moveToFront(const char* place);

  const std::string& path_;
  bool force_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::unique_ptr<char[]> window_;
  char* end_;
  std::size_t size_ = 0;  ///< of all that was read
};

}  // namespace rankscope::input::events
