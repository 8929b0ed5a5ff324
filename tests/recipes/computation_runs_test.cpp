// The recipes on kernels, host calls and MSTX events, run as a user runs them.
#include <fmt/format.h>

#include "rankscope/strings.hpp"
#include "simulate/simulate.hpp"
#include "testing/analysis.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::HasSubstr;

const std::string kWithoutMstx =
    "compute_op_sum,cann_api_sum,free_analysis,freq_analysis,ep_load_balance,"
    "computational_op_masking";

/// A mixture of experts on four ranks, one of them throttled.
simulation::Scenario smallJob() {
  simulation::Scenario job;
  job.expert = 2;
  job.expertSkew = 0.3;
  job.microbatches = 2;
  job.faults = {simulation::parseFault("rank=3,cause=frequency,factor=1.2")};
  job.counters = simulation::Counters::None;
  return job;
}

TEST(ComputationRecipes, GiveTheSameResultsOnOneAndThreeProcesses) {
  const TempDir folder;
  simulation::Scenario job = smallJob();
  job.mstx = job.deviceInfo = true;
  simulation::simulate(job, folder / "dumps");
  const std::string recipes = kWithoutMstx + ",mstx_sum,operator_mfu,module_statistic";
  const Arguments command{"cluster", "-d", folder / "dumps", "--export_type",
                          "db,text", "-m", recipes,          "-o"};

  const Finished alone = rankscope(command + Arguments{folder / "one"});
  ASSERT_EQ(alone.status, 0) << alone.err;
  const Finished spread = mpirun(3, command + Arguments{folder / "three"});
  ASSERT_EQ(spread.status, 0) << spread.err;

  const std::string results = folderAsText(folder / "one");
  EXPECT_TRUE(results == folderAsText(folder / "three"));
  for (const std::string_view recipe : split(recipes, ',')) {
    EXPECT_THAT(alone.out, HasSubstr(fmt::format("\n{}: ", recipe)));
  }
  for (const char* file : {"ModuleStatistic/module_statistic_3.xlsx",
                           "OperatorMfu/operator_mfu_kernel_0.xlsx", "MstxSum/all_fwk_stats.csv"}) {
    EXPECT_TRUE(exists(folder / "three/cluster_analysis_output/" + file)) << file;
  }
  EXPECT_TRUE(readFile(folder / "one/cluster_analysis_output/MstxSum/mark_stats.csv")
                  .starts_with("Name,FrameworkDuration(Ms),FrameworkDurationRatio(%),"));
}

TEST(ComputationRecipes, GiveTheSameResultsOnTextAndDatabases) {
  const TempDir folder;
  simulation::Scenario job = smallJob();
  job.steps = job.microbatches = job.pipeline = 1;
  job.faults = {simulation::parseFault("rank=1,cause=frequency,factor=1.2")};
  simulation::simulate(job, folder / "db");
  job.format = DumpFormat::Text;
  simulation::simulate(job, folder / "text");
  for (const char* format : {"db", "text"}) {
    const Finished run =
        rankscope({"cluster", "-d", folder / format, "-o", folder / "out/" + format,
                   "--export_type", "text", "-m", kWithoutMstx});
    ASSERT_EQ(run.status, 0);
    EXPECT_EQ(run.err, "");
  }
  EXPECT_EQ(folderAsText(folder / "out/text"), folderAsText(folder / "out/db"));
}

class ComputationOnRealDumps : public ::testing::TestWithParam<const char*> {};

TEST_P(ComputationOnRealDumps, AgreesWithMsprofAnalyze) {
  REQUIRE_SHARED_DATA();
  const TempDir folder;
  const Finished run = rankscope({"cluster", "-d", realDump(GetParam()), "-o", folder.path(), "-m",
                                  "compute_op_sum,cann_api_sum,free_analysis"});
  ASSERT_EQ(run.status, 0) << run.err;
  for (const char* recipe : {"compute_op_sum", "cann_api_sum", "free_analysis"}) {
    EXPECT_TRUE(agreesWithPeer(sharedPath(fmt::format("data/expected/{}/{}", GetParam(), recipe)),
                               folder / "cluster_analysis_output"));
  }
}

INSTANTIATE_TEST_SUITE_P(Levels, ComputationOnRealDumps,
                         ::testing::Values("pytorch-db-level1", "pytorch-db-level2"));

TEST(ComputationRecipes, MendTheCellsThatMsprofAnalyzeGetsWrong) {
  REQUIRE_SHARED_DATA();
  const TempDir folder;
  ASSERT_EQ(rankscope({"cluster", "-d", realDump("pytorch-db-level2"), "-o", folder.path(), "-m",
                       "cann_api_sum,free_analysis", "--export_type", "db,text"})
                .status,
            0);
  const std::string database = folder / "cluster_analysis_output/cluster_analysis.db";
  EXPECT_THAT(
      rowsOf(
          query(database, "SELECT Q1Ns, medNs, Q3Ns, stdev FROM CannApiSum WHERE name = 'launch'")),
      ::testing::ElementsAre(RowIs(6040, 7140, 9287.5, 97347.2)));
  EXPECT_THAT(
      rowsOf(readTable(database, "FreeAnalysis"), {"pytorchIdleTime(us)", "cannIdleTime(us)"})
          .at(0),
      RowIs(953.84, 2028.37));
  EXPECT_THAT(readFile(folder / "cluster_analysis_output/CannApiSum/all_stats.csv"),
              ::testing::AllOf(HasSubstr(",max(Us),stdev(Us),"), HasSubstr(",97.3472,")));
}

}  // namespace
}  // namespace rankscope::testing
