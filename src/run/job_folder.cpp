#include "run/job_folder.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "rankscope/error.hpp"
#include "support/file_lock.hpp"
#include "support/output_file.hpp"

namespace rankscope {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::days kKeptFor{30};

fs::path jobsFolder() {
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && state[0] == '/') return fs::path(state) / "rankscope/jobs";
  const char* home = std::getenv("HOME");
  if (home != nullptr && home[0] == '/') return fs::path(home) / ".local/state/rankscope/jobs";
  throw Error(tr("there is no folder for the state of jobs", "没有用于保存任务状态的目录"),
              tr("set HOME or XDG_STATE_HOME", "请设置 HOME 或 XDG_STATE_HOME"));
}

bool isOwnFolder(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

void makePrivateFolder(const fs::path& path) {
  createFolder(path);
  if (!isOwnFolder(path)) {
    throw Error(
        tr("this is a link or another user's folder", "这是链接或其他用户的目录"),
        tr("set XDG_STATE_HOME to a folder of your own", "请将 XDG_STATE_HOME 设为自己的目录"),
        path);
  }
  if (chmod(path.c_str(), S_IRWXU) != 0) throwWriteError(path);
}

/// The lock is given up at once.
LockResult touchLock(const std::string& path, IfHeld ifHeld) {
  return lockFile(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)), LockKind::Shared, ifHeld);
}

}  // namespace

JobFolder JobFolder::create() {
  const fs::path jobs = jobsFolder();
  makePrivateFolder(jobs);
  std::error_code failure;
  for (const fs::directory_entry& entry : fs::directory_iterator(jobs, failure)) {
    const JobFolder old(entry.path());
    const fs::file_time_type ended = fs::last_write_time(old.answer(), failure);
    if (!failure && ended < fs::file_time_type::clock::now() - kKeptFor && !old.isRunning()) {
      old.remove();
    }
  }
  std::string path =
      jobs / fmt::format("{:%Y%m%d%H%M%S}-XXXXXX", fmt::localtime(std::time(nullptr)));
  if (mkdtemp(path.data()) == nullptr) throwWriteError(jobs);
  return JobFolder(path);
}

std::optional<JobFolder> JobFolder::find(std::string_view id) {
  const auto isPlain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; };
  if (id.empty() || !std::ranges::all_of(id, isPlain)) return std::nullopt;
  const fs::path path = jobsFolder() / id;
  return isOwnFolder(path) ? std::optional(JobFolder(path)) : std::nullopt;
}

bool JobFolder::isRunning() const {
  return touchLock(answer(), IfHeld::GiveUp) == LockResult::Held;
}

void JobFolder::waitForEnd() const {
  touchLock(answer(), IfHeld::Wait);
}

void JobFolder::remove() const {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace rankscope
