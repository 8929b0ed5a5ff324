// `findDumps`: walking the input.
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "input/archives.hpp"
#include "input/discovery.hpp"
#include "input/discovery/layouts.hpp"
#include "input/discovery/packed_dumps.hpp"
#include "input/discovery/sizes.hpp"
#include "support/resources.hpp"
#include "support/thread_pool.hpp"

namespace rankscope::input {
namespace {

template <typename Item>
void moveAll(std::vector<Item>& from, std::vector<Item>& to) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
  from.clear();
}

bool holdsNoDumps(std::string_view name) {
  return name == "cluster_analysis_output" || name == "__MACOSX" || name == "lost+found";
}

bool isPartOfDump(std::string_view name) {
  return name == kFrameworkOutput || name == kMsprofOutput || name == "FRAMEWORK" ||
         name == "analyze" || name == "host" || name == "logs" || name.starts_with("PROF_") ||
         name.starts_with("device_");
}

/// What one folder holds.
struct Visit {
  Listing found;
  std::vector<std::string> subfolders;
  std::vector<std::string> linkedFolders;
  std::vector<std::string> archives;
};

Visit visit(const std::string& path) {
  const Folder folder(path);
  Visit result;
  if (folder.failure) {
    result.found.notices.push_back(cannotList(folder));
    return result;
  }
  const bool isDump = addFrameworkDump(folder, result.found) || addMsprofDump(folder, result.found);
  if (!isDump) addLooseDumps(folder, result.found);
  for (Dump& dump : result.found.dumps) measureFiles(dump);

  for (const auto& [name, isLink] : folder.subfolders) {
    if (holdsNoDumps(name) || (isDump && isPartOfDump(name))) continue;
    (isLink ? result.linkedFolders : result.subfolders).push_back(folder.pathOf(name));
  }
  for (const std::string& name : folder.files) {
    if (!isDump && isArchiveName(name)) result.archives.push_back(folder.pathOf(name));
  }
  for (const std::string& name : folder.links) {
    if (!holdsNoDumps(name))
      result.found.links.push_back({folder.pathOf(name), isDump ? path : ""});
  }
  for (const std::string& name : folder.brokenLinks) {
    if (!isNamedLikeDump(name)) continue;
    result.found.notices.push_back({.severity = Severity::Unreadable,
                                    .file = folder.pathOf(name),
                                    .cause = tr("the link leads nowhere", "链接的目标不存在"),
                                    .remedy = tr("mend or remove it", "请修复或删除该链接")});
  }
  return result;
}

/// Breadth first, a level at a time on all cores. Links wait until all else is done, so that a
/// folder reached in two ways gets its plain path. Archives come last, as they may be spared.
class Walk {
 public:
  Walk(const std::string& root, std::vector<std::string> starts) : level_(std::move(starts)) {
    // A link to a folder above the input is a loop too.
    for (std::string_view above = root; above != "/";) {
      above = parentOf(above);
      isFirstVisit(std::string(above));
    }
  }

  Listing run() && {
    while (!level_.empty() || !links_.empty() || !archives_.empty()) {
      if (level_.empty()) moveAll(links_, level_);
      if (level_.empty()) level_ = openArchives(std::exchange(archives_, {}), listing_);
      visitLevel();
    }
    return std::move(listing_);
  }

 private:
  bool isFirstVisit(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) != 0 ||
           visited_.emplace(status.st_dev, status.st_ino).second;
  }

  void visitLevel() {
    constexpr std::size_t kFoldersWorthThreads = 32;
    std::erase_if(level_, [&](const std::string& path) { return !isFirstVisit(path); });
    std::vector<Visit> visits(level_.size());
    const auto visitOne = [&](std::size_t i) { visits[i] = visit(level_[i]); };
    if (visits.size() >= kFoldersWorthThreads) {
      parallelFor(visits.size(), visitOne);
    } else {
      for (std::size_t i = 0; i < visits.size(); ++i) visitOne(i);
    }

    level_.clear();
    for (Visit& each : visits) {
      moveAll(each.found.dumps, listing_.dumps);
      moveAll(each.found.unparsed, listing_.unparsed);
      moveAll(each.found.notices, listing_.notices);
      moveAll(each.found.links, listing_.links);
      moveAll(each.subfolders, level_);
      moveAll(each.linkedFolders, links_);
      moveAll(each.archives, archives_);
    }
  }

  std::vector<std::string> level_;
  std::vector<std::string> links_;
  std::vector<std::string> archives_;
  std::set<std::pair<dev_t, ino_t>> visited_;
  Listing listing_;
};

/// The dump's own folder, if `folder` is the one in which a dump keeps its results.
std::string outsideOutputFolder(std::string_view folder) {
  const std::string_view name = fileName(folder);
  return std::string(name == kFrameworkOutput || name == kMsprofOutput ? parentOf(folder) : folder);
}

/// The dumps that the file belongs to, or else the file as a dump.
Listing findDumpsOfFile(const std::string& path) {
  Listing listing{.dumps = visit(outsideOutputFolder(parentOf(path))).found.dumps};
  std::erase_if(listing.dumps, [&](const Dump& dump) {
    const std::vector<SizedFile> files = filesOf(dump);
    return std::ranges::find(files, path, &SizedFile::path) == files.end();
  });
  if (!listing.dumps.empty()) return listing;
  try {
    listing.dumps = gpuDumpsOfFile(path);
    if (auto dump = listing.dumps.empty() ? dumpOfFile(path) : std::nullopt) {
      listing.dumps.push_back(*dump);
    }
    for (Dump& dump : listing.dumps) measureFiles(dump);
  } catch (const Error& failure) {
    rethrowIfExhausted(failure);
    listing.notices.push_back(toNotice(failure, Severity::Unreadable));
  }
  return listing;
}

}  // namespace

Listing findDumps(const std::string& path) {
  std::error_code failure;
  const std::string root = std::filesystem::canonical(path, failure).string();
  if (failure) return {};
  if (isInArchive(root)) {
    std::vector<Notice> faults = openArchive(root);
    Listing listing = Walk(root, {root}).run();
    moveAll(listing.notices, faults);
    listing.notices = std::move(faults);
    return listing;
  }
  if (std::filesystem::is_regular_file(root, failure)) return findDumpsOfFile(root);
  const std::string folder = outsideOutputFolder(root);
  return Walk(folder, {folder}).run();
}

Listing findDumpsAt(const std::string& root, std::span<const std::string> places) {
  std::vector<std::string> folders;
  std::set<std::string_view> files;
  std::set<std::string_view> foldersOfFiles;
  for (const std::string& place : places) {
    if (std::error_code ignored; std::filesystem::is_directory(place, ignored)) {
      folders.push_back(outsideOutputFolder(place));
    } else {
      files.insert(place);
      foldersOfFiles.insert(parentOf(place));
    }
  }
  Listing listing = Walk(root, std::move(folders)).run();
  for (const std::string_view folder : foldersOfFiles) {
    for (Dump& dump : visit(std::string(folder)).found.dumps) {
      if (files.contains(dump.path)) listing.dumps.push_back(std::move(dump));
    }
  }
  return listing;
}

}  // namespace rankscope::input
