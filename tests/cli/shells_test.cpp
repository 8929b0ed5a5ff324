// The completion scripts in their shells, and the man page in groff.
#include <gmock/gmock.h>

#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

/// Each prints a line for each word that the script in its first argument offers after the others.
const std::map<std::string, Arguments> kDrivers{
    {"bash",
     {"bash", "-c",
      R"(source "$1"; COMP_WORDS=(rankscope "${@:2}"); COMP_CWORD=$(($# - 1))
         _rankscope rankscope "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
         printf '%s\n' "${COMPREPLY[@]}")",
      "-"}},
    {"zsh",
     {"zsh", "-fc",
      R"(compdef() { : }; compset() { : }; _files() { : }
         compadd() { shift; print -l -- ${(M)@:#$words[-1]*} }
         source $1; words=(rankscope "${@:2}"); CURRENT=$#words; _rankscope)",
      "-"}},
    {"fish",
     {"fish", "--no-config", "-c",
      R"(source $argv[1]; complete -C (string join -- ' ' rankscope $argv[2..]) | cut -f 1)",
      "--"}},
};

class Completion : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    putFile(dir_ / "script", rankscope({"auto-completion", GetParam()}).out);
  }

  std::string offers(const Arguments& typed) const {
    const Finished shell = runCommand(Arguments{"env", "HOME=" + dir_.path()} +
                                      kDrivers.at(GetParam()) + Arguments{dir_ / "script"} + typed);
    EXPECT_EQ(shell.err, "");
    return shell.out;
  }

 private:
  TempDir dir_;
};

TEST_P(Completion, OffersCommandsOptionsAndValues) {
  EXPECT_EQ(offers({"insp"}), "inspect\n");
  EXPECT_EQ(offers({"cluster", "--fail"}), "--fail-on-verdict\n");
  EXPECT_EQ(offers({"-d", "x", "-m", "hccl"}), "hccl_sum\n");
  EXPECT_EQ(offers({"advisor", "sch"}), "schedule\n");
  EXPECT_EQ(offers({"advisor", "all", "-pt", "py"}), "pytorch\n");
  EXPECT_THAT(offers({"inspect", "--"}), AllOf(HasSubstr("--each_rank"), Not(HasSubstr("--mode"))));
}

INSTANTIATE_TEST_SUITE_P(Shells, Completion, ::testing::Values("bash", "zsh", "fish"),
                         [](const auto& shell) { return shell.param; });

TEST(Manual, NamesCommandsOptionsAndRecipesWithoutAWarning) {
  const TempDir dir;
  putFile(dir / "page", rankscope({"manual"}).out);
  const Finished page = runCommand({"groff", "-man", "-ww", "-Tascii", "-P-cbou", dir / "page"});
  EXPECT_EQ(page.err, "");
  for (const char* text : {"-d, --profiling_path VALUE", "--fail-on-verdict", "auto-completion",
                           "--top_num", "hccl_sum", "EXIT STATUS"}) {
    EXPECT_THAT(page.out, HasSubstr(text));
  }
}

}  // namespace
}  // namespace rankscope::testing
