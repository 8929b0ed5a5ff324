// Which processes join the others, which run alone, and which are refused.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "testing/two_hosts.hpp"

namespace rankscope::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class Joining : public TwoHosts {
 protected:
  Arguments analysis() const { return {buildPath("rankscope"), "-d", job, "-o", dir / "out"}; }

  Finished withVariables(const Arguments& variables) const {
    return runCommand(Arguments{"env"} + variables + analysis());
  }

  /// Two tasks of a script that calls the analysis after the words `before`.
  Finished inTwoTasks(const std::string& before) const {
    putFile(dir / "task.sh",
            fmt::format("{} '{}'\necho ended\n", before, fmt::join(analysis(), "' '")));
    return runCommand(mpirunCommand() + Arguments{"-n", "2", "sh", dir / "task.sh"});
  }

  static void expectOneResult(const Finished& run) {
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.out, HasSubstr("Read 10 ranks"));
    EXPECT_EQ(run.out.find("Read 10 ranks"), run.out.rfind("Read 10 ranks"));
  }
};

TEST_F(Joining, ABatchScriptsVariablesMeanNothing) {
  const Finished run = withVariables({"SLURM_JOB_ID=7", "SLURM_NTASKS=64", "SLURM_PROCID=0"});
  expectOneResult(run);
  EXPECT_EQ(run.err, "");
}

TEST_F(Joining, NorDoThoseOfALauncherThatIsGone) {
  expectOneResult(withVariables({"OMPI_COMM_WORLD_SIZE=8", "OMPI_COMM_WORLD_RANK=3", "PMIX_RANK=3",
                                 "PMIX_SERVER_TMPDIR=" + dir / "gone"}));
}

TEST_F(Joining, OneTaskOfATrainingJobRunsAlone) {
  const Finished run = inTwoTasks("[ $OMPI_COMM_WORLD_RANK = 0 ] ||");
  expectOneResult(run);
  EXPECT_THAT(run.err, StartsWith("note: running alone"));
}

TEST_F(Joining, AlsoIfThatTaskHasOverwrittenItsVariablesWithATitle) {
  putFile(dir / "task.pl", fmt::format("$0 = 'trainer'; system('{}') if $ENV{{PMIX_RANK}} == 0;",
                                       fmt::join(analysis(), "', '")));
  expectOneResult(runCommand(mpirunCommand() + Arguments{"-n", "2", "perl", dir / "task.pl"}));
}

TEST_F(Joining, AScriptJoinsItsTasksByExecOrByTheVariable) {
  for (const char* before : {"exec", "RANKSCOPE_MPI=1"}) {
    const Finished run = inTwoTasks(before);
    expectOneResult(run);
    EXPECT_EQ(run.err, "");
  }
}

TEST_F(Joining, AWrapperOnTheLaunchersCommandLineJoinsThem) {
  const Finished run =
      runCommand(mpirunCommand() + Arguments{"-n", "2", "timeout", "300"} + analysis());
  expectOneResult(run);
  EXPECT_EQ(run.err, "");
}

TEST_F(Joining, TasksOfAStepWithoutMpiAreRefused) {
  const Arguments step{"SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0"};
  const Finished run = withVariables(step);
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("4 processes were started, but MPI did not join them"));
  EXPECT_FALSE(exists(dir / "out"));
  expectOneResult(withVariables(step + Arguments{"RANKSCOPE_MPI=0"}));
}

TEST_F(Joining, OnlyALaunchedRunNeedsMpi) {
  putFile(dir / "lib/libmpi.so.40", "no library");
  const Arguments broken{"LD_LIBRARY_PATH=" + dir / "lib"};
  const Finished run =
      runCommand(mpirunCommand() + Arguments{"-n", "2", "env"} + broken + analysis());
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("cannot load the mpi module"));
  EXPECT_THAT(run.err, HasSubstr("use Open MPI 4 or 5"));
  EXPECT_FALSE(exists(dir / "out"));
  expectOneResult(withVariables(broken));
}

TEST_F(Joining, TheLauncherOfAnotherMpiIsRefused) {
  const Finished run = withVariables({"PMI_SIZE=2", "PMI_RANK=0", "PMI_FD=9", "MPI_LOCALNRANKS=2"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("the launcher is that of MPICH"));
  EXPECT_FALSE(exists(dir / "out"));
}

TEST_F(Joining, ProcessesJoinThoughTheServersFolderIsHidden) {
  const Arguments hiding{"-n", "2", "env", "PMIX_SERVER_TMPDIR=" + dir / "hidden"};
  expectOneResult(runCommand(mpirunCommand() + hiding + analysis()));
}

}  // namespace
}  // namespace rankscope::testing
