#include "testing/small_job.hpp"

namespace rankscope::testing {
namespace {

using Case = std::tuple<std::string, int>;

class AnyNumberOfProcesses : public SmallJob, public ::testing::WithParamInterface<Case> {};

TEST_P(AnyNumberOfProcesses, GivesWhatAPlainRunGives) {
  const auto [format, processes] = GetParam();
  // Without metadata the matrix takes the longer way, through the owners of its groups.
  const Arguments metadata = processes == 3 ? Arguments{"--no_metadata"} : Arguments{};
  simulate(dumps, Arguments{"--format", format, "--dp", "2"} + metadata);
  const Finished plain = run();
  const std::string expected = folderAsText(results);
  std::filesystem::remove_all(results);

  const Finished spread = run({}, processes);
  ASSERT_EQ(spread.status, 0) << spread.err;
  EXPECT_EQ(spread.out, plain.out);
  EXPECT_THAT(expected, ::testing::HasSubstr("Total Op Info"));
  EXPECT_TRUE(folderAsText(results) == expected);
}

INSTANTIATE_TEST_SUITE_P(FourRanks, AnyNumberOfProcesses,
                         ::testing::Combine(::testing::Values(std::string("db"), "text"),
                                            ::testing::Values(1, 2, 3, 5)));

}  // namespace
}  // namespace rankscope::testing
