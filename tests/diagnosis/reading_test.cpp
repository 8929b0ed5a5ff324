// How often the diagnosis reads ranks again.
#include <gtest/gtest.h>

#include <regex>

#include "simulate/simulate.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

/// Two ranks, of which one computes for three times as long.
simulation::Scenario pairWithASlowRank() {
  return {.tensor = 2,
          .pipeline = 1,
          .data = 1,
          .microbatches = 2,
          .faults = {simulation::parseFault("rank=1,cause=compute,factor=3")}};
}

int secondReadings(const simulation::Scenario& scenario,
                   const Arguments& command = {"cluster", "-m", "diagnosis"}) {
  const TempDir folder;
  simulation::simulate(scenario, folder / "dumps");
  const Finished run =
      rankscope(command + Arguments{"-d", folder / "dumps", "-o", folder / "out", "--timings"});
  std::smatch tasks;
  EXPECT_TRUE(std::regex_search(run.err, tasks, std::regex("read again +([0-9]+)"))) << run.err;
  return std::stoi(tasks[1]);
}

TEST(Reading, ASuspectsHostCallsAreSoughtOnlyIfItHasATrace) {
  simulation::Scenario scenario = pairWithASlowRank();
  scenario.format = DumpFormat::Text;
  const int withTrace = secondReadings(scenario);
  scenario.trace = false;
  EXPECT_EQ(secondReadings(scenario), withTrace - 1);
}

TEST(Reading, HostCallsThatAreDearAreLeftOnlyIfTheKernelsAreFew) {
  const TempDir folder;
  putFile(folder / "rules.yaml", "diagnosis: {reading: {dear_mb: 0}}");
  const Arguments advisor{"advisor", "schedule"};
  const Arguments whereAllAreDear = advisor + Arguments{"--rules", folder / "rules.yaml"};
  simulation::Scenario scenario = pairWithASlowRank();
  EXPECT_EQ(secondReadings(scenario, whereAllAreDear), secondReadings(scenario, advisor) - 1);
  scenario.smallKernels = 256;
  EXPECT_EQ(secondReadings(scenario, whereAllAreDear), secondReadings(scenario, advisor));
}

}  // namespace
}  // namespace rankscope::testing
