#include <filesystem>

#include "engine/custom/sql_query.hpp"
#include "engine/custom/sql_view.hpp"
#include "support/sqlite.hpp"
#include "testing/results.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

class SqlRecipe : public ThreeRanks {
 protected:
  Finished runQuery(const std::string& sql, const Arguments& more = {}) const {
    putFile(file, sql);
    return run(Arguments{"-m", file} + more);
  }
  Rows rowsOfQuery(const std::string& sql, const Arguments& more = {}) const {
    const Finished finished = runQuery(sql, more);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return rows("q");
  }
  std::string profilerDb(int rank) const {
    return fmt::format("{}/ascend_pytorch_profiler_{}.db", databasesOf(dumps, rank), rank);
  }

  std::string file = temp / "q.sql";
  std::string example = sourcePath("docs/examples/top_kernels.sql");
};

TEST_F(SqlRecipe, TheExampleGathersEveryRanksRows) {
  const Finished finished = run({"-m", example});
  EXPECT_THAT(finished.out, HasSubstr("top_kernels: 6 rows from 3 ranks"));
  EXPECT_THAT(rows("top_kernels"),
              ElementsAre(RowIs(0, "mul", 1, 4), RowIs(0, "add", 2, 3), RowIs(1, _, _, 4),
                          RowIs(1, _, _, 4), RowIs(2, "add", 2, 5), RowIs(2, "mul", 1, 4)));
}

TEST_F(SqlRecipe, GivesTheSameAtThreeProcesses) {
  const Arguments recipe{"-m", example, "--export_type", "db,text"};
  ASSERT_EQ(run(recipe).status, 0);
  const std::string alone = folderAsText(results);
  std::filesystem::remove_all(results);
  ASSERT_EQ(mpirun(3, arguments + recipe).status, 0);
  EXPECT_EQ(folderAsText(results), alone);
}

TEST_F(SqlRecipe, SeesAKernelInTheStepThatLaunchedIt) {
  const std::string sql =
      "SELECT (SELECT group_concat(startNs) FROM TASK), (SELECT count(*) FROM COMPUTE_TASK_INFO), "
      "(SELECT count(*) FROM CANN_API), (SELECT count(*) FROM capture.TASK), id FROM STEP_TIME";
  EXPECT_THAT(rowsOfQuery(sql, {"--step_id", "1", "--rank_list", "2"}),
              ElementsAre(RowIs(2, "1000,10500", 2, 2, 3, 1)));
  EXPECT_THAT(rowsOfQuery(sql, {"--step_id", "2", "--rank_list", "0"}),
              ElementsAre(RowIs(0, "16000", 1, 1, 3, 2)));
}

TEST_F(SqlRecipe, SeesTheSummariesWithOrWithoutTheirPrefix) {
  EXPECT_THAT(rowsOfQuery("SELECT sum(computing) FROM StepTraceTime", {"--rank_list", "1"}),
              ElementsAre(RowIs(1, 32)));
  for (const std::string prefix : {"", "analysis."}) {
    EXPECT_THAT(
        rowsOfQuery("SELECT computing FROM " + prefix + "StepTraceTime", {"--step_id", "2"}),
        ElementsAre(RowIs(0, 20), RowIs(1, 21), RowIs(2, 22)));
  }
}

TEST_F(SqlRecipe, SeesItsOwnDeviceInAFileOfSeveralRanks) {
  runSql(profilerDb(0), "UPDATE TASK SET deviceId = 5 WHERE globalTaskId = 2");
  const sqlite::Database view =
      engine::openSqlView({.onlyDevice = 5, .files = {.profilerDb = profilerDb(0)}}, std::nullopt);
  EXPECT_THAT(rowsOf(engine::runQuery(view, "SELECT globalTaskId FROM COMPUTE_TASK_INFO")),
              ElementsAre(RowIs(2)));
}

TEST_F(SqlRecipe, TypesAndNamesItsColumnsByWhatAllRanksGive) {
  runSql(profilerDb(2), "ALTER TABLE RANK_DEVICE_MAP ADD COLUMN extra DEFAULT 9");
  EXPECT_THAT(rowsOfQuery("SELECT '007' AS id, iif(rankId = 1, 0.5, 1) AS ID, 5 AS Rank, * "
                          "FROM RANK_DEVICE_MAP"),
              ElementsAre(RowIs(0, "007", 1, 5, 0, 0, kNull), RowIs(1, "007", 0.5, 5, 1, 0, kNull),
                          RowIs(2, "007", 1, 5, 2, 0, 9)));
  EXPECT_THAT(rowsOf(query(database, "SELECT name, type FROM pragma_table_info('q') LIMIT 4")),
              ElementsAre(RowIs("rank", "INTEGER"), RowIs("id", "TEXT"), RowIs("ID_2", "REAL"),
                          RowIs("Rank_2", "INTEGER")));
}

