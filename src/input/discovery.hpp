// Finding the dumps below a folder, and sorting them into captures.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "input/discovery/traits.hpp"
#include "input/dump.hpp"
#include "model/capture_label.hpp"

namespace rankscope::input {

/// A symbolic link that a walk met, whether or not it leads anywhere.
struct FoundLink {
  std::string path;
  std::string dump;  ///< the folder of the dump that it is a part of, if any

  void serialize(auto& archive) { archive(path, dump); }
};

/// What one process sees at the input path.
struct Listing {
  std::vector<Dump> dumps{};
  std::vector<Dump> unparsed{};  ///< raw captures, which the profiler has yet to parse
  std::vector<Notice> notices{};
  std::vector<FoundLink> links{};

  void serialize(auto& archive) { archive(dumps, unparsed, notices, links); }
};

/// Lists the dumps at or below `path`, which may also be one rank's database or trace file. Opens
/// no large file. A path that does not exist gives an empty listing.
Listing findDumps(const std::string& path);

/// What `findDumps` finds at or below `places`, which it would reach from the canonical `root`.
Listing findDumpsAt(const std::string& root, std::span<const std::string> places);

struct ChosenDump {
  Dump dump;
  /// The listings that hold this very dump, ascending. The paths in `dump` are those of the first,
  /// and valid in all.
  std::vector<std::size_t> seenBy;
};

struct FoundCapture {
  CaptureLabel label;
  std::vector<ChosenDump> dumps;  ///< one per rank, ascending; none if all are unparsed
  std::vector<Notice> notices;
  bool isReadable = true;
};

struct FoundCaptures {
  std::vector<FoundCapture> captures;  ///< oldest first; at least one has dumps
  std::vector<Notice> notices;         ///< those that are about no one capture
};

/// Gives `readTraits` of each dump, from a process that can see it.
using Examine = std::function<std::vector<Traits>(std::span<const ChosenDump* const>)>;

/// Merges the listings of processes that see different folders at `path`. `inputOf` tells for each
/// listing which of several inputs it is of. Throws `Error` if they hold nothing to analyse.
FoundCaptures findCaptures(std::span<const Listing> listings, std::span<const std::size_t> inputOf,
                           const std::string& path, const Examine& examine);

struct Choice {
  std::vector<ChosenDump> dumps;  ///< one per rank, ascending
  std::vector<Notice> notices;
};

/// The newest capture of one input whose every dump this process can see.
Choice chooseDumps(std::span<const Listing> listings, const std::string& path);

/// Throws `LimitError` if reading `parts` takes a file that is past its size limit. Touches no
/// file, so any process can refuse a run before it starts. Not to be called under `--force`.
void refuseOversized(const Dump& dump, Parts parts);

}  // namespace rankscope::input
