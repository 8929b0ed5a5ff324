#include "testing/command.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

#include "rankscope/strings.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {

Finished runCommand(const Arguments& command) {
  const TempDir streams;
  const std::string out = streams / "out";
  const std::string err = streams / "err";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);

  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::runtime_error("cannot start " + command[0]);

  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), readFile(out),
          readFile(err)};
}

Finished rankscope(const Arguments& arguments) {
  return runCommand(Arguments{buildPath("rankscope")} + arguments);
}

Arguments mpirunCommand() {
  // Open MPI does not free its own memory, which the leak sanitizer would report.
  const auto words = split(
      "env ASAN_OPTIONS=detect_leaks=0 mpirun --allow-run-as-root --oversubscribe "
      "--bind-to none --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo "
      "--mca odls_base_sigkill_timeout 0",
      ' ');
  // Tests run side by side, and an mpirun that ends would remove the folder that others share.
  static const TempDir sessions;
  return Arguments(words.begin(), words.end()) +
         Arguments{"--mca", "orte_tmpdir_base", sessions.path()};
}

Finished mpirun(int processes, const Arguments& arguments) {
  return runCommand(mpirunCommand() +
                    Arguments{"-n", std::to_string(processes), buildPath("rankscope")} + arguments);
}

Arguments operator+(Arguments left, const Arguments& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

}  // namespace rankscope::testing
