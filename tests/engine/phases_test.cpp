// The engine as a recipe sees it, plainly and under mpirun. The recipe is plugin/relay.cpp.
#include "support/file_lock.hpp"
#include "testing/small_job.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

class Relay : public SmallJob {
 protected:
  void SetUp() override { simulate(dumps); }

  Values events() const { return select("SELECT event FROM Relay"); }

  const Arguments relay{"--plugin", buildPath("tests/librelay_plugin.so")};
};

class Phases : public Relay, public WithParamInterface<int> {
 protected:
  Finished runRelay(const Arguments& more = {}) const { return run(relay + more, GetParam()); }

  /// Runs `more` over the results of a good run.
  Finished failOverEarlierResults(const Arguments& more) const {
    EXPECT_EQ(run(relay + Arguments{"--rank_list", "1-5"}).status, 0);
    const Values before = events();
    Finished failed = runRelay(more);
    EXPECT_NE(failed.status, 0);
    EXPECT_EQ(events(), before);
    return failed;
  }
};

TEST_P(Phases, ResultsComeInRankAndKeyOrderThroughEveryRound) {
  const Finished finished = runRelay();
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(events(), ElementsAre("map 0", "map 1", "map 2", "map 3", "map 4", "map 5",
                                    "combine 0 first(03)", "combine 1 first(14)",
                                    "combine 2 first(25)", "combine all second((03)(14)(25))",
                                    "revisit 4", "revisit 1", "reduce (012345)(((03)(14)(25)))"));
}

TEST_P(Phases, AnExceptionInMapTakesBackAllOfThatRankAlone) {
  const Finished finished = runRelay({"--throw_in", "map 3"});
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, HasSubstr("warning: rank 3: left out of relay: broke in map 3\n"));
  EXPECT_THAT(events(), AllOf(Not(Contains("map 3")), Contains("reduce (01245)(((0)(14)(25)))")));
}

TEST_P(Phases, AnExceptionInRevisitCostsThatVisit) {
  EXPECT_EQ(runRelay({"--throw_in", "revisit 4"}).status, 3);
  EXPECT_THAT(events(), AllOf(Not(Contains("revisit 4")), Contains("revisit 1")));
}

TEST_P(Phases, AnExceptionInCombineOrReduceFailsTheRun) {
  for (const std::string place : {"combine 1", "reduce"}) {
    const Finished failed = failOverEarlierResults({"--throw_in", place});
    EXPECT_EQ(failed.status, 1);
    EXPECT_THAT(failed.err, HasSubstr("error: relay failed: broke in " + place + "\n"));
  }
}

TEST_P(Phases, AKilledRootOrWorkerEndsTheJobAndTheNextRunClearsUp) {
  failOverEarlierResults({"--die_in", "combine 0"});
  failOverEarlierResults({"--die_in", "combine 1"});
  ASSERT_EQ(run(relay).status, 0);
  const std::filesystem::directory_iterator files(results);
  EXPECT_EQ(std::distance(begin(files), end(files)), 1);
}

TEST_P(Phases, AFullDiskFailsTheRun) {
  const Finished failed = failOverEarlierResults({"--fill_disk"});
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, ContainsRegex("error: .*space"));
}

TEST_P(Phases, ASecondRunOnTheSameOutputIsRefused) {
  const FolderLock firstRun(results);
  const Finished second = runRelay();
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("another run is writing here"));
}

TEST_P(Phases, AnOutputThatIsAFileIsRefusedAndKept) {
  putFile(temp / "out", "mine");
  const Finished refused = runRelay();
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("cannot write: Not a directory; give -o a folder"));
  EXPECT_EQ(readFile(temp / "out"), "mine");
}

INSTANTIATE_TEST_SUITE_P(Processes, Phases, ::testing::Values(0, 3));

TEST_F(Relay, ALongRunShowsProgressOnATerminal) {
  const Finished onTerminal =
      runCommand(Arguments{"python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])",
                           buildPath("rankscope"), "-d", dumps, "--nap", "520"} +
                 relay);
  EXPECT_THAT(onTerminal.out, HasSubstr("Reading rank 1 of 6"));
  EXPECT_THAT(onTerminal.out, HasSubstr("\r\x1b[KRead 6 ranks"));
}

TEST_F(Relay, ALongRunIsQuietInALog) {
  const Finished logged = run(relay + Arguments{"--nap", "520"});
  EXPECT_EQ(logged.err, "");
  EXPECT_THAT(logged.out, StartsWith("Read 6 ranks"));
}

}  // namespace
}  // namespace rankscope::testing
