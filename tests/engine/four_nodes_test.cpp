// Four nodes that share nothing but TCP, each with its own dumps.
#include <gmock/gmock.h>

#include "testing/two_hosts.hpp"

namespace rankscope::testing {
namespace {

using ::testing::HasSubstr;

class FourNodes : public TwoHosts {
 protected:
  void SetUp() override {
    TwoHosts::SetUp();
    // Each names itself and counts the dumps that it sees.
    const Finished nodes = onNodes({"sh", "-c", "echo $(hostname) $(ls \"$0\" | wc -l)", job});
    if (nodes.status == kNoNamespaces) GTEST_SKIP() << nodes.err;
    for (const char* node : {"node1 3\n", "node2 2\n", "node3 3\n", "node4 2\n"}) {
      ASSERT_THAT(nodes.out, HasSubstr(node)) << nodes.err;
    }
  }

  Finished onNodes(const Arguments& command) const {
    return runCommand(
        Arguments{"env", "ASAN_OPTIONS=detect_leaks=0", sourcePath("scripts/four_nodes.sh"), job} +
        command);
  }

  static constexpr int kNoNamespaces = 77;
};

TEST_F(FourNodes, WriteTheBytesOfAPlainRun) {
  const Arguments analysis{"-m", "all,hccl_sum,compute_op_sum", "-d", job, "-o"};
  ASSERT_EQ(rankscope(analysis + Arguments{dir / "plain"}).status, 0);

  const Finished spread =
      onNodes(Arguments{buildPath("rankscope")} + analysis + Arguments{dir / "spread"});
  EXPECT_EQ(spread.status, 0) << spread.err;
  EXPECT_THAT(spread.out, HasSubstr("Read 10 ranks"));
  EXPECT_THAT(spread.out, HasSubstr("Rank 9 on node-001"));
  const Finished difference = runCommand({"diff", "-r", dir / "plain", dir / "spread"});
  EXPECT_EQ(difference.status, 0) << difference.out;
}

}  // namespace
}  // namespace rankscope::testing
