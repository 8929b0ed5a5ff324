// Files that appear in a folder only once all of them are whole.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope {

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
