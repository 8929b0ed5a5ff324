// A slice of the accuracy benchmark, so that no change makes the diagnosis worse unnoticed.
#include <gtest/gtest.h>

#include <string>

#include "simulate/scenario.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

// The suite's name keeps it out of the sanitizers' run, as that of every test of a script does.
TEST(AccuracyGateScript, TheDiagnosisMeetsItsTargets) {
  // Of each family, twelve faulty jobs and six healthy ones.
  const std::size_t jobs = 18 * simulation::familyNames().size();
  const Finished run = runCommand({"python3", "-B", sourcePath("scripts/accuracy.py"),
                                   "--rankscope", buildPath("rankscope"), "--first-seed", "90000",
                                   "--count", std::to_string(jobs), "--check"});
  EXPECT_EQ(run.status, 0) << run.err << run.out;
}

TEST(AccuracyGateScript, TheOpportunitiesMeetTheirTargets) {
  const Finished run =
      runCommand({"python3", "-B", sourcePath("scripts/prices.py"), "--rankscope",
                  buildPath("rankscope"), "--first-seed", "9000", "--count", "12", "--check"});
  EXPECT_EQ(run.status, 0) << run.err << run.out;
}

TEST(AccuracyGateScript, TheChangesMeetTheirTargets) {
  const Finished run =
      runCommand({"python3", "-B", sourcePath("scripts/change_accuracy.py"), "--rankscope",
                  buildPath("rankscope"), "--first-seed", "90000", "--count", "45", "--check"});
  EXPECT_EQ(run.status, 0) << run.err << run.out;
}

}  // namespace
}  // namespace rankscope::testing
