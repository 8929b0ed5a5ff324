// How large and how deep an input file may be.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "rankscope/error.hpp"

namespace rankscope::input {

/// Input past a limit. Unlike a damaged file, which costs one rank its data, it ends the run.
class LimitError : public Error {
 public:
  using Error::Error;
};

enum class FileKind : std::uint8_t { Csv, Json, Database };

/// In bytes. `--force` lifts these.
constexpr std::uint64_t maxFileSize(FileKind kind) {
  constexpr std::uint64_t kGib = std::uint64_t{1} << 30;
  return (kind == FileKind::Csv ? 5 : kind == FileKind::Json ? 10 : 20) * kGib;
}

/// In bytes. A summary that is larger is parsed as a stream, which is slower.
inline constexpr std::size_t kMaxJsonInMemory = std::size_t{32} << 20;

/// In bytes, of a JSON file that describes a dump. The parser takes no more, so nothing lifts it.
inline constexpr std::size_t kMaxWholeJsonSize = std::size_t{3} << 30;

/// Of JSON arrays and objects. The profilers' files nest 7 deep at most.
inline constexpr std::size_t kMaxJsonDepth = 64;

/// In bytes, of a CSV row.
inline constexpr std::size_t kMaxRowSize = std::size_t{16} << 20;

/// In bytes, of an event in a trace.
inline constexpr std::size_t kMaxEventSize = std::size_t{64} << 20;

/// In bytes, of all the entries of an archive, needed or not.
inline constexpr std::uint64_t kMaxArchiveContent = std::uint64_t{256} << 30;

/// In bytes, of what is taken out of an archive of `size`. Dumps pack to about a tenth.
inline constexpr std::uint64_t kMaxCompression = 200;
constexpr std::uint64_t maxTakenOut(std::uint64_t size) {
  return (std::uint64_t{1} << 30) + kMaxCompression * size;
}

/// Of archives inside archives: a job's, of its hosts', of their ranks'.
inline constexpr std::size_t kMaxArchiveDepth = 3;

/// Throws `LimitError` if `size` bytes are too many for the file.
void checkSize(const std::string& path, std::uint64_t size, FileKind kind);

/// The remedy for a limit that no profiler comes near.
Text restoreOriginal();

[[noreturn]] void throwNestedTooDeeply(const std::string& path);

}  // namespace rankscope::input
