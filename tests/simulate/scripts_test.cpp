// The benchmark scripts, with stand-ins for the programs that they measure.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "simulate/truth.hpp"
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
  return fmt::format(R"({{"kind": "rank", "ranks": [{0}], "cause": "{1}", "steps": [1],
                          "injected": "rank {1}", "lost_us_per_step": {2}}})",
                     rank, cause, lostUs);
}

/// Kept dumps that hold nothing but their truth, and the answer that a stand-in gives for each.
class AccuracyScript : public ::testing::Test {
 protected:
  void addTrial(std::string_view family, const std::string& truth, const std::string& found) {
    const std::string dump = dir_ / fmt::format("seed-{}/", ++seeds_);
    putFile(dump + "answer.json", R"({"verdicts": [)" + found + "]}");
    std::string document = simulation::toJson({}, {.family = std::string(family), .steps = 1});
    const std::string_view verdicts = R"("verdicts": [)";
    putFile(dump + "truth.json", document.insert(document.find(verdicts) + verdicts.size(), truth));
  }

  Finished score(const Arguments& more = {}) const {
    const std::string program = putProgram(
        dir_ / "analyse",
        R"(cd "$3" && mkdir cluster_analysis_output && cp answer.json cluster_analysis_output/verdict.json)");
    return script("accuracy.py", Arguments{"--rankscope", program, "--keep", dir_.path(), "--count",
                                           std::to_string(seeds_)} +
                                     more);
  }

 private:
  TempDir dir_;
  int seeds_ = 0;
};

TEST_F(AccuracyScript, ScoresVerdictsAgainstTheTruth) {
  addTrial("fsdp", verdict(1, "gc", 1000), verdict(1, "gc", 1200));
  addTrial("fsdp", verdict(1, "gc", 1000), verdict(1, "dispatch", 1000));
  addTrial("moe", verdict(1, "gc", 1000), verdict(2, "gc", 1000) + "," + verdict(1, "gc", 900));
  addTrial("moe", verdict(1, "gc", 1000), "");
  addTrial("fsdp", "", "");
  addTrial("moe", "", verdict(3, "compute", 500));
  const Finished run = score();
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out,
              HasSubstr("| all | 25.0% (1 of 4) | 50.0% (1 of 2) | 25.0% (1 of 4) | 20.0% |"));
  EXPECT_THAT(run.out, HasSubstr("| moe | 0.0% (0 of 2) | 100.0% (1 of 1) | 50.0% (1 of 2) | - |"));
  EXPECT_THAT(run.out, HasSubstr("| rank gc | 50.0% (2 of 4) | 25.0% (1 of 4) |"));
  EXPECT_THAT(run.out, HasSubstr("| 6 | moe | healthy | rank 3 compute 0.5 ms |"));
}

TEST_F(AccuracyScript, ChecksATargetWithRoomForTheSample) {
  // At a rate of 2%, one false alarm in ten has a chance of 18%, two in eleven of 2.0%, and three
  // in twelve of 0.15%.
  for (int i = 0; i < 9; ++i) addTrial("moe", "", "");
  for (int i = 0; i < 2; ++i) addTrial("moe", "", verdict(3, "compute", 500));
  EXPECT_EQ(score({"--check"}).status, 0);
  addTrial("moe", "", verdict(3, "compute", 500));
  const Finished run = score({"--check"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("healthy jobs with a verdict: 25.0% (3 of 12)"));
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
