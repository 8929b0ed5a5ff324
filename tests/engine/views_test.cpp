// Dumps left where they were written. A process's working folder stands for its node's disk, and
// /proc/self/cwd for a path that leads every node to its own.
#include <gmock/gmock.h>

#include <filesystem>

#include "engine/views.hpp"
#include "testing/two_hosts.hpp"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class Layouts : public TwoHosts {
 protected:
  /// Gives `node` a copy of the dumps of `host`, in its folder `dumps`.
  void place(const std::string& host, const std::string& node) const {
    for (const fs::path& dump : dumpsOf(host))
      copyTree(dump, fs::path(dir / node) / "dumps" / dump.filename());
  }

  void placeEachHostOnItsNode() const {
    place("node-000", "a");
    place("node-001", "b");
  }

  /// One process in each of the folders `nodes`.
  Finished runOn(const Arguments& nodes, const Arguments& arguments) const {
    Arguments command = mpirunCommand();
    for (const std::string& node : nodes) {
      fs::create_directories(dir / node);
      command = command + Arguments{"-n", "1", "--wdir", dir / node, buildPath("rankscope")} +
                arguments + Arguments{":"};
    }
    command.pop_back();
    return runCommand(command);
  }

  /// The results of `modes` on `nodes` are those of a plain run on all dumps in one folder.
  void expectWholeResult(const Arguments& nodes, const std::string& input,
                         const std::string& modes = "all") const {
    const Arguments common{"-m", modes, "--export_type", "text", "-o"};
    ASSERT_EQ(rankscope(common + Arguments{dir / "plain", "-d", job}).status, 0);
    const Finished spread = runOn(nodes, common + Arguments{"out", "-d", input});
    EXPECT_EQ(spread.status, 0);
    EXPECT_THAT(spread.err, Not(HasSubstr("warning")));
    EXPECT_THAT(spread.out, HasSubstr("Read 10 ranks"));
    const Finished difference =
        runCommand({"diff", "-r", "--exclude=*.html", "--exclude=*base_info*", dir / "plain",
                    dir / (nodes[0] + "/out")});
    EXPECT_EQ(difference.status, 0) << difference.out;
    EXPECT_FALSE(exists(dir / (nodes[1] + "/out")));
  }
};

TEST_F(Layouts, OwnDisksGiveTheVerdictAndRecipesOfOneFolder) {
  placeEachHostOnItsNode();
  expectWholeResult({"a", "b"}, "dumps", "all,hccl_sum,compute_op_sum");
  // Only the second look, at rank 9 on the other node, can tell this cause.
  EXPECT_THAT(readFile(dir / "a/out/cluster_analysis_output/verdict.json"),
              HasSubstr(R"("cause": "frequency")"));
}

TEST_F(Layouts, EachOfSeveralCapturesIsGatheredFromAllNodes) {
  placeEachHostOnItsNode();
  simulate(dir / "later", {"--healthy", "--seed", "9", "--first_step", "30"});
  for (const auto& entry : fs::directory_iterator(dir / "later")) {
    const fs::path& dump = entry.path();
    const std::string name = dump.filename();
    if (name.starts_with("node-"))
      copyTree(dump, dir / ((name.starts_with("node-000") ? "a/dumps/" : "b/dumps/") + name));
  }
  const Finished run = runOn({"a", "b"}, {"-d", "dumps", "-o", "out", "--fail-on-verdict"});
  EXPECT_EQ(run.status, 4);
  EXPECT_THAT(run.err, Not(HasSubstr("warning")));
  EXPECT_THAT(run.out, AllOf(HasSubstr("Faults in 1 of 2 captures"),
                             HasSubstr("10 ranks, steps 13-14: FAULT: Rank 9")));
}

TEST_F(Layouts, TheRootNeedsNeitherDumpsNorTheirFolder) {
  placeEachHostOnItsNode();
  fs::create_directories(dir / "empty/dumps");
  expectWholeResult({"bare", "empty", "a", "b"}, "dumps");
}

TEST_F(Layouts, ARankOnTwoNodesIsReadOnce) {
  placeEachHostOnItsNode();
  place("node-001", "a");
  expectWholeResult({"b", "a"}, "dumps");
}

TEST_F(Layouts, ASharedFolderMayLinkToEachDumpOnItsNode) {
  place("node-001", "b");
  fs::create_directories(dir / "shared");
  for (const fs::path& dump : dumpsOf("node-000"))
    copyTree(dump, fs::path(dir / "shared") / dump.filename());
  for (const fs::path& dump : dumpsOf("node-001")) {
    fs::create_symlink("/proc/self/cwd/dumps" / dump.filename(),
                       fs::path(dir / "shared") / dump.filename());
  }
  expectWholeResult({"a", "b"}, dir / "shared");
}

