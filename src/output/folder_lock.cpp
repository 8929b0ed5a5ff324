#include "output/folder_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "rankscope/error.hpp"
#include "support/output_file.hpp"

namespace rankscope::output {

FolderLock::FolderLock(std::string folder) : folder_(std::move(folder)), path_(folder_ + "/.lock") {
  while (true) {
    createFolder(folder_);
    file_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file_ < 0) throwWriteError(folder_);

    // Any other failure means a file system mounted without locks, where a run must still work.
    if (flock(file_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(file_);
      throw Error(
          tr("another run is writing here", "另一个任务正在写入该目录"),
          tr("wait for it, or give -o another folder", "请等待其结束，或用 -o 指定其他目录"),
          folder_);
    }
    // A run that has just ended may have removed the file that was opened.
    struct stat status {};
    if (fstat(file_, &status) != 0 || status.st_nlink > 0) return;
    close(std::exchange(file_, -1));
  }
}

FolderLock::~FolderLock() {
  unlink(path_.c_str());
  close(file_);
  rmdir(folder_.c_str());
}

}  // namespace rankscope::output
