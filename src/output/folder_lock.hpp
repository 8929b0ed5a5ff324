// Keeps two runs from writing to one results folder.
#pragma once

#include <string>

namespace rankscope::output {

/// The system releases it when the process ends, however that happens.
class FolderLock {
 public:
  /// Creates `folder` if need be. Throws `Error` if it cannot be written or another run holds it.
  explicit FolderLock(std::string folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  /// Also removes the folder if nothing was put in it.
  ~FolderLock();

 private:
  std::string folder_;
  std::string path_;
  int file_ = -1;
};

}  // namespace rankscope::output
