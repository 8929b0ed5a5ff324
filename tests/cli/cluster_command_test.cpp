// Options, modes and exit statuses, as a user meets them.
#include <map>

#include "testing/small_job.hpp"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;
using namespace ::testing;

TEST(CommandLine, EverySpellingOfVersionAndHelpWorks) {
  for (const char* flag : {"-v", "-V", "--version"}) {
    EXPECT_THAT(rankscope({flag}),
                FieldsAre(0, MatchesRegex("rankscope [0-9]+\\.[0-9]+\\.[0-9]+\n"), ""));
  }
  for (const char* flag : {"-h", "-H", "--help"}) {
    EXPECT_THAT(rankscope({flag}), FieldsAre(0, HasSubstr("Commands:\n  cluster"), ""));
    EXPECT_THAT(rankscope({"cluster", flag}), FieldsAre(0, HasSubstr("--rank_list"), ""));
  }
  EXPECT_THAT(rankscope({}), FieldsAre(0, HasSubstr("Usage:"), ""));
}

TEST(CommandLine, AMistakeIsOneLineThatNamesItAndStatusTwo) {
  const TempDir temp;
  const Arguments input{"-d", temp.path()};
  const std::map<std::string, Arguments> mistakes{
      {"no command 'clutser'", {"clutser"}},
      {"--profiling_path is required", {"cluster"}},
      {"nowhere: no such folder", {"-d", temp / "nowhere"}},
      {"no option '--rank_lst'", input + Arguments{"--rank_lst", "1"}},
      {"no option '--rank'", input + Arguments{"--rank", "1"}},
      {"--rank_list cannot be '3-1'", input + Arguments{"--rank_list", "0,3-1"}},
      {"--step_id cannot be '1.5'", input + Arguments{"--step_id", "1.5"}},
      {"--parallel_mode cannot be 'x'", input + Arguments{"--parallel_mode", "x"}},
      {"--output_path", input + Arguments{"-o"}},
      {"没有名为 '--x' 的参数", input + Arguments{"-l", "cn", "--x"}},
  };
  for (const auto& [cause, arguments] : mistakes) {
    EXPECT_THAT(rankscope(arguments),
                FieldsAre(2, "", AllOf(MatchesRegex("error: [^\n]*; [^\n]*\n"), HasSubstr(cause))));
  }
  EXPECT_TRUE(fs::is_empty(temp.path()));
}

TEST(CommandLine, UnderMpirunTheRootAloneSpeaksAndItsStatusCounts) {
  EXPECT_EQ(mpirun(2, {"-v"}).out, rankscope({"-v"}).out);
  EXPECT_EQ(mpirun(2, {"--x"}).status, 2);
}

class ClusterCommand : public SmallJob {
 protected:
  /// What `expression` gives in Python, where `reply` is the one line that --agent printed.
  static std::string ofReply(const Finished& finished, const std::string& expression) {
    EXPECT_THAT(finished, FieldsAre(_, MatchesRegex("[^\n]*\n"), ""));
    const std::string script = "import json, sys; reply = json.loads(sys.argv[1]); print(";
    return runCommand({"python3", "-c", script + expression + ", end='')", finished.out}).out;
  }
  Finished runAgent(const std::string& input) const {
    return runCommand({"env", "MSPROF_ANALYZE_LOG_FILE=" + temp / "log", buildPath("rankscope"),
                       "--agent", "-d", input, "-o", temp / "out"});
  }
};

TEST_F(ClusterCommand, IsTheDefaultAndTakesEveryFlagOfMsprofAnalyze) {
  simulate(dumps);
  const Finished plain = run();
  EXPECT_THAT(plain, FieldsAre(0,
                               AllOf(StartsWith("Read 6 ranks (0-5)"), HasSubstr("A step takes"),
                                     HasSubstr("Results in " + results)),
                               ""));
  EXPECT_THAT(
      rankscope({"cluster", "--profiling_path", dumps, "--output_path", temp / "out", "--mode=all",
                 "--force", "--rank_list", "all", "--step_id", "-1", "--export_type", "db",
                 "--parallel_mode", "concurrent", "--data_simplification"}),
      FieldsAre(0, plain.out, ""));
}

