// What changed between two simulated runs. They have one seed, so the true cost is the difference
// of their steps.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "simulate/simulate.hpp"
#include "testing/analysis.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using simulation::Scenario;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using Json = nlohmann::json;

/// Two hosts.
Scenario twoHosts() {
  return {.tensor = 8,
          .pipeline = 1,
          .data = 2,
          .microbatches = 2,
          .counters = simulation::Counters::None};
}

Scenario with(const std::vector<const char*>& faults, Scenario job = twoHosts()) {
  for (const char* fault : faults) job.faults.push_back(simulation::parseFault(fault));
  return job;
}

Json verdictOf(const std::string& now, const std::string& before) {
  const Analysed result = analyseDumps("diagnosis", now, withOptions({{"bp", before}}));
  return Json::parse(result.files.at("verdict.json"));
}

struct Runs {
  Runs(Scenario earlier, const Scenario& later) {
    earlier.firstStep = 200;
    lostUs = simulation::simulate(later, now).stepUs - simulation::simulate(earlier, before).stepUs;
  }

  Json changes() const { return verdictOf(now, before).at("changes"); }

  TempDir folder;
  std::string now = folder / "now";
  std::string before = folder / "before";
  double lostUs = 0;
};

struct Case {
  const char* name;
  Scenario later;
  const char* cause;
  const char* words;  ///< in its summary or evidence

  friend std::ostream& operator<<(std::ostream& out, const Case& tested) {
    return out << tested.name;
  }
};

Scenario changed(void (*change)(Scenario&)) {
  Scenario job = twoHosts();
  change(job);
  return job;
}

class OneChange : public ::testing::TestWithParam<Case> {};

TEST_P(OneChange, IsNamedAndPricedInBothDirections) {
  const Runs runs(twoHosts(), GetParam().later);
  const Json changes = runs.changes();
  ASSERT_EQ(changes.size(), 1U) << changes;
  EXPECT_EQ(changes[0]["cause"], GetParam().cause);
  EXPECT_NEAR(changes[0]["us_per_step"], runs.lostUs, 0.1 * std::abs(runs.lostUs));
  EXPECT_THAT(changes[0].dump(), HasSubstr(GetParam().words));

  const Json undone = verdictOf(runs.before, runs.now).at("changes");
  ASSERT_EQ(undone.size(), 1U) << undone;
  EXPECT_EQ(undone[0]["cause"], GetParam().cause);
  EXPECT_NEAR(undone[0]["us_per_step"], -runs.lostUs, 0.1 * std::abs(runs.lostUs));
}

INSTANTIATE_TEST_SUITE_P(
    Changes, OneChange,
    ::testing::Values(
        Case{"OneType", with({"all,cause=compute,kernels=FlashAttention,factor=3"}), "compute",
             "FlashAttentionScoreGrad, FlashAttentionScore kernels take 3.0"},
        Case{"Memory", with({"all,cause=memory,factor=2"}), "memory", "Memory-bound"},
        Case{"Clock", with({"host=1,cause=frequency,factor=1.5"}), "frequency",
             "from 1800 to 1200 MHz on ranks 8-15"},
        Case{"Hosts", with({"all,cause=dispatch,cost=20"}), "dispatch", "on all ranks"},
        Case{"Gc", with({"all,cause=gc,ms=30"}), "gc", "collecting garbage"},
        Case{"Network", with({"all,cause=bandwidth,transport=rdma,factor=4"}), "bandwidth",
             "RDMA links move 5."},
        Case{"Work", changed([](Scenario& job) { job.microbatches = 3; }), "work", "other kernels"},
        Case{"Layout", changed([](Scenario& job) { job.tensor = job.data = 4; }), "layout",
             "dp from 2 to 4, tp from 8 to 4"},
        Case{"Placement", changed([](Scenario& job) { job.dataBeforeTensor = true; }), "layout",
             "hosts of a tp group from 1 to 2"}),
    [](const auto& tested) { return tested.param.name; });

TEST(Changes, TwoAtOnceEachGetTheirOwnPrice) {
  const char* network = "all,cause=bandwidth,transport=rdma,cost=20";
  const char* kernels = "all,cause=compute,kernels=MatMul,cost=10";
  const Runs runs(twoHosts(), with({network, kernels}));
  const Json truth = Json::parse(readFile(runs.now + "/truth.json"))["shared"];
  const Json changes = runs.changes();
  ASSERT_EQ(changes.size(), 2U) << changes;
  for (std::size_t i = 0; i < 2; ++i) {
    const double cost = truth[i]["lost_us_per_step"];
    EXPECT_EQ(changes[i]["cause"], truth[i]["cause"]);
    EXPECT_NEAR(changes[i]["us_per_step"], cost, 0.15 * cost);
  }
}

