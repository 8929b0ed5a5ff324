// One archive: its listing, and those of its files that have been taken out.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "input/archives.hpp"
#include "input/archives/entry_reader.hpp"
#include "rankscope/error.hpp"

namespace rankscope::input {

/// A compressed archive can only be read from its start. So one pass lists it and takes out what
/// every run reads, and the large files follow when they are asked for. Thread-safe.
///
/// Members are named by clean paths that begin with a slash; the top folder's is empty.
class Archive {
 public:
  /// `shown` names `file` in messages. Files are taken out into `room`, which need not exist.
  /// Throws `LimitError` and `ResourceError`; damage becomes one of `faults`.
  Archive(std::string shown, std::string file, std::string room);

  const std::vector<Notice>& faults() const { return faults_; }
  std::optional<ArchivedFolder> list(const std::string& folder) const;
  std::optional<std::uint64_t> sizeOf(const std::string& member) const;
  /// The path of its copy. Throws `Error`.
  std::string takeOut(const std::string& member);

 private:
  struct Member {
    std::size_t entry = 0;  ///< the place of the entry that holds its bytes
    std::uint64_t size = 0;
  };
  struct Directory {
    std::size_t number = 0;
    std::set<std::string> files{};
    std::set<std::string> subfolders{};
  };
  /// Returns whether to go on.
  using Visit = std::function<bool(std::size_t place, const ArchiveEntry&, EntryReader&)>;

  void readEntries(const Visit& visit) const;
  void listEntry(std::size_t place, const ArchiveEntry& entry, EntryReader& reader);
  void addMember(const std::string& path, Member member);
  bool isReadByEveryRun(const std::string& member) const;
  std::string copyOf(const std::string& member) const;
  void copy(const std::string& member, EntryReader& reader);
  void takeOutWithItsKind(const std::string& member);

  std::string shown_;
  std::string file_;
  std::string room_;
  std::map<std::string, Member> members_;
  std::map<std::string, Directory> folders_{{"", {}}};
  std::vector<Notice> faults_;
  std::uint64_t listedBytes_ = 0;

  std::mutex mutex_;  ///< guards the rest
  std::set<std::string> takenOut_;
  std::map<std::string, int> passesByKind_;
  std::uint64_t bytesAllowed_ = 0;
};

}  // namespace rankscope::input
