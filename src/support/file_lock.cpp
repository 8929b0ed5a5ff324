#include "support/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <utility>

#include "rankscope/error.hpp"
#include "support/output_file.hpp"

namespace rankscope {

LockResult lockFile(const Descriptor& file, LockKind kind, IfHeld ifHeld) {
  const int operation =
      (kind == LockKind::Shared ? LOCK_SH : LOCK_EX) | (ifHeld == IfHeld::GiveUp ? LOCK_NB : 0);
  while (flock(file.get(), operation) != 0) {
    if (errno != EINTR) return errno == EWOULDBLOCK ? LockResult::Held : LockResult::Unsupported;
  }
  return LockResult::Taken;
}

FolderLock::FolderLock(std::string folder, IfHeld ifHeld)
    : folder_(std::move(folder)),
      path_(folder_ + "/.lock"),
      isNew_(access(folder_.c_str(), F_OK) != 0) {
  while (true) {
    createFolder(folder_);
    const Descriptor& file = file_.emplace(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!file.isOpen()) throwWriteError(folder_);
    if (lockFile(file, LockKind::Exclusive, ifHeld) == LockResult::Held) {
      throw Error(
          tr("another run is writing here", "另一个任务正在写入该目录"),
          tr("wait for it, or give -o another folder", "请等待其结束，或用 -o 指定其他目录"),
          folder_);
    }
    // A run that has just ended may have removed the file that was opened.
    struct stat status {};
    if (fstat(file.get(), &status) != 0 || status.st_nlink > 0) return;
  }
}

FolderLock::~FolderLock() {
  unlink(path_.c_str());
  file_.reset();
  if (isNew_) rmdir(folder_.c_str());
}

}  // namespace rankscope
