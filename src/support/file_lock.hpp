// Advisory locks on files. A lock belongs to the open file: a child inherits it, and the system
// releases it when the last descriptor closes, however its process ends.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "support/descriptor.hpp"

namespace rankscope {

enum class LockKind : std::uint8_t { Shared, Exclusive };
enum class IfHeld : std::uint8_t { Wait, GiveUp };
/// `Unsupported`: the file is not open, or its file system is mounted without locks.
enum class LockResult : std::uint8_t { Taken, Held, Unsupported };

LockResult lockFile(const Descriptor& file, LockKind kind, IfHeld ifHeld);

/// Keeps two runs from writing to one folder. On a file system without locks, both go ahead.
class FolderLock {
 public:
  /// Creates `folder` if need be. Throws `Error` if it cannot be written, or on giving up.
  explicit FolderLock(std::string folder, IfHeld ifHeld = IfHeld::GiveUp);
  /// Also removes the folder, if it created it and nothing was put there.
  ~FolderLock();

 private:
  std::string folder_;
  std::string path_;
  bool isNew_;
  std::optional<Descriptor> file_;
};

}  // namespace rankscope
