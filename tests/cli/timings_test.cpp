#include <gmock/gmock.h>

#include "simulate/simulate.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

TEST(Timings, CountTheTasksAndOnlyTheBytesThatChangeProcess) {
  const TempDir folder;
  simulation::simulate({.data = 8, .summariesOnly = true}, folder.path());
  const Arguments arguments{"-d", folder.path(), "--timings"};

  const Finished plain = rankscope(arguments);
  EXPECT_THAT(plain.err, ContainsRegex("timings: read ranks +16 +[0-9.]+ +[0-9.]+ +0\\.0\n"));
  EXPECT_THAT(plain.err, HasSubstr("% of it serial work of the root"));
  EXPECT_THAT(mpirun(3, arguments).err,
              ContainsRegex("timings: read ranks +16 +[0-9.]+ +[0-9.]+ +([1-9]|0\\.[1-9])"));
}

}  // namespace
}  // namespace rankscope::testing
