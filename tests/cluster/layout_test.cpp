// Groups, stages, indexes and hosts, on worked examples.
#include <rapidcheck.h>

#include "cluster/job.hpp"
#include "cluster/modes.hpp"
#include "cluster/step_trace.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

constexpr const char* kSend = "hcom_send_";

/// `dp pp tp` of each rank, as in `101`, with `?` for what is unknown.
std::vector<std::string> indexesOf(const Job& job) {
  std::vector<std::string> all;
  for (const auto& [rank, placement] : job.topology().placements) {
    std::string& digits = all.emplace_back();
    const ParallelIndex& index = placement.index;
    for (const auto& axis : {index.data, index.pipeline, index.tensor}) {
      digits += axis ? std::to_string(*axis) : "?";
    }
  }
  return all;
}

RankSets hostsOf(const Job& job) {
  RankSets hosts;
  for (const Host& host : job.topology().hosts) hosts.push_back(host.ranks);
  return hosts;
}

Job pipelinesBeforeReplicas() {
  Job job(4);
  job.sizes({.tensor = 1, .pipeline = 2, .data = 2, .world = 4, .json = "{}"});
  job.groups("pp", {{0, 1}, {2, 3}}, kSend);
  return job;
}

TEST(Indexes, FollowMegatronsOrderWithContextParallelism) {
  Job job(16);
  job.sizes({.tensor = 2, .pipeline = 2, .data = 2, .context = 2, .world = 16});
  EXPECT_THAT(indexesOf(job), ElementsAre("000", "001", "000", "001", "100", "101", "100", "101",
                                          "010", "011", "010", "011", "110", "111", "110", "111"));
}

TEST(Indexes, ThatNoGroupTellsFollowTheOrderThatTheOthersShow) {
  const Job job = pipelinesBeforeReplicas();
  EXPECT_THAT(indexesOf(job), ElementsAre("000", "010", "100", "110"));
  EXPECT_EQ(job.topology().stages, (RankSets{{0, 2}, {1, 3}}));
}

TEST(Indexes, AreNotGuessedInAnUnknownOrder) {
  Job job(4);
  job.sizes({.tensor = 2, .pipeline = 1, .data = 2, .world = 4}).groups("tp", {{0, 2}, {1, 3}});
  EXPECT_THAT(indexesOf(job), ElementsAre("??0", "??0", "??1", "??1"));
}

TEST(Indexes, AreNotTakenFromSizesThatDoNotFitTheJob) {
  EXPECT_THAT(indexesOf(Job(2).sizes({.tensor = 1, .pipeline = 1, .data = 2, .world = 4})),
              Each("???"));
  EXPECT_THAT(indexesOf(Job(3).sizes({.tensor = 1, .pipeline = 1, .data = 2, .world = 2})),
              Each("???"));
  EXPECT_THAT(indexesOf(Job(2).sizes({.world = 2})), Each("???"));
}

TEST(Stages, OfAPurePipelineAreSingleRanksInTheirOrder) {
  Job job(3);
  job.groups("pp", {{2, 1, 0}}, kSend).groups("default_group", {{0, 1, 2}});
  EXPECT_EQ(job.topology().stages, (RankSets{{2}, {1}, {0}}));
}

TEST(Stages, IgnoreTheSendsOfAContextRingWithOrWithoutMetadata) {
  for (const bool named : {true, false}) {
    Job job(8);
    job.groups(named ? "pp" : "", {{0, 4}, {1, 5}, {2, 6}, {3, 7}}, kSend);
    job.groups(named ? "dp_cp" : "", {{0, 1, 2, 3}, {4, 5, 6, 7}});
    job.groups(named ? "embd" : "", {{0, 4}});
    if (named) job.groups("cp", {{0, 1}, {2, 3}, {4, 5}, {6, 7}}, kSend);
    if (!named) job.groups("", {{0, 1, 2, 3, 4, 5, 6, 7}}, kSend);
    EXPECT_EQ(job.topology().stages, (RankSets{{0, 1, 2, 3}, {4, 5, 6, 7}})) << named;
  }
}

TEST(Stages, AreNoneWithoutAPipeline) {
  Job job(4);
  job.sizes({.tensor = 1, .pipeline = 1, .data = 2, .context = 2, .world = 4});
  job.groups("cp", {{0, 1}, {2, 3}}, kSend).groups("dp", {{0, 2}, {1, 3}});
  EXPECT_THAT(job.topology().stages, IsEmpty());
}

