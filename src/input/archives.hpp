// Archives as folders: `/data/job.tar.gz/rank0/analysis.db` is a path like any other. What is read
// of it is first copied to a private temporary folder, which goes when the process ends.
//
// All this is thread-safe, and any process that sees the archive can use such a path.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/error.hpp"

namespace rankscope::input {

/// Ends in `.tar.gz`, `.zip` or the like.
bool isArchiveName(std::string_view name);
/// The name without that ending.
std::string_view archiveStem(std::string_view name);

/// Whether `path` is an archive or lies in one.
bool isInArchive(const std::string& path);

/// Lists the archive as it is now, and returns what is wrong with it. Throws `LimitError`.
std::vector<Notice> openArchive(const std::string& path);

struct ArchivedFolder {
  std::vector<std::string> files;  ///< sorted, as are the subfolders
  std::vector<std::string> subfolders;
};
std::optional<ArchivedFolder> listArchived(const std::string& folder);

// These two take any path.

/// Absent unless it is a file. Takes nothing out.
std::optional<std::uint64_t> fileSize(const std::string& path);
/// The path by which the system can open it. Throws `Error`.
std::string localFile(const std::string& path);

}  // namespace rankscope::input
