// A step that is cut into shards gives what it gives whole.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "diagnosis/step/shard_thread.hpp"
#include "diagnosis/step/sharding.hpp"
#include "diagnosis/verdict.hpp"
#include "simulate/simulate.hpp"
#include "testing/analysis.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

const char* const kCutSmallJobs = "diagnosis: {shards: {least_ops: 1}}\n";

/// Ranks 0 and 2, and ranks 1 and 3, are pipelines. Each stage reduces its gradients.
diagnosis::Sharding cutFourRanks(int leastOps, std::size_t gradientOps) {
  diagnosis::Peers peers{.groups = {{.hash = "dp0"},
                                    {.hash = "dp1"},
                                    {.hash = "pp0", .isPointToPoint = true},
                                    {.hash = "pp1", .isPointToPoint = true}},
                         .recordedGroups = 4};
  std::map<int, diagnosis::OpPattern> patterns;
  for (int rank = 0; rank < 4; ++rank) {
    peers.roles[rank] = {.cohort = rank / 2, .team = rank, .batch = rank};
    patterns[rank] = {.groups = {fmt::format("dp{}", rank / 2), fmt::format("pp{}", rank % 2)},
                      .opCounts = {gradientOps, 90}};
  }
  return shardingOf(
      peers, patterns,
      parseRules(fmt::format("{{least_ops: {}, most: 128, most_shared_ops: 10}}", leastOps)));
}

TEST(Sharding, CutsBetweenPipelinesAndSharesTheirGradientGroups) {
  const diagnosis::Sharding sharding = cutFourRanks(200, 10);
  EXPECT_EQ(sharding.count, 3);
  EXPECT_THAT(sharding.shards, ElementsAre(Pair(0, 1), Pair(1, 2), Pair(2, 1), Pair(3, 2)));
  EXPECT_THAT(sharding.isShared, ElementsAre(true, true, false, false));
}

TEST(Sharding, LeavesAJobWholeThatIsSmallOrWouldShareTooManyOps) {
  EXPECT_EQ(cutFourRanks(201, 10).count, 1);
  EXPECT_EQ(cutFourRanks(200, 11).count, 1);
}

class NoEmitter final : public WorkerEmitter {
  void emit(Table /*rows*/) override {}
  void notify(Notice /*notice*/) override {}
  std::string stageFile(std::string_view /*relative*/) override { return {}; }
  void bytesToRoot(Bytes /*bytes*/) override {}
  void sendToOwner(std::string_view /*key*/, Bytes /*bytes*/, int /*round*/) override {}
};

TEST(ShardThread, PassesOnItsFailureAndUnwindsWhenAbandoned) {
  const auto held = std::make_shared<int>();
  const auto work = [&](const diagnosis::Shards& shards) -> std::function<void(WorkerEmitter&)> {
    const std::vector copies{held};
    shards.any(true);
    throw std::runtime_error("after the hub's letter");
  };
  NoEmitter out;
  {
    diagnosis::ShardThread abandoned({.shard = 1}, 2, work);
    EXPECT_FALSE(abandoned.resume({}, 0, out));
    EXPECT_EQ(held.use_count(), 2);
  }
  EXPECT_EQ(held.use_count(), 1);
  diagnosis::ShardThread failing({.shard = 1}, 2, work);
  failing.resume({}, 0, out);
  EXPECT_THROW(failing.resume({pack(1)}, 1, out), std::runtime_error);
}

/// Four pipelines on two hosts.
simulation::Scenario fourPipelines(const char* fault) {
  return {.tensor = 2,
          .pipeline = 2,
          .data = 4,
          .microbatches = 2,
          .faults = {simulation::parseFault(fault)},
          .counters = simulation::Counters::None};
}

void expectSameWhenCut(const simulation::Scenario& scenario) {
  const TempDir dumps;
  simulation::simulate(scenario, dumps.path());
  Rule rules = builtInRules();
  overrideRules(rules, parseRules(kCutSmallJobs));
  const auto verdictWith = [&](const Settings& settings) {
    const Analysed analysed = analyseDumps(diagnosis::kDiagnosis, dumps.path(), settings);
    return nlohmann::json::parse(analysed.files.at("verdict.json")).flatten();
  };
  const nlohmann::json whole = verdictWith({});
  const nlohmann::json cut = verdictWith(withOptions({{kResolvedRules, pack(rules)}}));
  ASSERT_EQ(cut.size(), whole.size());
  for (const auto& [path, value] : whole.items()) {
    if (value.is_number_float()) {
      EXPECT_NEAR(cut.at(path).get<double>(), value.get<double>(), 0.01) << path;
    } else {
      EXPECT_EQ(cut.at(path), value) << path;
    }
  }
}

TEST(Shards, GiveTheVerdictOfTheWholeStep) {
  expectSameWhenCut(fourPipelines("rank=5,cause=compute,factor=1.4"));
  simulation::Scenario overlapping = fourPipelines("rank=11,cause=compute,factor=1.4");
  overlapping.overlapGradients = true;
  overlapping.barrier = simulation::Barrier::Silent;
  expectSameWhenCut(overlapping);
}

TEST(Shards, GiveTheVerdictOfTheWholeStepInDrawnJobs) {
  for (const int seed : {3, 13, 26, 28}) {
    SCOPED_TRACE(seed);
    expectSameWhenCut(simulation::randomScenario(seed));
  }
}

TEST(Shards, GiveTheSameBytesAtAnyNumberOfProcesses) {
  const TempDir temp;
  simulation::simulate(fourPipelines("rank=5,cause=compute,factor=1.4"), temp / "dumps");
  putFile(temp / "cut.yaml", kCutSmallJobs);
  const Arguments advise{"advisor", "all",        "-d",      temp / "dumps",
                         "-o",      temp / "out", "--rules", temp / "cut.yaml",
                         "-l",      "en"};
  const Finished plain = rankscope(advise);
  ASSERT_THAT(plain.out, ::testing::HasSubstr("Rank 5")) << plain.err;
  const auto results = [&] { return folderAsText(temp / "out/cluster_analysis_output"); };
  const std::string expected = results();
  std::filesystem::remove_all(temp / "out");
  ASSERT_EQ(mpirun(3, advise).status, plain.status);
  EXPECT_TRUE(results() == expected);
}

}  // namespace
}  // namespace rankscope::testing
