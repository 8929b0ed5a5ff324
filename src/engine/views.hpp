// What a process sees at the input path, and which other processes see the same.
//
// A view is one folder, however many nodes share it. A branch is a link or mount in it that may
// lead each node somewhere else, such as to its own disk. A site is the processes for which every
// path means the same: those of one node, container and working folder.
#pragma once

#include <string>
#include <vector>

#include "input/discovery.hpp"

namespace rankscope::engine {

/// Found without walking the input.
struct InputView {
  /// Equal for one folder on a shared file system, whichever node asks; different for folders of
  /// one name on the nodes' own disks. Empty if nothing is at the path.
  std::string view{};
  std::string site{};
  std::vector<std::string> mounts{};  ///< the branches that are mounts here

  void serialize(auto& archive) { archive(view, site, mounts); }
};

InputView inputViewAt(const std::string& path);

struct Branch {
  std::string path;    ///< where to start walking
  std::string target;  ///< only a site that has this need look

  void serialize(auto& archive) { archive(path, target); }
};

struct Sight {
  input::Listing listing;
  std::vector<Branch> branches;

  void serialize(auto& archive) { archive(listing, branches); }
};

/// Walks all of `path`.
Sight lookAt(const std::string& path);

/// Walks only those of `branches` that lead somewhere from here, and this site's own mounts.
input::Listing lookAlong(const std::string& path, const std::vector<Branch>& branches);

/// Whether `path` is `folder` or lies below it, going by their text.
bool isWithin(std::string_view path, std::string_view folder);

}  // namespace rankscope::engine
