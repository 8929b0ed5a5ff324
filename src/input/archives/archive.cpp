#include "input/archives/archive.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "input/limits.hpp"
#include "input/names.hpp"
#include "rankscope/strings.hpp"
#include "support/module.hpp"
#include "support/output_file.hpp"
#include "support/resources.hpp"
#include "support/temporary_folder.hpp"

namespace rankscope::input {
namespace {

namespace fs = std::filesystem;

/// A member's path only names it: its copy goes into a numbered folder, wherever it claims to be.
std::string cleanPath(std::string_view stored) {
  std::string path;
  for (const std::string_view part : split(stored, '/')) {
    if (!part.empty() && part != "." && part != "..") path.append("/").append(part);
  }
  return path;
}

std::string folderOf(const std::string& member) {
  return member.substr(0, member.rfind('/'));
}

/// What the same file of another rank has in common with it.
std::string kindOf(const std::string& member) {
  std::string name(isArchiveName(member) ? "/" : fileName(member));
  std::erase_if(name, [](char c) { return '0' <= c && c <= '9'; });
  return name;
}

Text unpackItYourself() {
  return tr("unpack it yourself, and give -d that folder", "请自行解压，并让 -d 指向解压后的目录");
}

Error damagedArchive(const std::string& path, std::string_view reason) {
  return Error(tr("the archive is cut off or damaged: {}", "压缩包不完整或已损坏：{}", reason),
               tr("copy it again", "请重新拷贝"), path);
}

}  // namespace

Archive::Archive(std::string shown, std::string file, std::string room)
    : shown_(std::move(shown)), file_(std::move(file)), room_(std::move(room)) {
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(file_, failure);
  bytesAllowed_ = maxTakenOut(failure ? 0 : size);
  try {
    readEntries([&](std::size_t place, const ArchiveEntry& entry, EntryReader& reader) {
      listEntry(place, entry, reader);
      return true;
    });
  } catch (const LimitError&) {
    throw;
  } catch (const Error& damage) {
    rethrowIfExhausted(damage);
    faults_.push_back(toNotice(damage, Severity::Unreadable));
    faults_.back().file = shown_;
  }
}

void Archive::readEntries(const Visit& visit) const {
  const auto newReader = reinterpret_cast<decltype(&rankscopeNewEntryReader)>(
      loadModule("archive", "rankscopeNewEntryReader"));
  try {
    const std::unique_ptr<EntryReader> reader(newReader(file_));
    for (std::size_t place = 0; const auto entry = reader->next(); ++place) {
      if (!visit(place, *entry, *reader)) return;
    }
  } catch (const ResourceError& failure) {
    if (!failure.file().starts_with(room_)) throw;
    throw ResourceError(failure.cause(), chooseAnotherTemporaryFolder(), failure.file());
  } catch (const std::runtime_error& failure) {
    rethrowIfExhausted(failure);
    throw damagedArchive(shown_, failure.what());
  }
}

void Archive::listEntry(std::size_t place, const ArchiveEntry& entry, EntryReader& reader) {
  if (entry.size > kMaxArchiveContent - listedBytes_) {
    throw LimitError(tr("it unpacks to more than the limit of {} GiB", "解压后超过 {} GiB 的上限",
                        kMaxArchiveContent >> 30),
                     unpackItYourself(), shown_);
  }
  listedBytes_ += entry.size;

  constexpr std::size_t kLongestPath = 4096;
  const std::string path = cleanPath(entry.path);
  if (path.size() > kLongestPath) throw damagedArchive(shown_, "an entry's path is too long");
  if (path.empty() || path.find("/.") != std::string::npos || path.starts_with("/__MACOSX/"))
    return;
  if (entry.kind == ArchiveEntry::Kind::File) {
    addMember(path, {place, entry.size});
    // One that is past its own limit is refused, or else taken out under --force.
    if (isReadByEveryRun(path) && entry.size <= maxFileSize(FileKind::Database)) copy(path, reader);
  } else if (entry.kind == ArchiveEntry::Kind::HardLink) {
    const auto target = members_.find(cleanPath(entry.target));
    if (target != members_.end()) addMember(path, target->second);
  } else if (entry.kind == ArchiveEntry::Kind::SymbolicLink &&
             (isNamedLikeDump(fileName(path)) || isReadByEveryRun(path))) {
    faults_.push_back(
        {.severity = Severity::Unreadable,
         .file = shown_ + path,
         .cause = tr("the archive holds only a link to it", "压缩包中只有指向它的链接"),
         .remedy = tr("pack it with tar --dereference", "请用 tar --dereference 打包")});
  }
}

void Archive::addMember(const std::string& path, Member member) {
  members_[path] = member;
  takenOut_.erase(path);  // of two entries with one name, the later counts
  const auto folderAt = [&](const std::string& folder) -> Directory& {
    return folders_.try_emplace(folder, Directory{folders_.size()}).first->second;
  };
  folderAt(folderOf(path)).files.emplace(fileName(path));
  for (std::string folder = folderOf(path); !folder.empty(); folder = folderOf(folder)) {
    if (!folderAt(folderOf(folder)).subfolders.emplace(fileName(folder)).second) break;
  }
}

bool Archive::isReadByEveryRun(const std::string& member) const {
  const std::string_view name = fileName(member);
  if (name.starts_with("info.json.") || name == "sample.json" ||
      between(name, "profiler_", ".json")) {
    return true;
  }
  // What msprof leaves inside a framework's dump is read only if that has no results of its own.
  if (member.find("ascend_pt/PROF_") != std::string::npos ||
      member.find("ascend_ms/PROF_") != std::string::npos) {
    return false;
  }
  if (name == "step_trace_time.csv" || between(name, "communication", ".json")) {
    return !members_.contains(folderOf(member) + "/analysis.db");
  }
  return name == "analysis.db" || name == "communication_analyzer.db" ||
         name.starts_with("msmonitor_") || between(name, "msprof_", ".db") ||
         between(name, "ascend_pytorch_profiler", ".db") ||
         between(name, "ascend_mindspore_profiler", ".db");
}

std::string Archive::copyOf(const std::string& member) const {
  return fmt::format("{}/{}/{}", room_, folders_.at(folderOf(member)).number, fileName(member));
}

void Archive::copy(const std::string& member, EntryReader& reader) {
  const std::uint64_t size = members_.at(member).size;
  if (size > bytesAllowed_) {
    throw LimitError(tr("its files unpack to more than {} GiB plus {} times its own size",
                        "所需文件解压后超过 {} GiB 加压缩包大小 {} 倍的上限", maxTakenOut(0) >> 30,
                        kMaxCompression),
                     unpackItYourself(), shown_);
  }
  bytesAllowed_ -= size;
  const std::string path = copyOf(member);
  createFolder(folderOf(path));
  if (std::error_code unknown; fs::space(room_, unknown).available < size) {
    throw LimitError(tr("there is no room in {} to unpack it", "{} 中没有足够的空间用于解压",
                        parentOf(parentOf(room_))),
                     chooseAnotherTemporaryFolder(), shown_);
  }

  OutputFile file(path);
  std::vector<char> buffer(std::size_t{1} << 16);
  std::uint64_t copied = 0;
  while (const std::size_t count = reader.read(buffer)) {
    if ((copied += count) > size) break;
    file.write({buffer.data(), count});
  }
  if (copied != size) throw damagedArchive(shown_, "an entry is not of its stated size");
  file.close();
  takenOut_.insert(member);
}

/// A run reads the events of a few suspects, or else of all ranks. After a few passes for one file
/// each, the next therefore takes all of that kind, so that time stays linear in the archive.
void Archive::takeOutWithItsKind(const std::string& member) {
  constexpr int kPassesForOne = 3;
  const std::string kind = kindOf(member);
  std::multimap<std::size_t, std::string> wanted{{members_.at(member).entry, member}};
  if (++passesByKind_[kind] > kPassesForOne) {
    for (const auto& [path, other] : members_) {
      if (path != member && !takenOut_.contains(path) && kindOf(path) == kind &&
          other.size <= maxFileSize(FileKind::Json)) {
        wanted.emplace(other.entry, path);
      }
    }
  }
  readEntries([&](std::size_t place, const ArchiveEntry& /*entry*/, EntryReader& reader) {
    const auto [first, last] = wanted.equal_range(place);
    if (first != last) copy(first->second, reader);
    for (auto link = first; link != last; ++link) {
      if (link == first) continue;
      createFolder(folderOf(copyOf(link->second)));
      fs::copy_file(copyOf(first->second), copyOf(link->second),
                    fs::copy_options::overwrite_existing);
      takenOut_.insert(link->second);
    }
    return place < wanted.rbegin()->first;
  });
}

std::optional<ArchivedFolder> Archive::list(const std::string& folder) const {
  const auto found = folders_.find(folder);
  if (found == folders_.end()) return std::nullopt;
  const auto& [number, files, subfolders] = found->second;
  return ArchivedFolder{{files.begin(), files.end()}, {subfolders.begin(), subfolders.end()}};
}

std::optional<std::uint64_t> Archive::sizeOf(const std::string& member) const {
  const auto found = members_.find(member);
  return found == members_.end() ? std::nullopt : std::optional(found->second.size);
}

std::string Archive::takeOut(const std::string& member) {
  const std::lock_guard lock(mutex_);
  // A database's latest rows may be in the log beside it.
  for (const std::string& path : {member, member + "-wal"}) {
    if (!members_.contains(path) || takenOut_.contains(path)) continue;
    try {
      takeOutWithItsKind(path);
    } catch (const LimitError&) {
      throw;
    } catch (const Error& damage) {
      rethrowIfExhausted(damage);
      if (!takenOut_.contains(path)) throw;  // Damage further on is another rank's loss.
    }
  }
  if (!takenOut_.contains(member)) throw damagedArchive(shown_, "an entry is missing");
  return copyOf(member);
}

}  // namespace rankscope::input
