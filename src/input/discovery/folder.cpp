#include "input/discovery/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "input/archives.hpp"
#include "rankscope/strings.hpp"
#include "support/resources.hpp"

namespace rankscope::input {

// With readdir, since std::filesystem parses every path into components, which triples the cost.
Folder::Folder(std::string absolutePath) : path(std::move(absolutePath)) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
  if (!directory) {
    throwIfExhausted(errno);
    failure.assign(errno, std::generic_category());
    auto archived = failure == std::errc::not_a_directory ? listArchived(path) : std::nullopt;
    if (!archived) return;
    failure.clear();
    files = std::move(archived->files);
    for (std::string& name : archived->subfolders) subfolders.push_back({std::move(name)});
    return;
  }
  while (const dirent* entry = readdir(directory.get())) {
    if (entry->d_name[0] == '.') continue;
    mode_t mode = DTTOIF(entry->d_type);
    if (struct stat own{};
        entry->d_type == DT_UNKNOWN &&
        fstatat(dirfd(directory.get()), entry->d_name, &own, AT_SYMLINK_NOFOLLOW) == 0) {
      mode = own.st_mode;
    }
    const bool isLink = S_ISLNK(mode);
    if (isLink) {
      links.emplace_back(entry->d_name);
      struct stat target {};
      if (fstatat(dirfd(directory.get()), entry->d_name, &target, 0) != 0) {
        brokenLinks.emplace_back(entry->d_name);
      }
      mode = target.st_mode;
    }
    if (S_ISREG(mode)) files.emplace_back(entry->d_name);
    if (S_ISDIR(mode)) subfolders.push_back({entry->d_name, isLink});
  }
  std::ranges::sort(files);
  std::ranges::sort(subfolders, {}, &Subfolder::name);
  std::ranges::sort(brokenLinks);
  std::ranges::sort(links);
}

std::string Folder::pathOf(std::string_view name) const {
  return std::string(path).append(path == "/" ? "" : "/").append(name);
}

std::string Folder::file(std::string_view name) const {
  if (std::ranges::binary_search(files, name)) return pathOf(name);
  const auto matches = [&](const std::string& other) { return equalsIgnoringCase(other, name); };
  const auto found = std::ranges::find_if(files, matches);
  return found == files.end() ? "" : pathOf(*found);
}

bool Folder::hasSubfolder(std::string_view name) const {
  return std::ranges::binary_search(subfolders, name, {}, &Subfolder::name);
}

Notice cannotList(const Folder& folder) {
  return {.severity = Severity::Unreadable,
          .file = folder.path,
          .cause =
              tr("the folder cannot be listed: {}", "无法列出该目录：{}", folder.failure.message()),
          .remedy = tr("check the folder and its permissions", "请检查该目录及其权限")};
}

}  // namespace rankscope::input
