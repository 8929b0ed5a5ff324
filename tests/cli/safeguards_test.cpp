// Runs on a machine that is short of something, and what they leave of earlier results.
#include <unistd.h>

#include "testing/small_job.hpp"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;
using namespace ::testing;

class Safeguards : public SmallJob {
 protected:
  Finished runUnder(const Arguments& wrapper, const Arguments& more = {}) const {
    return runCommand(Arguments{"timeout", "60"} + wrapper +
                      Arguments{buildPath("rankscope"), "-d", dumps, "-o", temp / "out"} + more);
  }
  void simulateWithKernels() const {
    ASSERT_EQ(rankscope({"simulate", "-o", dumps, "--tp", "1", "--pp", "2", "--dp", "1", "--layers",
                         "1", "--microbatches", "2", "--steps", "1", "--healthy", "--send_receive"})
                  .status,
              0);
  }
};

TEST_F(Safeguards, AFailedWriteLeavesTheEarlierFilesOfEveryRank) {
  simulateWithKernels();
  for (const char* recipe : {"export_summary", "p2p_pairing"}) {
    ASSERT_EQ(run({"-m", recipe}).status, 0);
    const std::string before = folderAsText(results);
    const Finished full = runUnder({"prlimit", "--fsize=2000"}, {"-m", recipe});
    EXPECT_EQ(full.status, 1);
    EXPECT_THAT(full.err, ContainsRegex("^error: .*space"));
    EXPECT_EQ(folderAsText(results), before);
  }
}

TEST_F(Safeguards, TheDiagnosisAloneReplacesTheLastJobsCulpritEverywhere) {
  simulate(dumps, {"--fault", "rank=4,cause=compute,cost=30"});
  ASSERT_EQ(run({"--fail-on-verdict"}).status, 4);
  putFile(results + "/faulty_hosts.txt", "earlier\n");
  putFile(results + "/report.html", "earlier");
  fs::remove_all(dumps);
  simulate(dumps, {"--healthy"});
  ASSERT_EQ(run({"-m", "diagnosis"}).status, 0);
  EXPECT_EQ(readFile(results + "/faulty_hosts.txt"), "");
  EXPECT_THAT(readFile(results + "/report.html"), StartsWith("<!"));
}

TEST_F(Safeguards, ARunGoesOnWithTheThreadsThatStart) {
  simulate(dumps);
  const std::string expected = run().out;
  // Each thread's stack takes 4 GB of the address space: there is room for none, then for one.
  for (const char* room : {"--as=3000000000", "--as=7000000000"}) {
    const Finished few = runUnder({"prlimit", "--stack=4000000000", room});
    EXPECT_EQ(few.status, 0) << few.err;
    EXPECT_EQ(few.out, expected);
  }
}

TEST_F(Safeguards, WantOfMemoryIsNamedAndBlamedOnNoDump) {
  simulate(dumps);
  // Parsing a file takes many times its size.
  fs::resize_file(dumpOf(dumps, 2) + "/profiler_metadata.json", 1'000'000'000);
  const Finished finished = runUnder({"prlimit", "--as=900000000"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, MatchesRegex("error: out of memory; give the run more memory[^\n]*\n"));
}

TEST_F(Safeguards, WantOfFileDescriptorsIsNamedAndBlamedOnNoDump) {
  simulate(dumps);
  int failures = 0;
  for (int limit = 4; limit < 12; ++limit) {
    const Finished finished = runUnder({"prlimit", "--nofile=" + std::to_string(limit)});
    if (finished.status == 0 || finished.status == 127) continue;  // 127: the loader had none
    ++failures;
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, MatchesRegex("error: out of file descriptors[^\n]*ulimit -n\n"));
  }
  EXPECT_GT(failures, 0);
}

TEST_F(Safeguards, AnAnswerThatCannotBeWrittenIsNoResult) {
  simulate(dumps);
  for (const Arguments& more : {Arguments{}, Arguments{"--agent"}, Arguments{"--help"}}) {
    const Finished finished =
        runUnder({"env", "TMPDIR=" + temp.path(), "sh", "-c", R"("$@" >/dev/full)", "-"}, more);
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("error: cannot write to standard output: No space left"));
  }
}

TEST_F(Safeguards, ARankThatIsNotParsedGivesStatus3) {
  simulate(dumps);
  fs::remove_all(dumpOf(dumps, 4) + "/ASCEND_PROFILER_OUTPUT");
  EXPECT_EQ(run().status, 3);
}

TEST_F(Safeguards, AFolderThatCannotBeListedGivesStatus3) {
  simulate(dumps);
  fs::create_directory(dumps + "/node-001");
  fs::permissions(dumps + "/node-001", fs::perms::none);
  const Finished finished = runUnder(
      geteuid() == 0 ? Arguments{"setpriv", "--bounding-set=-dac_override,-dac_read_search"}
                     : Arguments{});
  fs::permissions(dumps + "/node-001", fs::perms::owner_all);
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, HasSubstr("node-001: the folder cannot be listed"));
}

TEST_F(Safeguards, CopiesAmongTheDumpsHaveNamesThatInsightPassesOver) {
  simulateWithKernels();
  const auto named = [&](const char* name) {
    return std::ranges::count(runCommand({"find", temp.path(), "-name", name}).out, '\n');
  };
  ASSERT_EQ(rankscope({"-d", dumps, "-m", "p2p_pairing"}).status, 0);
  ASSERT_EQ(rankscope({"-d", dumps, "-o", dumps + "/inside", "-m", "p2p_pairing"}).status, 0);
  EXPECT_EQ(named("ascend_pytorch_profiler_?.db"), 2);
  EXPECT_EQ(named("ascend_pytorch_profiler_?.copy.db"), 4);
  ASSERT_EQ(run({"-m", "p2p_pairing"}).status, 0);
  EXPECT_EQ(named("ascend_pytorch_profiler_?.db"), 4);
}

TEST_F(Safeguards, ARulesFileThatSetsNothingIsRefused) {
  simulate(dumps);
  for (const char* yaml : {"", "# a comment\n", "{}", "conjectured_gc: {}", "conjectured_gc:\n"}) {
    putFile(temp / "rules.yaml", yaml);
    const Finished finished =
        rankscope({"advisor", "-d", dumps, "-o", temp / "out", "--rules", temp / "rules.yaml"});
    EXPECT_EQ(finished.status, 2) << yaml;
    EXPECT_THAT(finished.err, HasSubstr("rules.yaml: the rule file sets nothing")) << yaml;
  }
}

}  // namespace
}  // namespace rankscope::testing
