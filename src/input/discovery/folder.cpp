#include "input/discovery/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <memory>

#include "input/info_files.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

/// `YYYYMMDDhhmmss`, with or without milliseconds.
std::optional<Ns> parseTimestamp(std::string_view digits) {
  using namespace std::chrono;
  if ((digits.size() != 14 && digits.size() != 17) || !parseInteger(digits)) return std::nullopt;
  const auto field = [&](std::size_t start, std::size_t length) {
    return static_cast<int>(parseInteger(digits.substr(start, length)).value_or(0));
  };
  const year_month_day date = year(field(0, 4)) / field(4, 2) / field(6, 2);
  if (!date.ok() || date.year() < year(1971) || date.year() > year(2200)) return std::nullopt;
  return nanoseconds(sys_days(date).time_since_epoch() + hours(field(8, 2)) +
                     minutes(field(10, 2)) + seconds(field(12, 2)) + milliseconds(field(14, 3)))
      .count();
}

}  // namespace

// With readdir, since std::filesystem parses every path into components, which triples the cost.
Folder::Folder(std::string absolutePath) : path(std::move(absolutePath)) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
  if (!directory) {
    failure.assign(errno, std::generic_category());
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

Notice cannotList(const Folder& folder, Severity severity) {
  return {.severity = severity,
          .file = folder.path,
          .cause =
              tr("the folder cannot be listed: {}", "无法列出该目录：{}", folder.failure.message()),
          .remedy = tr("check the folder and its permissions", "请检查该目录及其权限")};
}

std::string_view fileName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string_view parentOf(std::string_view path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

std::optional<std::string_view> between(std::string_view name, std::string_view prefix,
                                        std::string_view suffix) {
  if (!name.starts_with(prefix)) return std::nullopt;
  name.remove_prefix(prefix.size());
  if (!name.ends_with(suffix)) return std::nullopt;
  return name.substr(0, name.size() - suffix.size());
}

std::optional<int> numberBetween(std::string_view name, std::string_view prefix,
                                 std::string_view suffix) {
  return asIndex(parseInteger(between(name, prefix, suffix).value_or("")));
}

std::optional<StampedName> parseStampedName(std::string_view name) {
  std::optional<StampedName> last;
  for (const std::string_view field : split(name, '_')) {
    if (const auto time = parseTimestamp(field.substr(0, field.find('.')))) {
      const std::size_t start = field.data() - name.data();
      last = {name.substr(0, start == 0 ? 0 : start - 1), *time};
    }
  }
  return last;
}

}  // namespace rankscope::input
