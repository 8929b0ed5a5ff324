// One folder's listing.
#pragma once

#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "rankscope/error.hpp"

namespace rankscope::input {

struct Subfolder {
  std::string name;
  bool isLink = false;
};

/// An archive is a folder too, and a file of the folder that holds it. Links count as what they
/// lead to. Hidden entries, pipes and devices are left out.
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
Notice cannotList(const Folder& folder);

}  // namespace rankscope::input
