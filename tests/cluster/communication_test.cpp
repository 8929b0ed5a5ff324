// Op times, bandwidths and the matrix, on worked examples.
#include "cluster/job.hpp"
#include "cluster/modes.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

constexpr const char* kTotal = "Total Op Info";

/// One op moves 84 MB in 4 ms, as two packets of 2 MB and two of 40; another 40 MB in 1 ms.
Job twoOps() {
  Job job(1);
  OpSummary& first = job.addOp(0, "100", "hcom_allReduce_",
                               {{Transport::Hccs, 84, 4, 21, 0.5, 2, 2, 0.5},
                                {Transport::Hccs, 84, 4, 21, 0.5, 40, 2, 3.5}});
  first.start = 5000;
  first.elapsedMs = 20;
  first.transitMs = 4;
  first.waitMs = 12;
  first.synchronizationMs = 4;
  first.idleMs = 4;
  OpSummary& second =
      job.addOp(0, "100", "hcom_send_", {{Transport::Hccs, 40, 1, 40, 1, 40, 1, 1}});
  second.elapsedMs = second.transitMs = 1;
  return job;
}

Rows matrixOf(Job& job) {
  return job.run(cluster::kMatrixTable)
      .rows("ClusterCommunicationMatrix",
            {"hccl_op_name", "src_rank", "dst_rank", "transit_size", "bandwidth"});
}

TEST(OpTimes, HaveRatiosOnOpsAndOnTotalsWhichStartAtZero) {
  EXPECT_THAT(
      twoOps().run(cluster::kTimeTables).rows("ClusterCommunicationTime"),
      ElementsAre(RowIs("step1", 0, "hcom_allReduce_", "100", 5, 20, 4, 12, 4, 4, 0.5, 0.75),
                  RowIs("step1", 0, "hcom_send_", "100", 0, 1, 1, 0, 0, 0, 0, 0),
                  RowIs("step1", 0, kTotal, "100", 0, 21, 5, 12, 4, 4, 0.4444, 0.7059)));
}

TEST(OpTimes, AreKeptWithoutBandwidthsOrStepMarks) {
  Job job(1);
  job.addOp(0, "100", "hcom_allReduce_").step = kNoStep;
  EXPECT_THAT(
      job.run(cluster::kTimeTables).rows("ClusterCommunicationTime", {"step", "hccl_op_name"}),
      ElementsAre(RowIs("step", "hcom_allReduce_"), RowIs("step", kTotal)));
}

TEST(Bandwidth, TotalsCountEachOpOnceAndGiveTheShareOfLargePackets) {
  EXPECT_THAT(
      twoOps().run(cluster::kTimeTables).rows("ClusterCommunicationBandwidth"),
      IsSupersetOf(Rows{{"step1", 0, kTotal, "100", "HCCS", 124, 5, 24.8, 0.6, 2, 2, 0.5},
                        {"step1", 0, kTotal, "100", "HCCS", 124, 5, 24.8, 0.6, 40, 3, 4.5}}));
}

TEST(TimeDocument, NestsRankSetStepOpAndRank) {
  const std::string json =
      twoOps().run(cluster::kTimeDocument).files.at("cluster_communication.json");
  EXPECT_THAT(json, StartsWith(R"j({"(0,)": {"step1": {"hcom_allReduce_@100": {"0": )j"
                               R"j({"Communication Time Info": {"Start Timestamp(us)": 5.0, )j"));
  EXPECT_THAT(json, HasSubstr(R"j("Total Op Info@100": {"0": {"Communication Time Info": {"Ela)j"));
  EXPECT_THAT(json, HasSubstr(R"j("HCCS": {"Transit Size(MB)": 124.0, "Transit Time(ms)": 5.0, )j"
                              R"j("Bandwidth(GB/s)": 24.8, )j"
                              R"j("Size Distribution": {"2.0": [2, 0.5], "40.0": [3, 4.5]}})j"));
}

TEST(Matrix, MapsByTheMetadatasOwnOrderEvenToARankWithoutADump) {
  Job job(6);
  job.groups("dp", {{5, 2}}).drop(2);
  job.addLink(5, "allreduce-total", {0, 1}, 6, 2);
  EXPECT_THAT(matrixOf(job),
              ElementsAre(RowIs("allreduce-total", 5, 2, 6, 3), RowIs(kTotal, 5, 2, 6, 3)));
}

TEST(Matrix, MapsBySelfLinksAndCountsWhatItCannotMap) {
  Job job(2);
  job.addLink(0, "allreduce-top1", {1, 1});
  job.addLink(0, "allreduce-top1", {1, 0});
  job.addLink(0, "allreduce-top1", {1, 2});
  job.addLink(1, "allreduce-top1", {0, 0});
  const Analysed result = job.run(cluster::kMatrixTable);
  EXPECT_THAT(result.rows("ClusterCommunicationMatrix", {"src_rank", "dst_rank"}),
              ElementsAre(RowIs(0, 0), RowIs(0, 1), RowIs(1, 1)));
  EXPECT_THAT(result.notices, ElementsAre(StartsWith("note: 1 rows of the communication matrix")));
}

TEST(Matrix, TotalsSumTheFamiliesTotalsAndHaveNoBandwidthWithoutTime) {
  Job job(2);
  job.groups("dp", {{0, 1}});
  job.addLink(0, "allreduce-top1", {0, 1}, 100, 1);
  job.addLink(0, "allreduce-total", {0, 1}, 6, 1);
  job.addLink(0, "allgather-total", {0, 1}, 4, 2);
  job.addLink(1, "allreduce-total", {1, 0}, 6, 0);
  EXPECT_THAT(matrixOf(job),
              IsSupersetOf(Rows{{kTotal, 0, 1, 10, 10.0 / 3}, {kTotal, 1, 0, 6, 0}}));
}

TEST(Matrix, ALinkThatBothEndsReportIsOneRow) {
  Job job(2);
  job.groups("pp", {{0, 1}}, "hcom_send_");
  job.addLink(0, "send-total", {0, 1}, 6, 1);
  job.addLink(1, "send-total", {0, 1}, 2, 1);
  EXPECT_THAT(matrixOf(job),
              ElementsAre(RowIs("send-total", 0, 1, 8, 4), RowIs(kTotal, 0, 1, 8, 4)));
}

TEST(MatrixDocument, NestsRankSetStepOpAndLink) {
  Job job(2);
  job.groups("dp", {{0, 1}});
  job.addLink(1, "allreduce-total", {1, 0}, 10, 3);
  const std::string link =
      R"j({"1-0": {"Transport Type": "HCCS", "Transit Time(ms)": 3.0, )j"
      R"j("Transit Size(MB)": 10.0, "Op Name": "", "Bandwidth(GB/s)": 3.3333}})j";
  EXPECT_EQ(job.run(cluster::kMatrixDocument).files.at("cluster_communication_matrix.json"),
            R"j({"(0, 1)": {"step1": {"allreduce-total@100": )j" + link +
                R"(, "Total Op Info@100": )" + link + "}}}");
}

}  // namespace
}  // namespace rankscope::testing
