// Folders and files for tests.
#pragma once

#include <string>
#include <string_view>

namespace rankscope::testing {

/// A new empty folder, removed with all that it holds.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view relative) const;

 private:
  std::string path_;
};

std::string readFile(const std::string& path);
/// Creates the folders on the way.
void putFile(const std::string& path, std::string_view content);
bool exists(const std::string& path);
/// A writable copy of the folder or file `from`.
void copyTree(const std::string& from, const std::string& to);

std::string sourcePath(std::string_view relative);
std::string buildPath(std::string_view relative);

/// Below `../shared`, beside the checkout, or below $RANKSCOPE_SHARED.
std::string sharedPath(std::string_view relative);
/// One of the real dumps: `qwen3-4rank`.
std::string realDump(std::string_view name);
/// Throws if it is absent in CI, where those tests are required.
bool hasSharedData();

/// Creates the SQLite file and its folders if need be.
void runSql(const std::string& path, const std::string& sql);

}  // namespace rankscope::testing

#define REQUIRE_SHARED_DATA() \
  if (!::rankscope::testing::hasSharedData()) GTEST_SKIP() << "../shared/data is absent"