TEST_F(SqlRecipe, MayPrepareItsQueryInAFileAsEditorsSaveIt) {
  EXPECT_THAT(rowsOfQuery("\uFEFF-- tasks\r\nCREATE TEMP TABLE t AS SELECT * FROM TASK;\r\n"
                          "SELECT count(*) FROM t; -- done\r\n",
                          {"--rank_list", "0"}),
              ElementsAre(RowIs(0, 3)));
}

TEST_F(SqlRecipe, ReplacesItsTableWithAnEmptyOne) {
  rowsOfQuery("SELECT 1");
  EXPECT_THAT(rowsOfQuery("SELECT 1 WHERE 0"), IsEmpty());
}

TEST_F(SqlRecipe, ReadsRowsInAWriteAheadLogAndAddsNoFile) {
  sqlite::Database writer = sqlite::Database::openForUpdate(profilerDb(0));
  sqlite3_db_config(writer.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  writer.execute("PRAGMA journal_mode = WAL; DELETE FROM TASK WHERE globalTaskId = 1");
  writer.close();
  std::filesystem::remove(profilerDb(0) + "-shm");
  const std::vector<std::string> before = filesIn(dumps);
  EXPECT_THAT(rowsOfQuery("SELECT count(*) FROM TASK"),
              ElementsAre(RowIs(0, 2), RowIs(1, 3), RowIs(2, 3)));
  EXPECT_EQ(filesIn(dumps), before);
}

TEST_F(SqlRecipe, WritesNeitherToTheDumpNorToAnyOtherFile) {
  const std::string before = folderAsText(dumps);
  for (const std::string& sql : Arguments{"DELETE FROM TASK", "DROP TABLE analysis.StepTraceTime",
                                          "ATTACH '" + dumps + "/new.db' AS other",
                                          "VACUUM capture INTO '" + dumps + "/c.db'"}) {
    const Finished finished = runQuery(sql + "; SELECT 1");
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("may only read")) << sql;
  }
  EXPECT_EQ(folderAsText(dumps), before);
}

TEST_F(SqlRecipe, NamesTheFileAndTheRankOnWhichItFails) {
  runSql(profilerDb(1), "DROP TABLE CANN_API");
  const Finished finished = runQuery("SELECT count(*) FROM CANN_API");
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err,
              HasSubstr("rank 1: " + file + ": left out of q: no such table: CANN_API"));
  EXPECT_THAT(rows("q"), ElementsAre(RowIs(0, 3), RowIs(2, 3)));
}

TEST_F(SqlRecipe, SaysWhatIsWrongWithAQuery) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"SELEC 1", "ranks 0-2: " + file + ": left out of q: near \"SELEC\": syntax error"},
      {"SELECT 1; SELECT 2", "more than one statement gives rows"},
      {"-- nothing", "no statement gives rows"},
      {"SELECT :step", "has a parameter"},
      {"", "the query is empty"},
      {std::string("\xFF\xFES\0E\0", 6), "save it as UTF-8"}};
  for (const auto& [sql, cause] : faults) {
    const Finished finished = runQuery(sql);
    EXPECT_NE(finished.status, 0);
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
  EXPECT_FALSE(exists(results));
}

TEST_F(SqlRecipe, CannotTakeTheNameOfABuiltInRecipeOrTable) {
  for (const std::string name : {"hccl_sum", "clustersteptracetime", "all"}) {
    putFile(temp / (name + ".sql"), "SELECT 1");
    const Finished finished = run({"-m", temp / (name + ".sql")});
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, HasSubstr("the name " + name + " is taken"));
  }
}

TEST_F(SqlRecipe, MayBeGivenInline) {
  ASSERT_EQ(run({"--sql", "SELECT count(*) FROM COMPUTE_TASK_INFO", "--rank_list", "0"}).status, 0);
  EXPECT_THAT(rows("query"), ElementsAre(RowIs(0, 3)));
}

// The figures are msprof-analyze's, from its KernelTypeCompare and ApiCompare of this rank.
TEST_F(SqlRecipe, ReadsTextDumpsAsTables) {
  REQUIRE_SHARED_DATA();
  const std::string sql =
      "SELECT count(*), round(sum(endNs - startNs) / 1e3), (SELECT count(*) FROM PYTORCH_API JOIN "
      "STRING_IDS ON id = name WHERE value = 'aten::to') FROM COMPUTE_TASK_INFO JOIN TASK USING "
      "(globalTaskId)";
  const Finished finished = rankscope({"-d", realDump("pytorch-text-level1/rank0_ascend_pt"), "-o",
                                       temp / "text", "--sql", sql, "--export_type", "db"});
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(rowsOf(readTable(temp / "text/cluster_analysis_output/cluster_analysis.db", "query")),
              ElementsAre(RowIs(0, 187, 8874, 15)));
}

}  // namespace
}  // namespace rankscope::testing
