// Runs into a folder that the program of commit 96e1764 wrote. released_results.tar.gz is that
// folder, without its report.html:
//
//   rankscope simulate -o dumps --tp 1 --pp 1 --dp 2 --layers 1 --microbatches 1 --steps 1
//   rankscope -d dumps -o . -m all,hccl_sum,cann_api_sum,free_analysis --export_type db,text,hdf5
#include <gmock/gmock.h>

#include "testing/results.hpp"

namespace rankscope::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;

/// The new runs are on three other ranks, so that it shows which run a table is from.
class ReleasedResults : public ThreeRanks {
 protected:
  ReleasedResults() {
    for (const std::string& folder : {temp.path(), untouched.path()}) {
      const Finished unpacked = runCommand(
          {"tar", "-xzf", sourcePath("tests/output/released_results.tar.gz"), "-C", folder});
      if (unpacked.status != 0) throw std::runtime_error(unpacked.err);
    }
  }

  /// Every dataset of `table` in the HDF5 file of `folder`.
  static std::vector<std::string> datasets(const std::string& folder, const std::string& table) {
    std::vector<std::string> lines = readBack(folder + "/cluster_analysis.h5");
    std::erase_if(lines,
                  [&](const std::string& line) { return line.find(table) == std::string::npos; });
    return lines;
  }

  void expectWhole(const std::vector<std::string>& tables) const {
    for (const std::string& name : tables) {
      const Table before = readTable(released + "/cluster_analysis.db", name);
      const Table after = readTable(database, name);
      EXPECT_GT(before.rowCount(), 0) << name;
      EXPECT_EQ(columnNamesOf(after), columnNamesOf(before)) << name;
      EXPECT_EQ(rowsOf(after), rowsOf(before)) << name;
    }
    EXPECT_THAT(rowsOf(query(database, "PRAGMA integrity_check")), ElementsAre(RowIs("ok")));
  }

  const TempDir untouched;
  const std::string released = untouched / "cluster_analysis_output";
};

TEST_F(ReleasedResults, KeepTheirRecipesWhenAClusterModeRunsAgain) {
  const Finished finished = run({"-m", "all", "--export_type", "db,text,hdf5"});
  ASSERT_EQ(finished.status, 0) << finished.err;

  EXPECT_THAT(rowsOf(query(database, "SELECT count(DISTINCT \"index\") FROM ClusterStepTraceTime")),
              ElementsAre(RowIs(3)));
  EXPECT_THAT(columnNamesOf(readTable(database, "Verdict")), Contains("action"));
  expectWhole({"HcclAllRankStats", "HcclPerRankStats", "HcclTopOpStats", "HcclGroupNameMap",
               "CannApiSum", "CannApiSumRank", "FreeAnalysis"});
  for (const char* folder : {"/HcclSum", "/CannApiSum", "/FreeAnalysis"})
    EXPECT_EQ(folderAsText(results + folder), folderAsText(released + folder));
  const std::vector<std::string> before = datasets(released, "CannApiSum");
  EXPECT_THAT(before, Not(IsEmpty()));
  EXPECT_EQ(datasets(results, "CannApiSum"), before);
}

TEST_F(ReleasedResults, KeepAllElseWhenARecipeThatHasGainedColumnsRunsAgain) {
  const Finished finished = run({"-m", "free_analysis"});
  ASSERT_EQ(finished.status, 0) << finished.err;

  EXPECT_THAT(rowsOf(query(database, "SELECT count(DISTINCT rankId) FROM FreeAnalysis")),
              ElementsAre(RowIs(3)));
  EXPECT_THAT(columnNamesOf(readTable(database, "FreeAnalysis")), Contains("hostCause"));
  expectWhole({"HcclAllRankStats", "CannApiSum", "CannApiSumRank", "ClusterStepTraceTime",
               "ClusterCommunicationTime", "ClusterCommunicationMatrix"});
  EXPECT_EQ(readFile(results + "/verdict.json"), readFile(released + "/verdict.json"));
}

}  // namespace
}  // namespace rankscope::testing
