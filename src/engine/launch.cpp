#include "engine/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "rankscope/strings.hpp"

namespace rankscope::engine {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// The variables that give the number of processes, innermost launcher first: inside a Slurm job,
// mpirun starts its helpers with srun. A batch script has SLURM_NTASKS too, but only a step this
// one.
constexpr const char* kSlurmStepSize = "SLURM_STEP_NUM_TASKS";
constexpr const char* kPmiSize = "PMI_SIZE";
constexpr const char* kSizeVariables[] = {"OMPI_COMM_WORLD_SIZE", kPmiSize, kSlurmStepSize};

/// Empty for a process that has ended or is another user's.
std::string procFile(pid_t process, std::string_view name) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/{}", process, name)).rdbuf();
  return text.str();
}

pid_t parentOf(pid_t process) {
  constexpr std::string_view kField = "\nPPid:";
  const std::string status = procFile(process, "status");
  const std::size_t start = status.find(kField);
  return start == std::string::npos ? 0 : std::atoi(&status[start + kField.size()]);
}

bool isMpiLauncher(pid_t process) {
  constexpr std::string_view kNames[] = {"mpirun", "mpiexec", "orte", "prte", "hydra_"};
  const std::string name = procFile(process, "comm");
  return std::ranges::any_of(kNames, [&](std::string_view each) { return name.starts_with(each); });
}

bool isLauncher(pid_t process) {
  return isMpiLauncher(process) || procFile(process, "comm").starts_with("slurmstepd");
}

/// The ancestor that the launcher itself started. Where no launcher is in sight, as in a container,
/// that is the oldest one that began with the launcher's variable `name`.
pid_t launchedAncestor(const char* name) {
  const std::string entry = fmt::format("{}={}", name, variable(name));
  pid_t oldest = getpid();
  for (pid_t process = oldest; process > 0; process = parentOf(process)) {
    if (isLauncher(parentOf(process))) return process;
    const std::string environment = procFile(process, "environ");
    if (std::ranges::count(split(environment, '\0'), entry) > 0) oldest = process;
  }
  return oldest;
}

/// True for `time rankscope ...` and `sh -c 'cd x; rankscope ...'`, false for a training script.
bool namesThisProgram(pid_t process) {
  std::string command = procFile(process, "cmdline");
  constexpr std::string_view kBetweenWords = " \t\n;&|()'\"";
  std::ranges::replace_if(
      command, [&](char c) { return kBetweenWords.find(c) != std::string_view::npos; }, '\0');
  return std::ranges::any_of(split(command, '\0'), [](std::string_view word) {
    return word.substr(word.rfind('/') + 1) == program_invocation_short_name;
  });
}

/// A PMIx server removes its folder when its job ends.
bool hasMpiServer() {
  std::error_code ignored;
  return std::filesystem::is_directory(variable("PMIX_SERVER_TMPDIR"), ignored) ||
         !variable("PMI_FD").empty() || !variable("PMI_PORT").empty();
}

/// The loader would find no Open MPI where the site's is in a folder of its own, or else the
/// system's, whose version may not suit this launcher.
std::string openMpiOf(pid_t launcher) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (const std::string_view folder : split(variable("LD_LIBRARY_PATH"), ':')) {
    if (!folder.empty() && fs::exists(fs::path(folder) / kOpenMpiLibrary, ignored)) return "";
  }
  const fs::path program = fs::read_symlink(fmt::format("/proc/{}/exe", launcher), ignored);
  if (program.empty() || !isMpiLauncher(launcher)) return "";
  for (const char* folder : {"lib64", "lib"}) {
    const fs::path library = program.parent_path().parent_path() / folder / kOpenMpiLibrary;
    if (fs::exists(library, ignored)) return library;
  }
  return "";
}

Notice runsAlone(int processes) {
  return {.severity = Severity::Note,
          .cause = tr("running alone, although the script that called it is one of {} tasks",
                      "调用方脚本是 {} 个任务之一，本进程单独运行", processes),
          .remedy = tr("if every task runs it, set RANKSCOPE_MPI=1 to join them",
                       "若每个任务都运行它，请设置 RANKSCOPE_MPI=1 使其协同")};
}

}  // namespace

Launch howLaunched() {
  const auto* size = std::ranges::find_if(kSizeVariables,
                                          [](const char* name) { return !variable(name).empty(); });
  const std::string_view choice = variable("RANKSCOPE_MPI");
  if (choice == "0") return {};
  if (size == std::end(kSizeVariables)) {
    // PRRTE's prterun and prun do not say how many they started.
    const bool byPrrte = !variable("PMIX_RANK").empty() && isMpiLauncher(getppid());
    if (!byPrrte) return {.offersMpi = choice == "1"};
    return {.offersMpi = true, .mpiLibrary = openMpiOf(getppid())};
  }
  const auto processes = static_cast<int>(parseInteger(variable(*size)).value_or(1));
  if (processes <= 1) return {};

  const pid_t launched = launchedAncestor(*size);
  const pid_t launcher = parentOf(launched);
  Launch together{
      .processes = processes,
      .offersMpi = true,
      .byHydra = std::string_view(*size) == kPmiSize && !variable("MPI_LOCALNRANKS").empty(),
      .mpiLibrary = openMpiOf(launcher)};
  if (choice == "1") return together;
  if (launched != getpid() && !namesThisProgram(launched)) return {.remark = runsAlone(processes)};
  // A container may hide the server's folder.
  if (hasMpiServer() || isMpiLauncher(launcher)) return together;
  // Only srun starts processes without a server. Another launcher's variables are leftovers then.
  return std::string_view(*size) == kSlurmStepSize ? Launch{processes, false} : Launch{};
}

void preferSharedMemory() {
  const std::string_view onThisNode = variable("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (onThisNode.empty() || onThisNode != variable("OMPI_COMM_WORLD_SIZE")) return;
  for (const char* choice : {"OMPI_MCA_pml", "OMPI_MCA_btl", "OMPI_MCA_mtl"}) {
    if (!variable(choice).empty()) return;
  }
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self,vader", 0);
}

void refuseUnjoined(const Launch& launch) {
  throw Error(tr("{} processes were started, but MPI did not join them, so each would write the "
                 "result",
                 "启动了 {} 个进程，但 MPI 未能将其连接，各进程会重复写入结果", launch.processes),
              tr("use srun --mpi=pmix or Open MPI's mpirun, or start one process",
                 "请使用 srun --mpi=pmix 或 Open MPI 的 mpirun，或只启动一个进程"));
}

void refuseHydra() {
  throw Error(
      tr("the launcher is that of MPICH, MVAPICH or Intel MPI, but this rankscope was built "
         "for Open MPI",
         "启动器属于 MPICH、MVAPICH 或 Intel MPI，而此 rankscope 是为 Open MPI 编译的"),
      tr("use Open MPI's mpirun, start rankscope without a launcher, or build it from "
         "source with your MPI",
         "请使用 Open MPI 的 mpirun、不使用启动器运行，或用您的 MPI 从源码编译"));
}

}  // namespace rankscope::engine