TEST_F(ClusterCommand, EachModeWritesItsTablesAndLeavesNoneOfAnother) {
  simulate(dumps);
  const auto tablesOf = [&](const char* mode) {
    EXPECT_EQ(run({"-m", mode}).status, 0);
    return select(
        "SELECT substr(name, 8) FROM sqlite_master WHERE name LIKE 'Cluster%' ORDER BY 1");
  };
  EXPECT_THAT(tablesOf("all"),
              ElementsAre("BaseInfo", "CommunicationBandwidth", "CommunicationMatrix",
                          "CommunicationTime", "StepTraceTime"));
  EXPECT_THAT(tablesOf("communication_time"), ElementsAre("BaseInfo", "CommunicationBandwidth",
                                                          "CommunicationTime", "StepTraceTime"));
  EXPECT_THAT(tablesOf("communication_matrix"),
              ElementsAre("BaseInfo", "CommunicationMatrix", "StepTraceTime"));
}

TEST_F(ClusterCommand, EachModeWritesItsTextFilesAndKeepsTheUsersOwn) {
  simulate(dumps, {"--format", "text"});
  putFile(results + "/notes.txt", "mine");
  for (const std::string mode : {"all", "communication_time", "communication_matrix"}) {
    ASSERT_EQ(run({"-m", mode}).status, 0);
    const auto has = [&](const char* file) { return fs::exists(results + "/" + file); };
    EXPECT_EQ(has("cluster_communication.json"), mode != "communication_matrix");
    EXPECT_EQ(has("cluster_communication_matrix.json"), mode != "communication_time");
    EXPECT_TRUE(has("cluster_step_trace_time.csv") && has("communication_group.json") &&
                has("verdict.json") && has("notes.txt"));
    EXPECT_FALSE(has("cluster_analysis.db"));
  }
}

TEST_F(ClusterCommand, NamesInsightsCacheOutsideTheResultsAndRemovesTheOneInside) {
  simulate(dumps, {"--format", "text"});
  putFile(results + "/cluster.db", "stale");
  putFile(temp / "out/cluster.db", "stale");
  EXPECT_THAT(run().err, StartsWith("note: " + temp / "out/cluster.db"));
  EXPECT_FALSE(fs::exists(results + "/cluster.db"));
  EXPECT_TRUE(fs::exists(temp / "out/cluster.db"));
}

TEST_F(ClusterCommand, ChangesNothingInAReadOnlyInput) {
  simulate(dumps);
  const auto state = [&] {
    std::map<std::string, std::pair<fs::file_time_type, std::string>> entries;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(dumps)) {
      entries[entry.path()] = {entry.last_write_time(),
                               entry.is_directory() ? "" : readFile(entry.path())};
    }
    return entries;
  };
  runCommand({"chmod", "-R", "a-w", dumps});
  const auto before = state();
  EXPECT_THAT(run({}, 2), FieldsAre(0, _, ""));
  EXPECT_TRUE(state() == before);
  runCommand({"chmod", "-R", "u+w", dumps});
}

TEST_F(ClusterCommand, WithoutAnOutputWritesBesideTheDumpsAndNeverReadsThat) {
  simulate(dumps);
  ASSERT_EQ(rankscope({"-d", dumps}).status, 0);
  const std::string first = folderAsText(dumps + "/cluster_analysis_output");
  EXPECT_THAT(rankscope({"-d", dumps}), FieldsAre(0, _, ""));
  EXPECT_TRUE(folderAsText(dumps + "/cluster_analysis_output") == first);
}

TEST_F(ClusterCommand, AnAgentLearnsOfTheResultAndOfEachRankLost) {
  simulate(dumps);
  putFile(dumpOf(dumps, 1) + "/ASCEND_PROFILER_OUTPUT/analysis.db", "damaged");
  const Finished finished = runAgent(dumps);
  EXPECT_EQ(finished.status, 3);
  EXPECT_EQ(
      ofReply(finished,
              "reply['status'], reply['code'], reply['log_path'], reply['message']['db_path'],"
              "'ClusterStepTraceTime' in reply['message']['tables'],"
              "[line[:15] for line in reply['message']['warnings']]"),
      "success 3 " + temp / "log" + " " + results +
          "/cluster_analysis.db True ['warning: rank 1']");
  EXPECT_THAT(readFile(temp / "log"), HasSubstr("Read 5 ranks"));
}

TEST_F(ClusterCommand, AnAgentLearnsOfAFailureWithTheSameStatus) {
  fs::create_directory(dumps);
  for (const auto& [input, status] : std::map<std::string, int>{{dumps, 1}, {temp / "\"\n", 2}}) {
    const Finished finished = runAgent(input);
    EXPECT_EQ(finished.status, status);
    EXPECT_EQ(ofReply(finished,
                      "reply['status'], reply['code'], reply['suggestion'][:7], *reply['message']"),
              "error " + std::to_string(status) + " give -d err warnings");
  }
}

}  // namespace
}  // namespace rankscope::testing
