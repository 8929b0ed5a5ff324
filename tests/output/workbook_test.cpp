#include "output/workbook.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "output/excel_text.hpp"
#include "rankscope/strings.hpp"
#include "rankscope/table_files.hpp"
#include "testing/results.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

std::vector<std::string> asWorkbook(const std::vector<Table>& sheets) {
  const TempDir temp;
  writeWorkbook(temp / "book.xlsx", sheets);
  EXPECT_THAT(filesIn(temp.path()), ElementsAre("book.xlsx"));
  return readBack(temp / "book.xlsx");
}

TEST(Workbook, KeepsEveryValueAndHoldsNoFormula) {
  Table table(declareTable({.name = "算子 <&>", .columns = {{"=name"}, {"n"}}}));
  table.add("=1+1", 1.5);
  table.add("007", 1736414119633143241);
  table.add("<r>a</r>", std::nullopt);
  table.add("two\nlines \xff", -1.0 / 0.0);
  EXPECT_THAT(asWorkbook({table}),
              ElementsAre("sheet 算子 <&>", "['=name', 'n']", "['=1+1', 1.5]",
                          "['007', '1736414119633143241']", "['<r>a</r>', None]",
                          "['two\\nlines \uFFFD', '-inf']"));
}

TEST(Workbook, MergesRunsWithinThoseToTheirLeft) {
  Table table(declareTable({.name = "T",
                            .columns = {{.name = "parent", .mergesRuns = true},
                                        {.name = "module", .mergesRuns = true},
                                        {"op"}}}));
  for (const char* row : {"ax", "ax", "ay", "by", "by"}) {
    table.add(std::string_view(row, 1), row + 1, "same");
  }
  const std::vector<std::string> lines = asWorkbook({table});
  EXPECT_THAT(std::vector(lines.begin() + 7, lines.end()),
              ElementsAre("merged A2:A4", "merged A5:A6", "merged B2:B3", "merged B5:B6"));
  EXPECT_EQ(lines[2], "['a', 'x', 'same']");
  EXPECT_EQ(lines[5], "['b', 'y', 'same']");
}

TEST(Workbook, ContinuesALongTableOnFurtherSheets) {
  const TempDir temp;
  const Table table = numbers("T", {1, 2, 3});
  const auto twice = [&](const auto& consume) {
    consume(table);
    consume(table);
  };
  output::writeSheets(temp / "book.xlsx", {{.name = "T",
                                            .columns = output::declaredColumns(table.schema()),
                                            .table = {table.sharedSchema(), twice},
                                            .rowLimit = 2}});
  EXPECT_THAT(readBack(temp / "book.xlsx"),
              ElementsAre("sheet T", "['value']", "[1]", "[2]", "sheet T (2)", "['value']", "[3]",
                          "[1]", "sheet T (3)", "['value']", "[2]", "[3]"));
}

TEST(XlsxExport, PutsATopicsTablesInOneWorkbookInTheirDeclaredOrder) {
  const TempDir temp;
  const Table first = numbers("Z", {1});
  const Table second = numbers("A", {});
  const std::vector formats{Export::Xlsx};
  output::Results results(temp.path(), formats, {},
                          {{"recipe", "", {first.sharedSchema(), second.sharedSchema()}}});
  for (const Table* batch : {&first, &second, &first}) results.append(*batch);
  results.finish();
  EXPECT_THAT(results.publish({}, {}).files, ElementsAre("recipe.xlsx"));
  EXPECT_THAT(readBack(temp / "recipe.xlsx"),
              ElementsAre("sheet Z", "['value']", "[1]", "[1]", "sheet A", "['value']"));
}

TEST(SheetNames, KeepToExcelsRules) {
  output::SheetNames names;
  EXPECT_EQ(names.claim("'a[0]:b/c'"), "_a_0__b_c_");
  EXPECT_EQ(names.claim(""), "Sheet");
  EXPECT_EQ(names.claim("History"), "History (2)");
  EXPECT_EQ(names.claim("É"), "É");
  EXPECT_EQ(names.claim("é"), "é (2)");
  EXPECT_EQ(names.claim(std::string(40, 'x')), std::string(31, 'x'));
  EXPECT_EQ(names.claim(std::string(41, 'X')), std::string(27, 'X') + " (2)");
  EXPECT_EQ(names.claim(std::string(30, 'y') + "算子"), std::string(30, 'y') + "算");
  EXPECT_EQ(names.claim(std::string(30, 'z') + "\U0001F600"), std::string(30, 'z'));
}

RC_GTEST_PROP(SheetNames, AreAcceptedWhateverIsWanted, (const std::vector<std::string>& wanted)) {
  output::SheetNames names;
  std::set<std::string> given;
  for (const std::string& name : wanted) {
    const std::string claimed = names.claim(name);
    RC_ASSERT(given.insert(lowerCase(claimed)).second);
    RC_ASSERT(claimed.find_first_of("[]:*?/\\") == std::string::npos);
    const auto characters =
        std::ranges::count_if(claimed, [](char c) { return (c & 0xC0) != 0x80; });
    RC_ASSERT(1 <= characters && characters <= 31);
  }
}

TEST(CellText, SaysWhatItCuts) {
  EXPECT_EQ(output::cellText(std::string(32767, 'x')).size(), 32767U);
  EXPECT_EQ(output::cellText(std::string(32768, 'x')),
            std::string(32727, 'x') + " [cut: 41 more bytes]");
}

}  // namespace
}  // namespace rankscope::testing
