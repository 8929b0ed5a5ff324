// One folder's listing, and what the names in a dump tell.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "rankscope/error.hpp"
#include "rankscope/intervals.hpp"

namespace rankscope::input {

struct Subfolder {
  std::string name;
  bool isLink = false;
};

/// Links count as what they lead to. Hidden entries, pipes and devices are left out.
struct Folder {
  /// A folder that cannot be listed is empty, and has `failure` set.
  explicit Folder(std::string absolutePath);

  std::string pathOf(std::string_view name) const;
  /// The path of that file, or empty. Letter case does not matter.
  std::string file(std::string_view name) const;
  bool hasSubfolder(std::string_view name) const;

  std::string path;
  std::vector<std::string> files;  ///< sorted, as are the next three
  std::vector<Subfolder> subfolders;
  std::vector<std::string> brokenLinks;
  std::vector<std::string> links;  ///< of all three kinds
  std::error_code failure;
};

/// Reports the `failure` of `folder`.
Notice cannotList(const Folder& folder, Severity severity);

std::string_view fileName(std::string_view path);
std::string_view parentOf(std::string_view path);

/// What lies between `prefix` and `suffix`, if `name` has both.
std::optional<std::string_view> between(std::string_view name, std::string_view prefix,
                                        std::string_view suffix);
/// The same, if it is a number that can be a rank or a device id.
std::optional<int> numberBetween(std::string_view name, std::string_view prefix,
                                 std::string_view suffix = "");

/// `<worker>_<pid>_<timestamp>_ascend_pt`, `PROF_<n>_<timestamp>_<letters>` and the like.
struct StampedName {
  std::string_view before;  ///< the fields before the timestamp
  Ns time = 0;              ///< taken as UTC
};
std::optional<StampedName> parseStampedName(std::string_view name);

}  // namespace rankscope::input