TEST(Changes, TheBaselineMayHaveAnotherFormatAndFewerRanks) {
  Scenario earlier = twoHosts();
  earlier.format = DumpFormat::Text;
  earlier.absentRanks = {3, 12};
  const Runs runs(earlier, with({"all,cause=compute,kernels=MatMul,factor=1.5"}));
  const Json changes = runs.changes();
  ASSERT_EQ(changes.size(), 1U) << changes;
  EXPECT_EQ(changes[0]["cause"], "compute");
  EXPECT_NEAR(changes[0]["us_per_step"], runs.lostUs, 0.1 * runs.lostUs);
}

TEST(Changes, AFaultThatBothRunsHaveIsNone) {
  const Scenario job = with({"rank=3,cause=compute,factor=1.5"});
  EXPECT_THAT(Runs(job, job).changes(), IsEmpty());
}

TEST(Changes, NoiseIsNone) {
  for (std::uint64_t seed = 2; seed < 5; ++seed) {
    Scenario earlier = twoHosts();
    earlier.seed = seed;
    EXPECT_THAT(Runs(earlier, twoHosts()).changes(), IsEmpty()) << seed;
  }
}

TEST(Changes, NorIsTheLuckOfHostsThatHoldTheirDevicesUp) {
  for (std::uint64_t seed = 2; seed < 5; ++seed) {
    Scenario later = twoHosts();
    std::tie(later.dispatchUs, later.tail) = std::pair(300, 0.03);
    std::tie(later.processSpread, later.hostJitter) = std::pair(0.05, 0.08);
    Scenario earlier = later;
    earlier.seed = seed;
    EXPECT_THAT(Runs(earlier, later).changes(), IsEmpty()) << seed;
  }
}

TEST(Changes, ARealDumpIsTheSameInBothFormats) {
  REQUIRE_SHARED_DATA();
  const Json verdict = verdictOf(realDump("qwen3-4rank"), realDump("qwen3-4rank-text"));
  EXPECT_THAT(verdict["changes"], IsEmpty());
  EXPECT_NEAR(verdict["baseline"]["step_us"], verdict["step_us"], 1000);
  EXPECT_THAT(verdict["baseline"]["notes"].dump(), HasSubstr("Hosts were not compared"));
}

TEST(Changes, EveryCommandOpensWithThemAndNoOtherResultDiffers) {
  const Runs runs(twoHosts(), with({"all,cause=bandwidth,factor=2"}));
  const auto linesOf = [&](const Arguments& command) {
    const Finished run = rankscope(command + Arguments{"-d", runs.now, "-bp", runs.before, "-l",
                                                       "en", "-o", runs.folder / "out"});
    EXPECT_EQ(run.status, 0) << run.err;
    const std::size_t start = run.out.find_first_not_of('\n', run.out.find('\n'));
    return run.out.substr(start, run.out.find("The step\n") - start);
  };
  const std::string lines = linesOf({"cluster"});
  EXPECT_THAT(lines, StartsWith("A step takes"));
  EXPECT_THAT(lines, HasSubstr("Transfer, tensor parallel"));
  const std::string results = runs.folder / "out/cluster_analysis_output/";
  Json verdict = Json::parse(readFile(results + "verdict.json"));
  EXPECT_EQ(readTable(results + "cluster_analysis.db", "Changes").rowCount(), 1U);
  EXPECT_EQ(linesOf({"compare"}), lines);
  EXPECT_EQ(linesOf({"advisor", "schedule"}), lines);

  verdict.erase("changes");
  verdict.erase("baseline");
  EXPECT_EQ(verdict, Json::parse(analyseDumps("diagnosis", runs.now).files.at("verdict.json")));
}

TEST(Changes, AreTheSameUnderMpi) {
  const Runs runs(twoHosts(), with({"all,cause=dispatch,cost=20"}));
  const Finished run = mpirun(3, {"cluster", "-m", "diagnosis", "-d", runs.now, "-bp", runs.before,
                                  "-o", runs.folder.path()});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(Json::parse(readFile(runs.folder / "cluster_analysis_output/verdict.json")),
            verdictOf(runs.now, runs.before));
}

TEST(Changes, ABaselineWithoutDumpsIsRefused) {
  const TempDir folder;
  simulation::simulate({}, folder / "now");
  putFile(folder / "empty/notes.txt", "");
  for (const std::string& baseline : {folder / "empty", folder / "absent"}) {
    const Finished run = rankscope({"cluster", "-d", folder / "now", "-bp", baseline});
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr("give -bp"));
  }
  EXPECT_FALSE(exists(folder / "now/cluster_analysis_output"));
}

}  // namespace
}  // namespace rankscope::testing
