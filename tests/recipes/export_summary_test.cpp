#include <cmath>

#include "communication_example.hpp"

namespace rankscope::testing::communication {
namespace {

constexpr Ns kEpoch = 1'736'414'119'000'000'000;

std::string exported(RankProfile rank, const std::string& file) {
  rank.info.path = "/dumps/PROF_1";
  std::vector<RankProfile> ranks;
  ranks.push_back(std::move(rank));
  return analyse("export_summary", std::move(ranks), {.input = "/dumps"})
      .files.at("ExportSummary/PROF_1/rank_0/" + file);
}

TEST(ExportSummary, MeasuresTheCallsThemselves) {
  RankProfile rank;
  for (const auto& [name, duration] :
       {std::pair("launch", 10), {"aclrtMalloc", 40}, {"launch", 15}}) {
    rank.cannCalls.push_back({{.span = {0, duration}, .name = rank.strings.intern(name)}});
  }
  EXPECT_EQ(exported(std::move(rank), "api_statistic.csv"),
            "API Name,Total Time(ns),Count,Avg Time(ns),Min Time(ns),Max Time(ns)\r\n"
            "aclrtMalloc,40,1,40.0,40,40\r\n"
            "launch,25,2,12.5,10,15\r\n");
}

TEST(ExportSummary, ListsKernelsOpsAndScheduleTasksWithExactTimes) {
  RankProfile rank = rankWith(0, {{allReduce(0), kEpoch + 1500, 2000}});
  const auto text = [&](const char* value) { return rank.strings.intern(value); };
  const auto at = [](Ns start, Ns end) {
    return DeviceEvent{.span = {kEpoch + start, kEpoch + end}, .device = 0, .stream = 2};
  };
  Kernel kernel{at(1, 1001), text("mm"), text("MatMul"), text("AI_CORE")};
  kernel.inputs = {text("2,3;3,4"), text("FLOAT;FLOAT"), text("ND;ND")};
  kernel.blocks = 32;
  kernel.taskId = 9;
  rank.kernels = {kernel};
  rank.kernelCounters = {{text("aic_mac_ratio"), {NAN}}, {text("aic_total_time"), {750}}};
  rank.tasks = {{at(1, 1001), TaskRole::Kernel},
                {at(3000, 3100), TaskRole::CommunicationSchedule, text("AI_CPU"), text("plan"),
                 text("Plan")}};
  EXPECT_EQ(
      exported(std::move(rank), "kernel_details.csv"),
      "op_name,block_dim,mix_block_dim,op_type,task_type,input_formats,input_shapes,"
      "input_data_types,output_shapes,output_formats,output_data_types,task_start_time,"
      "task_duration,device_id,model_id,stream_id,context_id,task_id,aic_mac_ratio,aicore_time,"
      "task_wait_time\r\n"
      R"(mm,32,N/A,MatMul,AI_CORE,ND;ND,"""2,3;3,4""",FLOAT;FLOAT,N/A,N/A,N/A,)"
      "1736414119000000.001,1.0,0,N/A,2,4294967295,9,0.0,0.75,0.0\r\n"
      "hcom_allReduce__001_0_1,N/A,N/A,hcom_allReduce_,COMMUNICATION,N/A,N/A,N/A,N/A,N/A,N/A,"
      "1736414119000001.5,2.0,N/A,N/A,N/A,N/A,N/A,N/A,N/A,0.499\r\n"
      "plan,N/A,N/A,Plan,AI_CPU,N/A,N/A,N/A,N/A,N/A,N/A,"
      "1736414119000003,0.1,0,N/A,2,4294967295,N/A,N/A,N/A,0.0\r\n");
}

TEST(ExportSummary, GivesTheKnownFiguresOfARealDump) {
  REQUIRE_SHARED_DATA();
  const Analysed result = analyseDumps("export_summary", realDump("pytorch-db-level2"));
  const std::string folder = "ExportSummary/rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/";
  const std::string& calls = result.files.at(folder + "api_statistic.csv");
  EXPECT_EQ(std::ranges::count(calls, '\n'), 1 + 75);
  EXPECT_THAT(calls, HasSubstr("\nlaunch,4380680,191,"));
  const std::string& kernels = result.files.at(folder + "kernel_details.csv");
  EXPECT_EQ(std::ranges::count(kernels, '\n'), 1 + 191);
  EXPECT_THAT(kernels, HasSubstr(",102.922\r\n"));
}

TEST(ExportSummary, InPlaceAddsTheFilesThatADumpLacks) {
  const TempDir dumps;
  const TempDir out;
  writeDump(dumps.path(), 0, R"(
    INSERT INTO STRING_IDS VALUES (1, 'launch'), (2, 'mm');
    CREATE TABLE CANN_API AS SELECT 10 startNs, 30 endNs, 10000 type, 1 connectionId, 1 name;
    CREATE TABLE COMPUTE_TASK_INFO AS SELECT 2 name, 1 globalTaskId;
    INSERT INTO TASK VALUES (40, 50, 1, 1, 2, 0))");
  const std::string folder = dumps / "rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/";
  putFile(folder + "api_statistic.csv", "the profiler's own");

  const Finished run = runRecipes("export_summary", dumps.path(), out.path(), {"--in_place"});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.err, HasSubstr("api_statistic.csv: exists, and is kept"));
  EXPECT_EQ(readFile(folder + "api_statistic.csv"), "the profiler's own");
  EXPECT_THAT(readFile(folder + "kernel_details.csv"), HasSubstr("\nmm,"));
  EXPECT_FALSE(exists(resultPath(out.path(), "ExportSummary")));
}

}  // namespace
}  // namespace rankscope::testing::communication
