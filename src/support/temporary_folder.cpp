#include "support/temporary_folder.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "rankscope/error.hpp"
#include "support/resources.hpp"

namespace rankscope {
namespace {

/// Returns 0 or an `errno` value. In a session of its own, the child is spared the terminal's and
/// the launcher's signals.
int startRemover(const std::string& folder, int input, pid_t& child) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const std::array<const char*, 5> arguments{
      "sh", "-c", R"(trap '' HUP INT TERM; read -r _; command -p rm -rf -- "$0")", folder.c_str(),
      nullptr};
  const std::array<char*, 1> noVariables{};
  const int failure = posix_spawn(&child, "/bin/sh", &files, &attributes,
                                  const_cast<char* const*>(arguments.data()), noVariables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return failure;
}

[[noreturn]] void throwUnusable(const std::string& parent) {
  const int code = errno;
  throwIfExhausted(code);
  throw ResourceError(tr("cannot make a temporary folder: {}", "无法创建临时目录：{}",
                         std::generic_category().message(code)),
                      chooseAnotherTemporaryFolder(), parent);
}

}  // namespace

Text chooseAnotherTemporaryFolder() {
  return tr("set TMPDIR to a folder that you can write to, with room to spare",
            "请将 TMPDIR 设为可写且空间充足的目录");
}

TemporaryFolder::TemporaryFolder() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string parent =
      std::filesystem::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throwUnusable(parent);
  const Descriptor input(ends[0]);
  lifeline_.emplace(ends[1]);

  path_ = parent + "/rankscope-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) throwUnusable(parent);
  if (const int failure = startRemover(path_, input.get(), remover_);
      failure != 0 && failure != ENOENT) {
    rmdir(path_.c_str());
    errno = failure;
    throwUnusable(parent);
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  lifeline_.reset();
  if (remover_ > 0) waitpid(remover_, nullptr, 0);
}

}  // namespace rankscope
