// The jobs that the accuracy benchmark draws.
#include <gmock/gmock.h>

#include "rankscope/error.hpp"
#include "simulate/random/visibility.hpp"
#include "simulated.hpp"

namespace rankscope::simulation {
namespace {

TEST(RandomScenario, HasNoCulpritForMultiplesOfThreeAndOtherwiseCostlyFaults) {
  std::set<std::string> families;
  for (std::uint64_t seed = 0; seed < 3 * familyNames().size(); ++seed) {
    const Scenario scenario = randomScenario(seed);
    validate(scenario);
    families.insert(scenario.family);
    const Truth truth = truthAbout(scenario);
    ASSERT_EQ(truth.verdicts.empty(), seed % 3 == 0) << seed;
    for (const TrueFinding& fault : truth.verdicts) {
      EXPECT_GE(fault.lostUsPerStep, 0.03 * truth.stepUs) << seed;
      EXPECT_LE(fault.lostUsPerStep, 0.30 * truth.stepUs) << seed;
    }
  }
  EXPECT_EQ(families.size(), familyNames().size());
}

TEST(RandomScenario, IsOfTheFamilyAskedFor) {
  EXPECT_EQ(randomScenario(1, "fsdp").workload, Workload::Fsdp);
  const Scenario drawn = randomScenario(7);
  EXPECT_EQ(truthAbout(randomScenario(7, drawn.family)).stepUs, truthAbout(drawn).stepUs);
  EXPECT_THROW(randomScenario(1, "resnet"), UsageError);
}

bool shows(const Scenario& scenario, const char* fault) {
  return canShow(Job(scenario), parseFault(fault));
}

TEST(Visibility, NeedsTheCauseToBeRecorded) {
  EXPECT_TRUE(shows({}, "rank=1,cause=gc"));
  EXPECT_FALSE(shows({.format = DumpFormat::Text, .trace = false}, "rank=1,cause=gc"));
  EXPECT_FALSE(shows({.summariesOnly = true}, "rank=1"));
  EXPECT_FALSE(shows({.absentRanks = {1}}, "rank=1"));
  EXPECT_TRUE(shows({.level = Level::Level0}, "rank=1"));
  EXPECT_FALSE(shows({.sequenceSpread = 0.2, .level = Level::Level0}, "rank=1"));
  EXPECT_FALSE(shows({.documents = 4}, "rank=1,kernels=FlashAttention"));
  EXPECT_FALSE(shows({.warmUpMs = 100}, "rank=1,step=13"));
}

TEST(Visibility, NeedsHealthyLinksAndNoSmallerExplanation) {
  const auto hosts = [](int count) { return Scenario{.tensor = 8, .pipeline = 1, .data = count}; };
  EXPECT_TRUE(shows(hosts(2), "link=0-8"));
  EXPECT_FALSE(shows(hosts(2), "port=0")) << "it has one link";
  EXPECT_FALSE(shows(hosts(2), "uplink=0")) << "no link is healthy";
  EXPECT_TRUE(shows(hosts(3), "port=0"));
  EXPECT_TRUE(shows(hosts(3), "uplink=0"));
  EXPECT_FALSE(shows(hosts(3), "switch=0-1")) << "it is the uplink of host 2";
  EXPECT_TRUE(shows(hosts(4), "switch=0-1"));
}

TEST(Visibility, NeedsASizeBeyondTheHealthySpread) {
  const Job job({.hostSpread = 0.5});
  EXPECT_FALSE(standsOut(job, parseFault("rank=1,cause=dispatch,factor=1.6")));
  EXPECT_TRUE(standsOut(job, parseFault("rank=1,cause=dispatch,factor=2.5")));
}

}  // namespace
}  // namespace rankscope::simulation
