// Files that appear in a folder only once all of them are whole.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope {

inline constexpr std::string_view kWaitingRoom = ".partial";

/// Both paths are relative to the folder.
struct StagedFile {
  std::string waiting;
  std::string target;

  void serialize(auto& archive) { archive(waiting, target); }
};

/// What other processes have staged for the same folder.
struct OthersFiles {
  std::vector<StagedFile> files{};
  std::function<void()> publish = [] {};
};

/// Files wait in `<folder>/.partial` under names that no reader looks for. Thread-safe.
class StagedFiles {
 public:
  /// `writer` keeps apart those that stage into one folder at the same time.
  StagedFiles(std::string folder, std::string writer);
  /// Removes what was not published.
  ~StagedFiles();

  /// Removes what a killed run left in `folder`.
  static void clearLeftovers(const std::string& folder);

  /// The path to write for `relative`: the same each time it is asked for.
  std::string stage(std::string_view relative);
  /// Drops `relative`, which then is not published.
  void withdraw(std::string_view relative);
  /// Tries all that could keep a file from its place, and lists the files by target.
  std::vector<StagedFile> prepare();
  /// Leaves the files to the caller, who now renames or removes them.
  void release();
  /// Renames the files into place and returns their relative paths, sorted.
  std::vector<std::string> publish();

 private:
  std::string folder_;
  std::string writer_;
  std::mutex mutex_;
  std::size_t stagedCount_ = 0;
  std::map<std::string, std::string, std::less<>> paths_;
};

}  // namespace rankscope
