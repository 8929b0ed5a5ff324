#include "diagnosis/faulty_hosts.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "rankscope/run.hpp"
#include "testing/two_hosts.hpp"

namespace rankscope::testing {
namespace {

using diagnosis::nodeName;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class FailOnVerdict : public TwoHosts {
 protected:
  Arguments strict() const { return {"-d", job, "-o", dir.path(), "--fail-on-verdict"}; }
  std::string hosts() const { return readFile(dir / "cluster_analysis_output/faulty_hosts.txt"); }
};

TEST_F(FailOnVerdict, AFaultIsStatusFourOnlyIfAsked) {
  EXPECT_EQ(rankscope({"-d", job, "-o", dir.path()}).status, 0);
  EXPECT_EQ(hosts(), "node-001\n");
  EXPECT_EQ(rankscope(strict()).status, 4);
  EXPECT_EQ(mpirun(2, strict()).status, 4);
  EXPECT_EQ(rankscope(strict() + Arguments{"-m", "hccl_sum"}).status, 4);

  const Finished agent = rankscope(strict() + Arguments{"--agent"});
  EXPECT_EQ(agent.status, 4);
  EXPECT_THAT(agent.out, HasSubstr(R"("status": "success", "code": 4)"));
}

TEST_F(FailOnVerdict, AHealthyJobEmptiesTheList) {
  ASSERT_EQ(rankscope(strict()).status, 4);
  simulate(dir / "healthy", {});
  EXPECT_EQ(rankscope({"-d", dir / "healthy", "-o", dir.path(), "--fail-on-verdict"}).status, 0);
  EXPECT_EQ(hosts(), "");
}

TEST_F(FailOnVerdict, AFaultTakesPrecedenceOverAnUnreadableRank) {
  std::filesystem::create_symlink("lost", job + "/rank12_ascend_pt");
  EXPECT_EQ(rankscope({"-d", job, "-o", dir.path()}).status, 3);
  EXPECT_EQ(rankscope(strict()).status, 4);
}

TEST_F(FailOnVerdict, TheLibraryGivesStatusAndHosts) {
  const Outcome outcome =
      Session().run({.settings = {.input = job, .output = dir.path()}, .failOnVerdict = true});
  EXPECT_EQ(outcome.status, ExitStatus::FaultFound);
  EXPECT_TRUE(outcome.hasResult());
  EXPECT_THAT(outcome.faultyHosts, ElementsAre("node-001"));
}

TEST(NodeName, IsTheShortHostName) {
  EXPECT_EQ(nodeName("npu_7-a"), "npu_7-a");
  EXPECT_EQ(nodeName("node-004.cluster.example"), "node-004");
  EXPECT_EQ(nodeName("127.0.0.4"), "127.0.0.4");
  for (const char* wrong : {"", "a,b", "n[1-9]", "--wrap", "/a", "a b", "a\nb", "$(x)", ".a"}) {
    EXPECT_EQ(nodeName(wrong), std::nullopt) << wrong;
  }
}

RC_GTEST_PROP(NodeName, MeansNothingToAShellOrToSlurm, ()) {
  const auto recorded = *rc::gen::resize(4, rc::gen::arbitrary<std::string>());
  const std::string name = nodeName(recorded).value_or("none");
  RC_ASSERT(!name.empty() && name[0] != '-');
  RC_ASSERT(name.find_first_of(" \t\n,[]/*?$`'\"\\;&|<>(){}#~!") == std::string::npos);
}

}  // namespace
}  // namespace rankscope::testing
