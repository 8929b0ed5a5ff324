// Rows that workers encode for the database.
#include "support/encoded_tables.hpp"
#include "support/inserter.hpp"
#include "testing/small_job.hpp"

namespace rankscope::testing {
namespace {

const Schema kMixed = declareTable({.name = "odd \"name\"",
                                    .columns = {{"i", ColumnType::Integer},
                                                {"r", ColumnType::Real},
                                                {"n", ColumnType::Numeric},
                                                {"t", ColumnType::Text}}});

/// Some texts are longer than a page.
Table mixedRows(int first, int count) {
  Table rows(kMixed);
  for (int i = first; i < first + count; ++i) {
    rows.add(i, i % 3 == 0 ? Cell() : Cell(i / 4.0), i / 2.0,
             std::string(i % 1000 == 0 ? 40'000 : i % 7, 'x'));
  }
  return rows;
}

TEST(EncodedRows, FollowTheRowsBeforeThemUnchanged) {
  const TempDir dir;
  sqlite::Database database = sqlite::Database::createForLoading(dir / "rows.db");
  database.createTable(*kMixed);
  {
    sqlite::Inserter inserter(database, *kMixed);
    inserter.insert(mixedRows(0, 10));
    const auto image = sqlite::encodeTables({{mixedRows(10, 3000), mixedRows(3010, 90)}});
    ASSERT_TRUE(image);
    sqlite::appendEncoded(database, image.value_or(""));
    inserter.insert(mixedRows(3100, 10));
  }
  database.close();
  EXPECT_TRUE(rowsOf(query(dir / "rows.db", "SELECT * FROM " + sqlite::quoted(kMixed->name))) ==
              rowsOf(mixedRows(0, 3110)));
}

TEST(EncodedRows, AreLeftToTheWriterIfFewOrTooLarge) {
  EXPECT_FALSE(sqlite::encodeTables({{mixedRows(0, 10)}}));
  Table large(kMixed);
  const std::string text(100'000, 'x');
  for (int i = 0; i < 3000; ++i) large.add(i, 0, 0, text);
  EXPECT_FALSE(sqlite::encodeTables({&large, 1}));
}

class DenseJob : public SmallJob {};

TEST_F(DenseJob, GivesTheSameDatabaseWhoeverEncodesItsRows) {
  simulate(dumps, {"--tp", "2", "--dp", "1", "--layers", "8", "--microbatches", "8"});
  const std::string database = results + "/cluster_analysis.db";
  const std::string everyRow = "SELECT * FROM ClusterCommunicationBandwidth";
  // With a second format, the root inserts them.
  ASSERT_EQ(run({"--export_type", "db,text"}).status, 0);
  const Rows inserted = rowsOf(query(database, everyRow));
  ASSERT_GT(inserted.size(), 4 * 1000U);

  std::filesystem::remove_all(results);
  ASSERT_EQ(run().status, 0);
  EXPECT_TRUE(rowsOf(query(database, everyRow)) == inserted);
  const std::string plain = readFile(database);

  std::filesystem::remove_all(results);
  ASSERT_EQ(run({}, 3).status, 0);
  EXPECT_TRUE(readFile(database) == plain);
}

}  // namespace
}  // namespace rankscope::testing
