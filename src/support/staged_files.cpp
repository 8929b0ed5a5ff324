#include "support/staged_files.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "rankscope/text.hpp"
#include "support/held_signals.hpp"
#include "support/output_file.hpp"

namespace rankscope {
namespace {

namespace fs = std::filesystem;

fs::path waitingRoom(const std::string& folder) {
  return fs::path(folder) / kWaitingRoom;
}

}  // namespace

StagedFiles::StagedFiles(std::string folder, std::string writer)
    : folder_(std::move(folder)), writer_(std::move(writer)) {}

StagedFiles::~StagedFiles() {
  for (const auto& entry : paths_) std::remove(entry.second.c_str());
  if (stagedCount_ > 0) rmdir(waitingRoom(folder_).c_str());  // succeeds for the last writer
}

void StagedFiles::clearLeftovers(const std::string& folder) {
  std::error_code ignored;
  fs::remove_all(waitingRoom(folder), ignored);
}

std::string StagedFiles::stage(std::string_view relative) {
  const std::lock_guard lock(mutex_);
  if (const auto known = paths_.find(relative); known != paths_.end()) return known->second;
  createFolder(waitingRoom(folder_));
  std::string path = waitingRoom(folder_) / fmt::format("{}-{}-{}.partial", writer_, stagedCount_++,
                                                        fs::path(relative).filename().string());
  std::remove(path.c_str());  // a killed run's, on a node that the root cannot clear
  paths_.emplace(relative, path);
  return path;
}

void StagedFiles::withdraw(std::string_view relative) {
  const std::lock_guard lock(mutex_);
  if (const auto known = paths_.find(relative); known != paths_.end()) {
    std::remove(known->second.c_str());
    paths_.erase(known);
  }
}

std::vector<StagedFile> StagedFiles::prepare() {
  const std::lock_guard lock(mutex_);
  std::vector<StagedFile> files;
  for (const auto& [relative, path] : paths_) {
    const fs::path target = fs::path(folder_) / relative;
    createFolder(target.parent_path());
    if (access(path.c_str(), F_OK) != 0 || access(target.parent_path().c_str(), W_OK) != 0) {
      throwWriteError(target);
    }
    if (fs::is_directory(target)) {
      errno = EISDIR;
      throwWriteError(target);
    }
    files.push_back({kWaitingRoom / fs::path(path).filename(), relative});
  }
  return files;
}

void StagedFiles::release() {
  const std::lock_guard lock(mutex_);
  paths_.clear();
}

std::vector<std::string> StagedFiles::publish() {
  const HeldSignals held;
  std::vector<std::string> published;
  for (const auto& [waiting, relative] : prepare()) {
    const fs::path target = fs::path(folder_) / relative;
    if (std::rename((fs::path(folder_) / waiting).c_str(), target.c_str()) != 0)
      throwWriteError(target);
    published.push_back(relative);
  }
  release();
  return published;
}

}  // namespace rankscope
