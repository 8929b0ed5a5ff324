// An archive's entries, one after another. The reader is a library of its own, loaded only for an
// archive: libarchive brings libxml2 and ICU, which would slow the start of every run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace rankscope::input {

struct ArchiveEntry {
  enum class Kind : std::uint8_t { File, HardLink, SymbolicLink, Other };

  Kind kind = Kind::Other;
  std::string path{};    ///< as stored: it may be absolute, or hold `..`
  std::string target{};  ///< of a hard link, likewise
  std::uint64_t size = 0;
};

/// Throws `std::runtime_error`.
class EntryReader {
 public:
  virtual ~EntryReader() = default;
  virtual std::optional<ArchiveEntry> next() = 0;
  /// More of the current entry; 0 at its end.
  virtual std::size_t read(std::span<char> buffer) = 0;
};

/// What the module exports. The caller owns the reader.
extern "C" EntryReader* rankscopeNewEntryReader(const std::string& archive);

}  // namespace rankscope::input
