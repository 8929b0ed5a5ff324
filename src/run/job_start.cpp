// A job is the program run with --agent, whose one line of JSON is kept as its answer.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cstring>
#include <filesystem>
#include <thread>

#include "rankscope/advisor.hpp"
#include "rankscope/strings.hpp"
#include "run/job_folder.hpp"
#include "support/file_lock.hpp"
#include "support/output_file.hpp"

namespace rankscope {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr int kLowestPriority = 19;

/// Beside the library in a build folder, in `bin` when installed, else on PATH.
std::string programOfThisLibrary() {
  Dl_info library{};
  if (dladdr(&kLowestPriority, &library) == 0) return "rankscope";
  const fs::path folder = fs::path(library.dli_fname).parent_path();
  for (const char* relative : {"rankscope", "../bin/rankscope"}) {
    std::error_code ignored;
    if (fs::is_regular_file(folder / relative, ignored)) return folder / relative;
  }
  return "rankscope";
}

Words commandOf(const AdvisorRequest& request, const std::string& program) {
  // In the order of `AdvisorTask`.
  const Words kCommands[] = {
      {"advisor", "all"}, {"advisor", "computation"}, {"advisor", "schedule"}, {"compare"}};
  Words words = kCommands[static_cast<int>(request.task)];
  words.insert(words.begin(), program);
  const auto add = [&](std::string_view option, const auto& value) {
    words.push_back(fmt::format("--{}={}", option, value));
  };
  const Settings& settings = request.settings;
  if (!settings.input.empty()) add("profiling_path", settings.input);
  for (const std::string& input : settings.moreInputs) add("profiling_path", input);
  if (!settings.capture.empty()) add("capture", settings.capture);
  if (!settings.output.empty()) add("output_path", settings.output);
  if (!settings.ranks.empty()) add("rank_list", rankRanges(settings.ranks, settings.ranks.size()));
  if (settings.step) add("step_id", *settings.step);
  if (request.language) add("language", request.language == Language::Chinese ? "cn" : "en");
  for (const auto& [option, value] : settings.options.entries()) add(option, value);
  if (settings.force) words.emplace_back("--force");
  if (request.writesReports) words.emplace_back("--reports");
  words.emplace_back("--agent");
  return words;
}

/// The caller's, but the job has a log of its own and is no process of the caller's launcher.
Words environmentFor(const JobFolder& job) {
  Words variables{"MSPROF_ANALYZE_LOG_FILE=" + job.log(), "RANKSCOPE_MPI=0"};
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (!variable.starts_with("RANKSCOPE_MPI=") &&
        !variable.starts_with("MSPROF_ANALYZE_LOG_FILE=")) {
      variables.emplace_back(variable);
    }
  }
  return variables;
}

std::vector<char*> pointersTo(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// glibc has `posix_spawn_file_actions_addclosefrom_np` only from 2.34 on.
void closeOtherFiles(posix_spawn_file_actions_t& files) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int file = std::stoi(entry.path().filename());
    if (file > STDERR_FILENO) posix_spawn_file_actions_addclose(&files, file);
  }
}

/// In a session of its own, with none of the caller's files open.
pid_t spawn(Words command, const JobFolder& job, int answer) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, answer, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, job.log().c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
  closeOtherFiles(files);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  Words environment = environmentFor(job);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, command[0].c_str(), &files, &attributes,
                                   pointersTo(command).data(), pointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure == 0) return child;
  throw Error(tr("cannot start the job: {}", "无法启动任务：{}", std::strerror(failure)),
              tr("put the rankscope program on PATH", "请将 rankscope 程序加入 PATH"), command[0]);
}

void launch(const JobFolder& job, Words command) {
  // The job inherits the lock with the file, so there is no moment in which it seems dead.
  const Descriptor answer(
      open(job.answer().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!answer.isOpen()) throwWriteError(job.answer());
  if (lockFile(answer, LockKind::Exclusive, IfHeld::Wait) != LockResult::Taken) {
    throw Error(tr("this file system has no locks", "该文件系统不支持文件锁"),
                tr("set XDG_STATE_HOME to a local folder", "请将 XDG_STATE_HOME 设为本地目录"),
                job.answer());
  }
  const pid_t child = spawn(std::move(command), job, answer.get());
  setpriority(PRIO_PGRP, child, kLowestPriority);
  // A caller that lives on would otherwise be left with a zombie.
  std::thread([child] { waitpid(child, nullptr, 0); }).detach();
  writeFile(job.process(), std::to_string(child));
}

}  // namespace

std::string startJob(const AdvisorRequest& request, std::string program) {
  if (program.empty()) program = programOfThisLibrary();
  const JobFolder job = JobFolder::create();
  try {
    launch(job, commandOf(request, program));
  } catch (...) {
    job.remove();
    throw;
  }
  return job.id();
}

}  // namespace rankscope
