#include <csignal>
#include <filesystem>

#include "output/changeover.hpp"
#include "testing/results.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

constexpr std::array kDb{Export::Db};

class ResultsFolder : public Test {
 protected:
  Rows rows(const std::string& table) const { return rowsOf(readTable(database, table)); }
  Values tables() const {
    return columnOf(query(database, "SELECT name FROM sqlite_master ORDER BY name"), "name");
  }

  TempDir temp;
  std::string folder = temp / "results";
  std::string database = folder + "/cluster_analysis.db";
};

TEST_F(ResultsFolder, HoldsOnlyTheResultsAfterARun) {
  const output::Published published =
      publish(folder, {Export::Db, Export::Text, Export::Notebook, Export::Hdf5, Export::Xlsx},
              {numbers("A", {1})});
  EXPECT_THAT(filesIn(folder),
              ElementsAre("A.xlsx", "A/A.csv", "A/cluster_display.py", "A/stats.ipynb",
                          "cluster_analysis.db", "cluster_analysis.h5"));
  EXPECT_EQ(published.files, filesIn(folder));
  EXPECT_THAT(published.tables, ElementsAre("A"));
}

TEST_F(ResultsFolder, IsUnchangedByARunThatDoesNotPublish) {
  const std::vector formats{Export::Db, Export::Text, Export::Hdf5, Export::Xlsx};
  publish(folder, formats, {numbers("A", {1})});
  const std::string before = folderAsText(folder);
  {
    output::Results results(folder, formats, {});
    results.append(numbers("A", {2}));
    results.finish();
    EXPECT_THAT(rows("A"), ElementsAre(RowIs(1)));
  }
  EXPECT_EQ(folderAsText(folder), before);
}

TEST_F(ResultsFolder, IsNotLeftBehindByAFailedFirstRun) {
  output::Results(folder, kDb, {}).append(numbers("A", {1}));
  EXPECT_FALSE(exists(folder));
}

TEST_F(ResultsFolder, LosesWhatAKilledRunLeft) {
  putFile(folder + "/.partial/root-0-cluster_analysis.db.partial", "half");
  putFile(folder + "/.lock", "");
  publish(folder, {Export::Db}, {numbers("A", {1})});
  EXPECT_THAT(filesIn(folder), ElementsAre("cluster_analysis.db"));
}

TEST_F(ResultsFolder, AdmitsOneRunAtATime) {
  {
    const output::Results first(folder, kDb, {});
    EXPECT_THAT([&] { output::Results(folder, kDb, {}); },
                ThrowsMessage<Error>(HasSubstr("another run is writing here")));
  }
  EXPECT_NO_THROW(publish(folder, {Export::Db}, {numbers("A", {1})}));
}

TEST_F(ResultsFolder, KeepsTheTablesOfOtherRuns) {
  publish(folder, {Export::Db}, {numbers("A", {1}), numbers("B", {2}), numbers("Gone", {3})});
  publish(folder, {Export::Db}, {numbers("B", {4}), numbers("B", {5})},
          {numbers("Gone", {}).sharedSchema()});
  EXPECT_THAT(tables(), ElementsAre("A", "B"));
  EXPECT_THAT(rows("A"), ElementsAre(RowIs(1)));
  EXPECT_THAT(rows("B"), ElementsAre(RowIs(4), RowIs(5)));
}

TEST_F(ResultsFolder, ReplacesATableWhoseNameDiffersInCaseAlone) {
  publish(folder, {Export::Db}, {numbers("A", {1}), numbers("top", {2})});
  publish(folder, {Export::Db}, {numbers("Top", {3})});
  EXPECT_THAT(tables(), ElementsAre("A", "Top"));
}

TEST_F(ResultsFolder, ReplacesADamagedDatabase) {
  putFile(database, std::string(5000, 'x'));
  publish(folder, {Export::Db}, {numbers("A", {1})});
  EXPECT_THAT(rows("A"), ElementsAre(RowIs(1)));
}

TEST_F(ResultsFolder, MakesInsightTakeANewClusterResultForNew) {
  publish(folder, {Export::Db}, {numbers("ClusterBaseInfo", {1}), numbers("A", {1})});
  runSql(database, "CREATE TABLE status_info (key); PRAGMA user_version = 7");

  publish(folder, {Export::Db}, {numbers("A", {2})});
  EXPECT_THAT(tables(), Contains("status_info"));

  publish(folder, {Export::Db}, {numbers("ClusterBaseInfo", {2})});
  EXPECT_THAT(tables(), ElementsAre("A", "ClusterBaseInfo"));
  EXPECT_THAT(rowsOf(query(database, "PRAGMA user_version")), ElementsAre(RowIs(0)));
}