TEST(Stages, AreFoundFromTheOpsAloneInAnyNumbering) {
  EXPECT_TRUE(rc::check([] {
    const int depth = *rc::gen::inRange(2, 5);
    const int width = *rc::gen::inRange(1, 5);
    std::vector<int> all(depth * width);
    for (int i = 0; i < depth * width; ++i) {
      all[i] = i;
      std::swap(all[i], all[*rc::gen::inRange(0, i + 1)]);
    }
    RankSets stages(depth);
    RankSets pipelines(width);
    for (int i = 0; i < depth * width; ++i) {
      stages[i / width].push_back(all[i]);
      pipelines[i % width].push_back(all[i]);
    }
    Job job(depth * width);
    job.groups("", pipelines, kSend).groups("", stages).groups("", {all});
    for (std::vector<int>& stage : stages) std::ranges::sort(stage);
    std::ranges::sort(stages);
    RC_ASSERT(job.topology().stages == stages);
  }));
}

TEST(StepTrace, AStageHasEachColumnsMaximumAndNamesItsAbsentRanks) {
  Job job(4);
  job.groups("pp", {{0, 2}, {1, 3}}, kSend).groups("dp", {{0, 1}, {2, 3}});
  job[0].stepTimes[0].free = 7;
  job.drop(3);
  const Table table = job.run(cluster::kStepTrace).tables.front();
  EXPECT_THAT(rowsOf(table, {"step", "type", "index", "computing", "free", "pp_index", "tp_index"}),
              IsSupersetOf(Rows{{"1", "rank", "2", 12, kNull, 1, kNull},
                                {"1", "stage", "(0,1)", 11, 7, kNull, kNull},
                                {"1", "stage", "(2,3)", 12, kNull, kNull, kNull}}));
}

TEST(StepTrace, KeepsTheDevicesOfOneRankApart) {
  Job job(2);
  job[1].stepTimes = {{.device = 4, .computing = 1}, {.device = 5, .computing = 2}};
  const Table table = job.run(cluster::kStepTrace).tables.front();
  EXPECT_THAT(rowsOf(table, {"step", "index", "device_id", "computing"}),
              IsSupersetOf(Rows{{kNull, "1", 4, 1}, {kNull, "1", 5, 2}}));
}

TEST(Groups, OneWithSendsAndCollectivesIsOneRow) {
  Job job(3);
  job.groups("", {{0, 1, 2}});
  job.addOp(1, "100", kSend);
  EXPECT_THAT(job.run(cluster::kGroupTable).rows("CommunicationGroupMapping"),
              ElementsAre(RowIs("p2p", "(0,1,2)", "100", "", "")));
}

TEST(Groups, TravelInAnyOrderAndSpacing) {
  EXPECT_TRUE(rc::check([] {
    const auto ranks = *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 4));
    RC_ASSERT(unpack<cluster::RankSequence>(pack(cluster::RankSequence(ranks))).expand() == ranks);
  }));
}

TEST(BaseInfo, HoldsAllThatInsightReadsEvenIfTheJobRecordedLess) {
  Job job(2);
  job.sizes({.tensor = 1,
             .pipeline = 1,
             .data = 2,
             .json = R"({"data_parallel_size": 2, "context_parallel_size": null})"});
  EXPECT_THAT(
      job.run(cluster::kJobInfo).rows("ClusterBaseInfo"),
      ElementsAre(RowIs("distributed_args", R"({"data_parallel_size":2,"context_parallel_size":1,)"
                                            R"("expert_model_parallel_size":1,"world_size":2,)"
                                            R"("sequence_parallel":false})")));
}

TEST(BaseInfo, IsAbsentWhereItWouldMisleadInsight) {
  EXPECT_FALSE(Job(2).run(cluster::kJobInfo).has("ClusterBaseInfo"));
  for (const Analysed& result : {pipelinesBeforeReplicas().run(cluster::kJobInfo),
                                 Job(2).sizes({.data = 2, .json = "{}"}).run(cluster::kJobInfo)}) {
    EXPECT_FALSE(result.has("ClusterBaseInfo"));
    EXPECT_THAT(result.notices, ElementsAre(ContainsRegex("^note: .*ClusterBaseInfo is left out")));
  }
}

