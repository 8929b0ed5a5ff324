#include "rankscope/table_files.hpp"
#include "testing/results.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

std::string asCsv(const Table& table) {
  const TempDir temp;
  writeCsv(temp / "table.csv", table);
  return readFile(temp / "table.csv");
}

std::string asField(const std::string& text) {
  Table table(declareTable({.name = "T", .columns = {{"c"}}}));
  table.add(text);
  const std::string csv = asCsv(table);
  return csv.substr(3, csv.size() - 5);
}

TEST(Csv, FollowsTheDeclaration) {
  Table table(
      declareTable({.name = "T",
                    .columns = {{"name"},
                                {.name = "rank", .type = ColumnType::Integer, .textHidden = true},
                                {"MeanNs", ColumnType::Real, "ns", "", "Mean(Us)", 1000},
                                {"start", ColumnType::Integer}}}));
  table.add("a,\"b\"\n", 0, 1500, 1736414119633143241);
  table.add("", 1, 2000.0, std::nullopt);
  EXPECT_EQ(asCsv(table),
            "name,Mean(Us),start\r\n\"a,\"\"b\"\"\n\",1.5,1736414119633143241\r\n,2.0,\r\n");
}

TEST(Csv, HoldsNoFormula) {
  for (const std::string text : {"=1+1", "@SUM(A1)", "+cmd|x!A1", "-2+f(3)", "\t=A1", "-E1"}) {
    EXPECT_EQ(asField(text), "'" + text);
  }
}

TEST(Csv, KeepsSignedNumbersAndOrdinaryNames) {
  for (const std::string text : {"-1", "-", "-1;128", "-3.5%", "-1e-05", "a=b", "Node@launch"}) {
    EXPECT_EQ(asField(text), text);
  }
}

Table perKey(const std::string& file, const std::vector<std::pair<Cell, int>>& rows) {
  Table table(declareTable({.name = "T",
                            .columns = {{.name = "key", .textHidden = true}, {"value"}},
                            .textFile = file}));
  for (const auto& [key, value] : rows) table.add(key, value);
  return table;
}

TEST(FilePerValue, GathersEachValuesRowsFromAllBatches) {
  const TempDir temp;
  publish(temp.path(), {Export::Text},
          {perKey("T/r_{key}.csv", {{0, 1}, {10, 2}, {0, 3}}), perKey("T/r_{key}.csv", {{0, 4}})});
  EXPECT_EQ(folderAsText(temp.path()),
            "== T/r_0.csv\nvalue\r\n1\r\n3\r\n4\r\n== T/r_10.csv\nvalue\r\n2\r\n");
}

TEST(FilePerValue, RemovesThoseOfAnEarlierRun) {
  const TempDir temp;
  publish(temp.path(), {Export::Text}, {perKey("T/r_{key}.xlsx", {{0, 1}, {1, 2}})});
  putFile(temp / "T/r_1.txt", "mine");
  publish(temp.path(), {Export::Text}, {perKey("T/r_{key}.xlsx", {{0, 3}})});
  EXPECT_THAT(filesIn(temp.path()), ElementsAre("T/r_0.xlsx", "T/r_1.txt"));
  EXPECT_THAT(readBack(temp / "T/r_0.xlsx"), ElementsAre("sheet Sheet1", "['value']", "[3]"));
}

TEST(FilePerValue, StaysInItsFolder) {
  const TempDir temp;
  publish(temp.path(), {Export::Text}, {perKey("T/{key}.csv", {{"../x", 1}})});
  EXPECT_THAT(filesIn(temp.path()), ElementsAre("T/%2E%2E%2Fx.csv"));
}

}  // namespace
}  // namespace rankscope::testing