TEST_F(ResultsFolder, LosesOnlyTheStaleFilesOfTheRun) {
  publish(folder, {Export::Text, Export::Xlsx}, {numbers("Gone", {1}), numbers("Other", {1})});
  putFile(folder + "/Gone/notes.txt", "mine");
  publish(folder, {Export::Text, Export::Xlsx}, {}, {numbers("Gone", {}).sharedSchema()});
  EXPECT_THAT(filesIn(folder), ElementsAre("Gone/notes.txt", "Other.xlsx", "Other/Other.csv"));
}

TEST_F(ResultsFolder, PublishesNothingIfAFolderIsInAFilesPlace) {
  publish(folder, {Export::Text}, {numbers("A", {1})});
  std::filesystem::create_directories(folder + "/B/B.csv");
  EXPECT_THROW(publish(folder, {Export::Text}, {numbers("A", {2}), numbers("B", {2})}), Error);
  EXPECT_EQ(readFile(folder + "/A/A.csv"), "value\r\n1\r\n");
}

/// Stopped by a signal between the database and the files, where other processes rename theirs.
class Changeover : public ResultsFolder {
 protected:
  void SetUp() override {
    publish(folder, {Export::Db, Export::Text},
            {numbers("A", {1}), numbers("Gone", {1}), numbers("Kept", {1})});
  }

  void rerunUntil(int signal) const {
    std::signal(signal, SIG_DFL);
    const Table rows = numbers("A", {2});
    output::Results results(folder, std::array{Export::Db, Export::Text}, {});
    results.append(rows);
    results.finish();
    results.publish({.tables = {rows.sharedSchema(), numbers("Gone", {}).sharedSchema()}},
                    {.publish = [&] { std::raise(signal); }});
  }

  void expectTheRerunsResults() const {
    EXPECT_THAT(filesIn(folder), ElementsAre("A/A.csv", "Kept/Kept.csv", "cluster_analysis.db"));
    EXPECT_THAT(tables(), ElementsAre("A", "Kept"));
    EXPECT_THAT(rows("A"), ElementsAre(RowIs(2)));
    EXPECT_EQ(readFile(folder + "/A/A.csv"), "value\r\n2\r\n");
  }
};

TEST_F(Changeover, EndsBeforeASignalToStopTakesEffect) {
  EXPECT_EXIT(rerunUntil(SIGINT), KilledBySignal(SIGINT), "");
  expectTheRerunsResults();
  EXPECT_EXIT(rerunUntil(SIGTERM), KilledBySignal(SIGTERM), "");
  expectTheRerunsResults();
}

TEST_F(Changeover, ThatWasKilledIsMarkedAndFinishedByTheNextRun) {
  EXPECT_EXIT(rerunUntil(SIGKILL), KilledBySignal(SIGKILL), "");
  EXPECT_THAT(filesIn(folder), Contains("INCOMPLETE.txt"));
  EXPECT_EQ(readFile(folder + "/A/A.csv"), "value\r\n1\r\n");
  EXPECT_TRUE(output::Results(folder, kDb, {}).mendedEarlierRun());
  expectTheRerunsResults();
}

TEST_F(Changeover, ThatIsFinishedLaterStaysInsideTheFolder) {
  putFile(temp / "mine", "mine");
  std::filesystem::create_directory_symlink(temp.path(), folder + "/link");
  putFile(folder + "/.partial/new", "new");
  const output::Changeover change{.removed = {"../mine", temp / "mine", "link/mine"},
                                  .files = {{".partial/new", "../mine"}}};
  EXPECT_EXIT(output::changeOver(folder, change, [] { std::raise(SIGKILL); }),
              KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(output::finishChangeover(folder));
  EXPECT_EQ(readFile(temp / "mine"), "mine");
}

class FullDisk : public TestWithParam<const char*> {};

TEST_P(FullDisk, FailsTheRunAndLeavesEarlierResultsWhole) {
  const TempDir temp;
  writeThreeRanks(temp / "dumps");
  const Arguments run{
      "-d",      temp / "dumps", "-o", temp / "out", "-m", temp / "big.sql", "--export_type",
      GetParam()};
  putFile(temp / "big.sql", "SELECT 1 AS n");
  ASSERT_EQ(rankscope(run).status, 0);
  const std::string before = folderAsText(temp / "out");

  // Few enough bytes for the rows to be set aside, and too many for any format.
  std::string columns = "n";
  for (int i = 0; i < 40; ++i) columns += fmt::format(", random() / 3e30 AS c{}", i);
  putFile(temp / "big.sql",
          "WITH r(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM r LIMIT 20) "
          "SELECT " +
              columns + " FROM r");
  const char* limit = GetParam() == std::string("db") ? "--fsize=16000" : "--fsize=40000";
  const Finished full = runCommand(Arguments{"prlimit", limit, buildPath("rankscope")} + run);
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, ContainsRegex("error: .*space"));
  EXPECT_EQ(folderAsText(temp / "out"), before);
}

INSTANTIATE_TEST_SUITE_P(In, FullDisk, ::testing::Values("db", "text", "hdf5", "xlsx"));

}  // namespace
}  // namespace rankscope::testing
