#include "input/archives.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "input/archives/archive.hpp"
#include "input/limits.hpp"
#include "input/names.hpp"
#include "rankscope/strings.hpp"
#include "support/temporary_folder.hpp"

namespace rankscope::input {
namespace {

namespace fs = std::filesystem;

/// The archives that this process has opened.
class Shelf {
 public:
  /// `file` is where the archive `path` can be opened. It is listed anew if it has changed.
  std::shared_ptr<Archive> open(const std::string& path, const std::string& file) {
    std::error_code ignored;
    const Version version{file, fs::last_write_time(file, ignored)};
    std::unique_lock shelfLock(mutex_);
    if (!folder_) folder_.emplace();
    Slot& slot = slots_[path];
    const std::string room = fmt::format("{}/{}", folder_->path(), rooms_++);
    shelfLock.unlock();

    const std::lock_guard slotLock(slot.mutex);
    if (!slot.archive || slot.version != version) {
      slot.archive = std::make_shared<Archive>(path, file, room);
      slot.version = version;
    }
    return slot.archive;
  }

 private:
  using Version = std::pair<std::string, fs::file_time_type>;
  struct Slot {
    std::mutex mutex;
    Version version;
    std::shared_ptr<Archive> archive;
  };

  std::mutex mutex_;
  std::optional<TemporaryFolder> folder_;
  std::map<std::string, Slot> slots_;
  std::size_t rooms_ = 0;
};

struct Place {
  std::shared_ptr<Archive> archive{};  ///< null for a path outside all archives
  std::string member{};
};

/// The innermost archive on the way to `path`, or with `orAt` at it.
Place placeOf(const std::string& path, bool orAt) {
  static Shelf shelf;
  std::shared_ptr<Archive> archive;
  std::size_t inside = 0;
  for (std::size_t end = 0; end < path.size();) {
    end = std::min(path.find('/', end + 1), path.size());
    if ((end == path.size() && !orAt) || !isArchiveName(std::string_view(path).substr(0, end)))
      continue;
    const std::string step = path.substr(inside, end - inside);
    std::error_code absent;
    if (archive ? !archive->sizeOf(step) : !fs::is_regular_file(step, absent)) continue;
    archive = shelf.open(path.substr(0, end), archive ? archive->takeOut(step) : step);
    inside = end;
  }
  return archive ? Place{archive, path.substr(inside)} : Place();
}

}  // namespace

std::string_view archiveStem(std::string_view name) {
  for (const std::string_view ending :
       {".tar.gz", ".tgz", ".tar.zst", ".tar.xz", ".tar.bz2", ".tar", ".zip"}) {
    if (name.size() <= ending.size()) continue;
    const std::size_t stem = name.size() - ending.size();
    if (name[stem] == '.' && equalsIgnoringCase(name.substr(stem), ending))
      return name.substr(0, stem);
  }
  return name;
}

bool isArchiveName(std::string_view name) {
  return archiveStem(name).size() < name.size();
}

bool isInArchive(const std::string& path) {
  for (std::string_view above = path; above.size() > 1 && above[0] == '/';
       above = parentOf(above)) {
    std::error_code absent;
    if (isArchiveName(above) && fs::is_regular_file(above, absent)) return true;
  }
  return false;
}

std::vector<Notice> openArchive(const std::string& path) {
  const std::vector<std::string_view> parts = split(path, '/');
  if (std::cmp_greater(std::ranges::count_if(parts, isArchiveName), kMaxArchiveDepth)) {
    throw LimitError(tr("archives are nested deeper than the limit of {}",
                        "压缩包嵌套超过 {} 层的上限", kMaxArchiveDepth),
                     tr("unpack the outer ones", "请先解压外层的压缩包"), path);
  }
  const Place place = placeOf(path, /*orAt=*/true);
  return place.archive ? place.archive->faults() : std::vector<Notice>();
}

std::optional<ArchivedFolder> listArchived(const std::string& folder) {
  const Place place = placeOf(folder, /*orAt=*/true);
  return place.archive ? place.archive->list(place.member) : std::nullopt;
}

std::optional<std::uint64_t> fileSize(const std::string& path) {
  if (const Place place = placeOf(path, /*orAt=*/false); place.archive) {
    return place.archive->sizeOf(place.member);
  }
  std::error_code failure;
  const std::uint64_t size = fs::file_size(path, failure);
  return failure ? std::nullopt : std::optional(size);
}

std::string localFile(const std::string& path) {
  const Place place = placeOf(path, /*orAt=*/false);
  return place.archive ? place.archive->takeOut(place.member) : path;
}

}  // namespace rankscope::input