TEST_F(Layouts, OneLinkMayLeadEachNodeToItsOwnDumps) {
  placeEachHostOnItsNode();
  fs::create_directories(dir / "shared");
  fs::create_symlink("/proc/self/cwd/dumps", dir / "shared/local");
  expectWholeResult({"a", "b", "b"}, dir / "shared");
}

TEST_F(Layouts, ASharedDumpMayKeepItsOutputFolderOnItsNode) {
  copyTree(job, dir / "shared");
  place("node-001", "b");
  for (const fs::path& dump : dumpsOf("node-001")) {
    const fs::path output = dump.filename() / "ASCEND_PROFILER_OUTPUT";
    fs::remove_all(dir / "shared" / output);
    fs::create_symlink("/proc/self/cwd/dumps" / output, dir / "shared" / output);
  }
  expectWholeResult({"a", "b"}, dir / "shared");
}

TEST_F(Layouts, AWholeCopyIsPreferredToAPartialOne) {
  placeEachHostOnItsNode();
  place("node-001", "a");
  for (const fs::path& dump : dumpsOf("node-001")) {
    ASSERT_TRUE(
        fs::remove(dir / "a/dumps" / dump.filename() / "ASCEND_PROFILER_OUTPUT/analysis.db"));
  }
  const Finished run = runOn({"a", "b"}, {"inspect", "-d", "dumps"});
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(run.out, AllOf(HasSubstr("b/dumps/node-001"), Not(HasSubstr("a/dumps/node-001"))));
}

TEST_F(Layouts, ALinkThatLeadsNowhereOnAnyNodeIsReported) {
  fs::create_symlink("/proc/self/cwd/lost", job + "/rank12_ascend_pt");
  const Finished run = runOn({"a", "b"}, {"-d", job, "-o", "out"});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("rank12_ascend_pt: the link leads nowhere"));
}

TEST_F(Layouts, NoFolderOnAnyNodeIsWrongUsage) {
  const Finished run = runOn({"a", "b"}, {"-d", "dumps"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("no such folder"));
}

TEST_F(Layouts, AFilePerRankStaysOnItsNode) {
  placeEachHostOnItsNode();
  ASSERT_EQ(runOn({"a", "b"}, {"-d", "dumps", "-o", "out", "-m", "export_summary"}).status, 0);
  const auto namesOn = [&](const std::string& node) {
    return runCommand({"find", dir / (node + "/out"), "-type", "f", "-printf", "%P\n"}).out;
  };
  EXPECT_THAT(namesOn("a"), AllOf(HasSubstr("node-000"), Not(HasSubstr("node-001"))));
  EXPECT_THAT(namesOn("b"), AllOf(HasSubstr("node-001"), Not(HasSubstr("node-000"))));
}

TEST_F(Layouts, InspectLooksIntoOtherNodesDumps) {
  placeEachHostOnItsNode();
  const Finished run = runOn({"a", "b"}, {"inspect", "-d", "dumps"});
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(run.out, HasSubstr("ranks 8-9: node-001"));
  EXPECT_THAT(run.out, HasSubstr("ranks 0-9: PyTorch db, Level1"));
}

TEST_F(Layouts, TheAdvisorSaysWhatItSaysOfOneFolder) {
  placeEachHostOnItsNode();
  const Arguments advisor{"advisor", "all", "-l", "en", "-o", dir / "out", "-d"};
  const auto findings = [](const Finished& run) {
    EXPECT_EQ(run.status, 0) << run.err;
    return run.out.substr(0, run.out.find("Results in"));
  };
  const std::string spread = findings(runOn({"a", "b"}, advisor + Arguments{"dumps"}));
  EXPECT_THAT(spread, HasSubstr("Read 10 ranks"));
  EXPECT_EQ(spread, findings(rankscope(advisor + Arguments{job})));
}

TEST_F(Layouts, OtherNodesWalkOnlyTheBranchesOfASharedFolder) {
  place("node-001", "b");
  for (const fs::path& dump : dumpsOf("node-001")) fs::remove_all(dump);
  fs::create_symlink(dumpsOf("node-000")[0], job + "/inside");
  EXPECT_THAT(engine::lookAt(job).branches, IsEmpty());

  fs::create_symlink(dir / "b/dumps", job + "/outside");
  std::vector<int> ranks;
  for (const input::Dump& dump : engine::lookAlong(job, engine::lookAt(job).branches).dumps) {
    ranks.push_back(dump.rank);
  }
  EXPECT_THAT(ranks, ElementsAre(8, 9));
}

TEST_F(Layouts, AFolderIsOneViewByAnyNameAndItsCopyAnother) {
  fs::create_symlink(job, dir / "alias");
  copyTree(job, dir / "copy");
  EXPECT_EQ(engine::inputViewAt(dir / "alias").view, engine::inputViewAt(job + "/.").view);
  EXPECT_NE(engine::inputViewAt(dir / "copy").view, engine::inputViewAt(job).view);
  EXPECT_EQ(engine::inputViewAt(dir / "absent").view, "");
}

}  // namespace
}  // namespace rankscope::testing
