#include "engine/registry.hpp"
#include "testing/results.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

using Modes = ThreeRanks;

TEST_F(Modes, GiveInOnePassWhatTheyGiveOneAfterAnother) {
  const TempDir apart;
  for (const char* mode : {"compute_op_sum", "all", "cann_api_sum"}) {
    ASSERT_EQ(rankscope({"-d", dumps, "-o", apart.path(), "-m", mode}).status, 0);
  }
  ASSERT_EQ(run({"-m", "cann_api_sum, compute_op_sum,all,cann_api_sum"}).status, 0);
  EXPECT_EQ(folderAsText(results), folderAsText(apart / "cluster_analysis_output"));
}

TEST_F(Modes, LeaveNoNotebookWithoutItsData) {
  ASSERT_EQ(run({"-m", "all,compute_op_sum", "--export_type", "notebook"}).status, 0);
  ASSERT_TRUE(exists(results + "/ClusterAnalysis/stats.ipynb"));
  ASSERT_EQ(run({"-m", "all"}).status, 0);
  EXPECT_FALSE(exists(results + "/cluster_step_trace_time.csv"));
  EXPECT_FALSE(exists(results + "/ClusterAnalysis"));
  EXPECT_TRUE(exists(results + "/ComputeOpSum/stats.ipynb"));
}

TEST_F(Modes, ARecipeThatCannotRunAloneNamesTheDataAndTheSetting) {
  const Finished finished = run({"-m", "mstx_sum"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("error: mstx_sum cannot run: the dumps have no MSTX events; "
                                      "profile with mstx=True"));
  EXPECT_FALSE(exists(results));
}

TEST_F(Modes, EverythingRunsWhatItCanAndNamesTheRest) {
  const Finished finished = run({"-m", "everything"});
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr("warning: mstx_sum cannot run"));
  EXPECT_THAT(finished.err, HasSubstr("cluster_time_compare_summary is left out; give --bp"));
  EXPECT_THAT(rows("ComputeOpAllRankStats"), SizeIs(2));
}

TEST_F(Modes, TheDiagnosisComesWithItsReport) {
  ASSERT_EQ(run({"-m", "step_trace,diagnosis"}).status, 0);
  EXPECT_TRUE(exists(results + "/verdict.json"));
  EXPECT_TRUE(exists(results + "/report.html"));
}

TEST_F(Modes, MistakesAreWrongUsage) {
  for (const Arguments& mistake : std::vector<Arguments>{{"-m", "hccl_summ"},
                                                         {"-m", "hccl_sum,"},
                                                         {"-m", "topology"},
                                                         {"-m", "all,trace"},
                                                         {"-m", "cann_api_sum", "--top_num", "3"},
                                                         {"--export_type", "db,pdf"}}) {
    EXPECT_EQ(run(mistake).status, 2) << mistake[1];
  }
}

TEST(Recipes, HaveATextFileForEveryTable) {
  for (const AnalysisInfo* info : allAnalyses()) {
    const bool writesDumps = std::ranges::count(info->options, "in_place", &OptionSpec::name) > 0;
    if (info->category.empty() || writesDumps) continue;
    for (const Schema& table : info->tables) {
      const auto isItsTextForm = [&](const Schema& form) {
        return form->name == table->name && !form->textFile.empty();
      };
      EXPECT_TRUE(std::ranges::any_of(info->tables, isItsTextForm)) << table->name;
    }
  }
}

TEST(RecipesCommand, ListsEveryRecipeAndSaysWhatEachOptionMeans) {
  const std::string list = rankscope({"recipes"}).out;
  const std::string help = rankscope({"cluster", "--help"}).out;
  for (const AnalysisInfo* info : allAnalyses()) {
    if (info->category.empty()) continue;
    EXPECT_THAT(list, HasSubstr(info->name + ": " + info->summary));
    for (const OptionSpec& option : info->options) {
      EXPECT_THAT(list, HasSubstr(option.help));
      EXPECT_THAT(help, HasSubstr(option.help));
    }
  }
  EXPECT_THAT(list, HasSubstr("needs MSTX events (profile with mstx=True"));
}

TEST(RecipesCommand, PrintsTheTableReferenceOfTheDocs) {
  EXPECT_TRUE(rankscope({"recipes", "--tables"}).out == readFile(sourcePath("docs/tables.md")))
      << "run: build/rankscope recipes --tables > docs/tables.md";
}

TEST(RecipesCommand, ShowsOneRecipesTables) {
  EXPECT_THAT(rankscope({"recipes", "hccl_sum"}).out,
              AllOf(HasSubstr("| `MeanNs` | real | ns |"), HasSubstr("`HcclSum/all_stats.csv`")));
  EXPECT_EQ(rankscope({"recipes", "nothing"}).status, 2);
}

}  // namespace
}  // namespace rankscope::testing