std::vector<std::string> hostNamesOf(const Job& job) {
  std::vector<std::string> names;
  for (const Host& host : job.topology().hosts) names.push_back(host.name);
  return names;
}

TEST(Hosts, GoByTheRecordedIdAndThenByName) {
  Job job(4);
  for (int rank = 0; rank < 4; ++rank) job[rank].info.hostName = rank < 3 ? "localhost" : "other";
  job[0].info.hostUid = "7";
  job[1].info.hostUid = "8";
  EXPECT_EQ(hostsOf(job), (RankSets{{0}, {1}, {2}, {3}}));
  EXPECT_THAT(hostNamesOf(job), ElementsAre("", "", "", "other"));
  job[1].info.hostUid = "7";
  EXPECT_EQ(hostsOf(job), (RankSets{{0, 1, 2}, {3}}));
  EXPECT_THAT(hostNamesOf(job), ElementsAre("localhost", "other"));
}

/// HCCS joins ranks 0 and 1, and ranks 2 and 3; rank 1 reaches rank 2 over RDMA.
Job twoServers(const std::vector<std::string>& workers) {
  Job job(4);
  job.groups("dp", {{0, 1, 2, 3}});
  for (int rank = 0; rank < 4; ++rank) job[rank].info.worker = workers[rank];
  for (int rank = 0; rank < 3; ++rank) job.addLink(rank, "allreduce-total", {rank, rank + 1});
  job[1].links.back().transport = job[1].strings.intern("RDMA");
  return job;
}

TEST(Hosts, HaveTheNameInTheirFoldersOnlyWhereTheLinksAgree) {
  EXPECT_THAT(hostNamesOf(twoServers({"a", "a", "b", "b"})), ElementsAre("a", "b"));
  for (const std::vector<std::string>& workers : {std::vector<std::string>{"w0", "w1", "w2", "w3"},
                                                  {"worker", "worker", "worker", "worker"},
                                                  {"tp0", "tp1", "tp0", "tp1"}}) {
    EXPECT_EQ(hostsOf(twoServers(workers)), (RankSets{{0, 1}, {2, 3}})) << workers[0];
    EXPECT_THAT(hostNamesOf(twoServers(workers)), ElementsAre("", "")) << workers[0];
  }
}

TEST(Hosts, AreNotNamedAfterARank) {
  Job job(2);
  job[0].info.worker = "rank11";
  job[1].info.worker = "dp0_pp0_tp2_dcp0_ep2_rank2";
  EXPECT_THAT(hostNamesOf(job), ElementsAre("", ""));
}

TEST(Hosts, OfContainersThatRecordOneIdAreToldApartByTheirDevices) {
  Job job(4);
  for (int rank = 0; rank < 4; ++rank) {
    job[rank].info.hostUid = "7";
    job[rank].info.hostName = "worker";
    job[rank].info.devices = {rank % 2};
  }
  EXPECT_EQ(hostsOf(job), (RankSets{{0, 1}, {2, 3}}));
  EXPECT_THAT(hostNamesOf(job), ElementsAre("", ""));
}

TEST(Hosts, OfASuperpodKeepTheirNames) {
  Job job = twoServers({"a", "a", "b", "b"});
  job[1].links.back().transport = job[1].strings.intern("HCCS");
  for (int rank = 0; rank < 4; ++rank) job[rank].info.devices = {rank % 2};
  EXPECT_THAT(hostNamesOf(job), ElementsAre("a", "b"));
}

TEST(Hosts, WithoutANameGoByRisingDevices) {
  Job job(5);
  for (int rank = 0; rank < 4; ++rank) job[rank].info.devices = {rank % 2};
  EXPECT_EQ(hostsOf(job), (RankSets{{0, 1}, {2, 3}, {4}}));
}

TEST(Hosts, WithoutANameGoByHccsLinks) {
  Job job(3);
  job.groups("dp", {{0, 1, 2}});
  job.addLink(0, "allreduce-total", {0, 2});
  EXPECT_EQ(hostsOf(job), (RankSets{{0, 2}, {1}}));
}

}  // namespace
}  // namespace rankscope::testing
