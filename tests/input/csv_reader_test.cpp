#include "input/csv_reader.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "input/microseconds.hpp"
#include "rankscope/error.hpp"
#include "support/spelling.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Rows = std::vector<std::pair<std::string, std::optional<double>>>;

Rows read(std::string_view content) {
  const TempDir folder;
  putFile(folder / "a.csv", content);
  input::CsvReader csv(folder / "a.csv", {"Op Name", "Name"});
  const auto name = csv.requiredColumn({"Name"});
  const auto duration = csv.requiredColumn({"Duration(us)"});
  Rows rows;
  while (csv.next()) rows.emplace_back(csv.text(name), csv.real(duration));
  return rows;
}

TEST(CsvReader, GivesTheSameRowsHoweverTheFileWasSaved) {
  for (const std::string_view content : {
           "Name,Duration(us)\na,1234.5\nb,N/A\n",
           "Name,Duration(us)\r\na,1234.5\r\nb,",
           "Name,Duration(us)\ra,1234.5\rb,#N/A\r",
           "\xEF\xBB\xBFName,Duration(us)\na,1234.5\t\nb,n/a\n",
           "Name;Duration(us)\na;1234,5\nb;\n",
           "Name;Duration(us)\na;1.234,5\nb;\n",
           "Name\tDuration(us)\na\t1,234.5\nb\t\n",
           "sep=|\nName|Duration(us)\na|1.2345E+03\nb|\n",
           "\"Name\",\"Duration(us)\"\n\"a\",\"1234,5\"\n\"b\",\"\"\n",
           "Kernels, of rank 3\n\n NAME , duration (us) ,,\n,,,\na, 1234.5,,\n\nb,,,\n\n",
           "Extra,Duration(us),Name\nx,1234.5,a\n\"y\ny\",,b\n",
       }) {
    EXPECT_EQ(read(content), (Rows{{"a", 1234.5}, {"b", std::nullopt}})) << content;
  }
}

TEST(CsvReader, NamesTheLineAndTheCauseOfEachFault) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"", "the file is empty"},
      {"Name,Duration(us)\n", "a header but no rows"},
      {"a,1\nb,2\n", "no header with the column \"Op Name\""},
      {"Name,Size\na,1\n", "line 1: the header has no column \"Duration(us)\""},
      {"Title\nName,Duration(us)\na,1\n\nb", "line 5: the row has 1 cells where the header has 2"},
      {"Name,Duration(us)\na,1,2\n", "line 2: the row has 3 cells"},
      {"Name,Duration(us)\na,fast\n", "line 2: \"fast\" is not a valid number"},
      {"Name,Duration(us)\na,\"1,234\"\n", "line 2: the comma in \"1,234\" may mark thousands"},
      {"Name,Duration(us)\na,1\n\"b", "line 3: the file ends inside a quoted cell"},
      {"\xFF\xFEN", "UTF-16"},
  };
  for (const auto& fault : cases) {
    EXPECT_THAT([&] { read(fault.first); }, ThrowsMessage<Error>(HasSubstr(fault.second)));
  }
}

TEST(CsvReader, ReadsRowsThatStraddleItsBuffer) {
  const std::string name(100'000, 'x');
  EXPECT_THAT(read("Name,Duration(us)\n" + name + ",1\nb,2\n"),
              ElementsAre(std::pair(name, 1.0), std::pair(std::string("b"), 2.0)));
}

TEST(Microseconds, KeepDigitsThatADoubleLoses) {
  EXPECT_EQ(input::parseMicroseconds("1764246877147674.521"), 1764246877147674521);
  EXPECT_EQ(input::parseMicroseconds("2.5"), 2500);
  EXPECT_EQ(input::parseMicroseconds("-0.5"), -500);
  EXPECT_EQ(input::parseMicroseconds("1e3"), 1'000'000);
  EXPECT_EQ(input::parseMicroseconds("1e300"), std::nullopt);
  EXPECT_EQ(input::parseMicroseconds("1.-5"), std::nullopt);
}

RC_GTEST_PROP(CsvReader, ReadsBackWhatTheWriterSpells, ()) {
  const auto letter = rc::gen::elementOf(std::string("ab ,;\t\"\r\n"));
  const std::string name = "<" + *rc::gen::container<std::string>(letter) + ">";
  const double duration = *rc::gen::arbitrary<double>();
  std::string content = "Name,Duration(us)\n";
  appendCsvField(content, name);
  appendReal(content += ',', duration);
  RC_ASSERT(read(content) == (Rows{{name, duration}}));
}

}  // namespace
}  // namespace rankscope::testing
