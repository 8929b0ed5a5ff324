#include "testing/results.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

/// Names that Python, Markdown, pandas or Matplotlib could take for something else.
Table awkward() {
  Table table(declareTable({.name = "Awkward",
                            .columns = {{"rank", ColumnType::Integer},
                                        {"\"name\"\\ `|"},
                                        {"$\\x$", ColumnType::Real, "us"}},
                            .textFile = "Awkward/rank_{rank}.xlsx"}));
  table.add(0, "$\\frac$", 1.0);
  table.add(1, "NA", std::nullopt);
  table.add(2, "_\xff", 1.0 / 0.0);
  return table;
}

// One test, since a kernel takes seconds to start.
TEST(Notebooks, RunToTheEndAndPlotEveryTableThatHasRows) {
  const TempDir temp;
  const std::string results = temp / "cluster_analysis_output";
  ASSERT_EQ(rankscope({"simulate", "-o", temp / "dumps", "--tp", "2", "--pp", "2", "--dp", "1",
                       "--layers", "1", "--steps", "2", "--mstx"})
                .status,
            0);
  const Finished run = rankscope({"-d", temp / "dumps", "-o", temp.path(), "-m", "all,everything",
                                  "--export_type", "notebook"});
  ASSERT_EQ(run.status, 0) << run.err;
  publish(results, {Export::Text, Export::Notebook}, {awkward(), numbers("Empty", {})});

  const std::vector<std::string> notebooks = readBack(results);
  EXPECT_THAT(notebooks, IsSupersetOf({"Awkward: 1 tables, 1 plots, 0 empty",
                                       "Empty: 1 tables, 0 plots, 1 empty",
                                       "CannApiSum: 2 tables, 2 plots, 0 empty",
                                       "CommMatrixSum: 1 tables, 1 plots, 0 empty",
                                       "ComputeOpSum: 3 tables, 3 plots, 0 empty",
                                       "ClusterTimeSummary: 1 tables, 1 plots, 0 empty"}));
  EXPECT_THAT(notebooks, Contains(ContainsRegex("HcclSum: 4 tables, [34] plots")));
  EXPECT_THAT(notebooks, Contains(StartsWith("ClusterAnalysis: ")));
  EXPECT_THAT(notebooks, Contains(StartsWith("ModuleStatistic: 1 tables, 1 plots")));
}

TEST(Notebooks, GetACsvFileForATableThatHasNoSingleOne) {
  const TempDir temp;
  publish(temp.path(), {Export::Text, Export::Notebook}, {awkward()});
  EXPECT_THAT(readFile(temp / "Awkward/Awkward.csv"), HasSubstr("\r\n1,NA,\r\n"));
  EXPECT_THAT(readFile(temp / "Awkward/stats.ipynb"), HasSubstr(R"(plots.load(\"Awkward.csv\")"));
}

}  // namespace
}  // namespace rankscope::testing
