// The benchmark scripts, with stand-ins for the programs that they measure.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::HasSubstr;

std::string putProgram(const std::string& path, std::string_view body) {
  putFile(path, fmt::format("#!/bin/sh\n{}\n", body));
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return path;
}

Finished script(const std::string& name, const Arguments& arguments) {
  return runCommand(Arguments{"python3", "-B", sourcePath("scripts/" + name)} + arguments);
}

std::string verdict(int rank, std::string_view cause, int lostUs) {
  return fmt::format(
      R"({{"kind": "rank", "ranks": [{}], "cause": "{}", "steps": [1], "lost_us_per_step": {}}})",
      rank, cause, lostUs);
}

TEST(AccuracyScript, ScoresVerdictsAgainstTheTruth) {
  const TempDir dir;
  int seed = 0;
  const auto addTrial = [&](const std::string& truth, const std::string& found) {
    const std::string dump = dir / fmt::format("seed-{}/", ++seed);
    putFile(dump + "answer.json", R"({"verdicts": [)" + found + "]}");
    putFile(dump + "truth.json",
            R"({"step_us": 9000, "imbalances": [], "verdicts": [)" + truth + R"(],
        "job": {"tp": 1, "pp": 1, "dp": 4, "ep": 1, "chunks": 1, "overlap": false, "steps": 1,
                "format": "db", "level": "Level1", "summaries_only": false, "metadata": true,
                "absent_ranks": []}})");
  };
  addTrial(verdict(1, "gc", 1000), verdict(1, "gc", 1200));
  addTrial(verdict(1, "gc", 1000), verdict(1, "dispatch", 1000));
  addTrial(verdict(1, "gc", 1000), verdict(2, "gc", 1000) + "," + verdict(1, "gc", 900));
  addTrial(verdict(1, "gc", 1000), "");
  addTrial("", "");
  addTrial("", verdict(3, "compute", 500));
  const std::string program = putProgram(
      dir / "analyse",
      R"(cd "$3" && mkdir cluster_analysis_output && cp answer.json cluster_analysis_output/verdict.json)");

  const Finished run =
      script("accuracy.py", {"--rankscope", program, "--keep", dir.path(), "--count", "6"});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("culprit and cause | 25.0% (1 of 4)"));
  EXPECT_THAT(run.out, HasSubstr("with a verdict | 50.0% (1 of 2)"));
  EXPECT_THAT(run.out, HasSubstr("is right | 20.0%"));
  EXPECT_THAT(run.out, HasSubstr("| rank, gc | 50.0% (2 of 4) | 25.0% (1 of 4) |"));
  EXPECT_THAT(run.out, HasSubstr("| healthy | rank 3 compute 0.5 ms |"));
}

TEST(BenchmarkScript, CountsARunWithoutAResultAsFailedAndSparesThePeerTheLargeAdvisorJob) {
  const TempDir dir;
  putFile(dir / "M/truth.json", "{}");
  const Arguments arguments{"--work",      dir.path(),
                            "--mpirun",    "",
                            "--repeats",   "1",
                            "--rankscope", putProgram(dir / "ours", "echo done > result"),
                            "--peer",      putProgram(dir / "theirs", "echo gave up")};
  const Finished cluster = script("benchmark.py", arguments + Arguments{"cluster-M"});
  EXPECT_EQ(cluster.status, 1);
  EXPECT_THAT(cluster.err, HasSubstr("theirs cluster: gave up"));
  const Finished advisor = script("benchmark.py", arguments + Arguments{"advisor-M"});
  EXPECT_EQ(advisor.status, 0) << advisor.err;
  EXPECT_THAT(advisor.out, HasSubstr("| advisor-M | - | 0.0"));
}

TEST(SweepScript, TimesEachListedRecipeAndTellsThePeersFailureFromItsOwn) {
  const TempDir dir;
  putFile(dir / "steps-5/truth.json", "{}");
  putFile(dir / "steps-50/truth.json", "{                  }");
  const std::string ours = putProgram(dir / "ours", R"(case "$1 $3" in
    recipes*) printf 'Host\n  a_sum: Sums\n      needs: x\n  b_sum: Fails\n' ;;
    *b_sum) echo no kernels; exit 1 ;;
    *) echo done > result ;;
  esac)");
  const Finished run =
      script("sweep.py", {"*_sum", "--work", dir.path(), "--mpirun", "", "--repeats", "1",
                          "--rankscope", ours, "--peer", "true", "--shapes", "steps"});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("steps-50: 0 MB, 10.0 times the smaller dump"));
  EXPECT_THAT(run.out, ::testing::ContainsRegex(R"(\| a_sum \| [0-9.]+ s.*\| no result \| - \|)"));
  EXPECT_THAT(run.out, HasSubstr("| b_sum | no kernels | - |"));
}

}  // namespace
}  // namespace rankscope::testing
