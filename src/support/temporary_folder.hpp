// A private folder in $TMPDIR that does not outlive the process.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "rankscope/text.hpp"
#include "support/descriptor.hpp"

namespace rankscope {

/// If this process is killed, a shell that waits on a pipe from it removes the folder, where the
/// system has a shell. So a program that embeds the library keeps its own signal handlers.
class TemporaryFolder {
 public:
  /// Throws `ResourceError`.
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::optional<Descriptor> lifeline_;
  pid_t remover_ = 0;
};

/// For a failure to write there.
Text chooseAnotherTemporaryFolder();

}  // namespace rankscope
