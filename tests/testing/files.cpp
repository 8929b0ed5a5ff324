#include "testing/files.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "support/output_file.hpp"
#include "support/sqlite.hpp"

namespace rankscope::testing {

namespace fs = std::filesystem;

TempDir::TempDir() : path_(fs::temp_directory_path() / "rankscope-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempDir::operator/(std::string_view relative) const {
  return fs::path(path_) / relative;
}

std::string readFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

void putFile(const std::string& path, std::string_view content) {
  fs::create_directories(fs::path(path).parent_path());
  writeFile(path, content);
}

bool exists(const std::string& path) {
  return fs::exists(path);
}

void copyTree(const std::string& from, const std::string& to) {
  if (!fs::is_directory(from)) return putFile(to, readFile(from));
  fs::create_directories(to);
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    copyTree(entry.path(), to / entry.path().filename());
  }
}

std::string buildPath(std::string_view relative) {
  return fs::canonical("/proc/self/exe").parent_path().parent_path() / relative;
}

std::string sourcePath(std::string_view relative) {
  return fs::path(readFile(buildPath("tests/source_dir.txt"))) / relative;
}

std::string sharedPath(std::string_view relative) {
  const char* chosen = std::getenv("RANKSCOPE_SHARED");
  return fs::weakly_canonical(fs::path(chosen ? chosen : sourcePath("../shared")) / relative);
}

std::string realDump(std::string_view name) {
  return sharedPath("data/dumps/" + std::string(name));
}

bool hasSharedData() {
  if (exists(sharedPath("data"))) return true;
  if (std::getenv("CI") != nullptr) throw std::runtime_error(sharedPath("data") + " is absent");
  return false;
}

void runSql(const std::string& path, const std::string& sql) {
  if (!exists(path)) putFile(path, "");
  sqlite::Database::openForUpdate(path).execute("PRAGMA synchronous = OFF;" + sql);
}

}  // namespace rankscope::testing
