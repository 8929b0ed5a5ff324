#include "testing/results.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

class Plugin : public ThreeRanks {
 protected:
  /// A copy of the example with other bytes in place of `from`.
  std::string altered(const std::string& from, const std::string& to) const {
    std::string bytes = readFile(example);
    for (std::size_t at = 0; (at = bytes.find(from, at)) != std::string::npos; at += to.size()) {
      bytes.replace(at, from.size(), to);
    }
    putFile(temp / "altered.so", bytes);
    return temp / "altered.so";
  }
  void expectRefusal(const Arguments& more, const std::string& message) const {
    const Finished finished = run(more);
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, HasSubstr(message));
  }

  std::string example = buildPath("tests/libexample_plugin.so");
};

TEST_F(Plugin, IsBuiltByTheDocumentedCommand) {
  const Finished built =
      runCommand({"c++", "-std=c++20", "-O2", "-shared", "-fPIC", "-I", buildPath("include"),
                  sourcePath("docs/examples/long_kernels.cpp"), "-o", temp / "own.so", "-lfmt"});
  ASSERT_EQ(built.status, 0) << built.err;
  const Finished finished = run({"--plugin", temp / "own.so", "--longer_than_us", "2.5"});
  EXPECT_THAT(finished.out, HasSubstr("long_kernels: 4 kernels take longer than 2.5 us"));
  EXPECT_THAT(rows("LongKernels"), ElementsAre(RowIs(0, "mul", 4), RowIs(1, "mul", 4),
                                               RowIs(2, "add", 3), RowIs(2, "mul", 4)));
}

TEST_F(Plugin, RunsBesideABuiltInRecipeOnEveryProcess) {
  const Finished finished =
      mpirun(3, arguments + Arguments{"--plugin=" + example, "-m", "long_kernels,cann_api_sum",
                                      "--longer_than_us", "3"});
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(rows("LongKernels"), SizeIs(3));
  EXPECT_THAT(rows("CannApiSum"), SizeIs(2));
}

TEST_F(Plugin, IsListedWithItsOptions) {
  EXPECT_THAT(rankscope({"recipes", "--plugin", example}).out,
              AllOf(HasSubstr("Custom\n  long_kernels: "), HasSubstr("--longer_than_us")));
}

TEST_F(Plugin, OfAnotherVersionIsRefused) {
  expectRefusal({"--plugin", altered("plugin-version:", "plugin-version!")},
                "altered.so: built for another version of rankscope; build it against");
}

TEST_F(Plugin, ThatIsNoneIsRefused) {
  expectRefusal({"--plugin", sourcePath("docs/examples/long_kernels.cpp")},
                "neither a .sql file nor");
  expectRefusal({"--plugin", temp / "absent.so"}, "absent.so: no such file");
  expectRefusal({"--plugin", altered("\177ELF", "\177XXX")}, "cannot be loaded");
}

TEST_F(Plugin, WithANameThatIsTakenIsRefused) {
  copyTree(example, temp / "copy.so");
  expectRefusal({"--plugin", example, "--plugin", temp / "copy.so"},
                "copy.so: the name long_kernels is taken");
  EXPECT_EQ(run({"--plugin", example, "--plugin", example}).status, 0);
}

}  // namespace
}  // namespace rankscope::testing
