#include "input/events/example.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "input/discovery/sizes.hpp"
#include "support/sqlite.hpp"

namespace rankscope::testing {
namespace {

constexpr const char* kExampleSql = R"sql(
CREATE TABLE STRING_IDS (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO STRING_IDS VALUES (0, 'launch'), (1, 'aclrtMemcpyAsync'), (2, 'MatMul'),
  (3, 'MatMulGrad'), (4, 'MatMulV2'), (5, 'AI_CORE'), (6, '"8,4;4,2"'), (7, 'N/A'),
  (8, 'hcom_allReduce__612_0_1'), (9, 'hcom_allReduce_'), (10, 'group_name_0'), (11, 'RING'),
  (12, 'Notify_Wait'), (13, 'Memcpy'), (14, 'MEMCPY_ASYNC'), (15, 'Notify Wait'), (16, 'SDMA'),
  (17, 'MsTx'), (18, 'forward'), (19, 'Module'), (20, 'aic_total_time'), (21, 'aic_mac_ratio'),
  (268435456, 'aten::linear'), (268435457, 'aten::mm'), (268435458, 'Enqueue'),
  (268435459, 'HcclAllreduce'), (268435460, 'MmBackward'), (268435461, 'ProfilerStep#1'),
  (268435462, 'ProfilerStep#2'), (268435463, 'net.py(3): forward'), (268435464, 'run.py(9): main');
CREATE TABLE ENUM_HCCL_DATA_TYPE (id, name);
INSERT INTO ENUM_HCCL_DATA_TYPE VALUES (4, 'FP32');
CREATE TABLE ENUM_HCCL_TRANSPORT_TYPE (id, name);
INSERT INTO ENUM_HCCL_TRANSPORT_TYPE VALUES (0, 'SDMA'), (2, 'LOCAL');
CREATE TABLE ENUM_HCCL_LINK_TYPE (id, name);
INSERT INTO ENUM_HCCL_LINK_TYPE VALUES (1, 'HCCS'), (65535, 'INVALID_TYPE');
CREATE TABLE STEP_TIME (id, startNs, endNs);
INSERT INTO STEP_TIME VALUES (2, T(1000), T(2000)), (1, T(0), T(999));
CREATE TABLE PYTORCH_API (startNs TEXT, endNs TEXT, globalTid, connectionId, name, sequenceNumber,
                          callchainId, type);
INSERT INTO PYTORCH_API VALUES (T(120), T(130), 5, 0, 268435458, NULL, NULL, 50002),
  (T(110), T(190), 5, 1, 268435457, 40, 0, 50001), (T(100), T(200), 5, NULL, 268435456, 40, NULL, 50001),
  (T(900), T(950), 5, 2, 268435459, -1, NULL, 50001), (T(1100), T(1200), 6, 3, 268435460, 40, NULL, 50001),
  (T(0), T(999), 5, NULL, 268435461, -1, NULL, 50001), (T(1000), T(2000), 5, NULL, 268435462, -1, NULL, 50001);
CREATE TABLE CONNECTION_IDS (id, connectionId);
INSERT INTO CONNECTION_IDS VALUES (0, 90), (1, 91), (1, 1), (2, 2), (3, 91), (3, 3);
CREATE TABLE PYTORCH_CALLCHAINS (id, stack, stackDepth);
INSERT INTO PYTORCH_CALLCHAINS VALUES (0, 268435464, 1), (0, 268435463, 0);
CREATE TABLE CANN_API (startNs, endNs, type, globalTid, connectionId, name);
INSERT INTO CANN_API VALUES (T(140), T(150), 10000, 7, 1, 0), (T(960), T(970), 10000, 7, 2, 0),
  (T(1150), T(1160), 10000, 7, 3, 0), (T(1300), T(1310), 20000, 7, 4, 1);
CREATE TABLE TASK (startNs, endNs, deviceId, connectionId, globalTaskId, taskType, streamId);
INSERT INTO TASK VALUES (T(1260), T(1280), 0, 3, 3, 5, 2), (T(300), T(400), 0, 1, 0, 5, 2),
  (T(1050), T(1100), 0, 2, 1, 15, 4), (T(1100), T(1250), 0, 2, 2, 16, 4),
  (T(1320), T(1330), 0, 4, 4, 14, 2), (T(290), T(410), 0, 4000000001, 5, 17, 2);
CREATE TABLE COMPUTE_TASK_INFO (name, globalTaskId, blockDim, taskType, opType, inputShapes);
INSERT INTO COMPUTE_TASK_INFO VALUES (3, 3, 20, 5, 4, 7), (2, 0, 24, 5, 4, 6);
CREATE TABLE TASK_PMU_INFO (globalTaskId, name, value);
INSERT INTO TASK_PMU_INFO VALUES (0, 20, 90500), (3, 20, 15000), (0, 21, 0.75);
CREATE TABLE COMMUNICATION_OP (opName, startNs, endNs, connectionId, groupName, opId, retry,
                               dataType, algType, count, opType);
INSERT INTO COMMUNICATION_OP VALUES (8, T(1050), T(1250), 2, 10, 1, 1, 4, 11, 512, 9);
CREATE TABLE COMMUNICATION_TASK_INFO (globalTaskId, taskType, planeId, srcRank, dstRank,
                                      transportType, size, linkType, opId);
INSERT INTO COMMUNICATION_TASK_INFO VALUES (1, 12, 0, 0, 4294967295, 2, 0, 65535, 1),
  (2, 13, 1, 0, 1, 0, 2048, 1, 1);
CREATE TABLE MSTX_EVENTS (startNs, endNs, eventType, message, globalTid, domainId, connectionId);
INSERT INTO MSTX_EVENTS VALUES (T(50), T(250), 2, 18, 5, 19, 4000000001);
CREATE TABLE AICORE_FREQ (deviceId, timestampNs, freq);
INSERT INTO AICORE_FREQ VALUES (0, T(500), 1500), (0, T(-10), 1800), (0, T(1500), 800);
CREATE TABLE GC_RECORD (startNs, endNs, globalTid);
INSERT INTO GC_RECORD VALUES (T(1400), T(1450), 5);
)sql";

void timeFunction(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  sqlite3_result_int64(context, kOrigin + sqlite3_value_int64(values[0]) * 1000);
}

std::string timeText(int us) {
  const Ns time = kOrigin + Ns{us} * 1000;
  return fmt::format("{}.{:03}", time / 1000, time % 1000);
}

std::string metadataEvent(std::string_view name, int process, int thread, std::string_view args) {
  return fmt::format(R"({{"ph": "M", "name": "{}", "pid": {}, "tid": {}, "args": {{{}}}}})", name,
                     process, thread, args);
}

}  // namespace

std::string ScratchDump::newFile(const std::string& content) {
  std::string path = folder_ / std::to_string(++files_);
  putFile(path, content);
  return path;
}

ScratchDump& ScratchDump::withDatabase(const std::string& changes) {
  dump.files.profilerDb = folder_ / "profiler.db";
  auto database = sqlite::Database::createForLoading(dump.files.profilerDb);
  sqlite3_create_function(database.handle(), "T", 1, SQLITE_UTF8, nullptr, timeFunction, nullptr,
                          nullptr);
  database.execute(kExampleSql + changes);
  database.close();
  return *this;
}

ScratchDump& ScratchDump::withTrace(const std::string& json) {
  dump.files.traces.push_back(newFile(json));
  return *this;
}

ScratchDump& ScratchDump::withKernelTable(const std::string& csv) {
  dump.files.kernelDetails.push_back(newFile(csv));
  return *this;
}

ScratchDump& ScratchDump::withFile(std::string input::DumpFiles::*file,
                                   const std::string& content) {
  dump.files.*file = newFile(content);
  return *this;
}

RankProfile ScratchDump::read(Parts parts) {
  RankProfile profile{.metadata = metadata};
  input::measureFiles(dump);
  input::OpenDatabases databases;
  input::readEvents(dump, databases, parts, false, profile, notices);
  return profile;
}

RankProfile ScratchDump::readDamaged(const std::string& file, std::string_view cause) {
  RankProfile profile = read();
  EXPECT_EQ(notices.size(), 1U);
  for (const Notice& notice : notices) {
    EXPECT_EQ(notice.severity, Severity::Unreadable);
    EXPECT_EQ(notice.rank, 3);
    EXPECT_EQ(notice.file, file);
    EXPECT_THAT(notice.cause.en, ::testing::HasSubstr(std::string(cause)));
    EXPECT_FALSE(notice.remedy.empty());
  }
  return profile;
}

std::string slice(std::string_view name, int process, int thread, int startUs, int endUs,
                  std::string_view more) {
  return fmt::format(
      R"({{"ph": "X", "name": "{}", "pid": {}, "tid": {}, "ts": "{}", "dur": {}{}}})", name,
      process, thread, timeText(startUs), endUs - startUs, more);
}

std::string flowEnd(char phase, std::string_view category, Ns id, int process, int thread, int us) {
  return fmt::format(R"({{"ph": "{}", "cat": "{}", "id": "{}", "pid": {}, "tid": {}, "ts": {}}})",
                     phase, category, id, process, thread, timeText(us));
}

std::string jsonArray(const Lines& elements) {
  return fmt::format("[{}]", fmt::join(elements, ",\n"));
}

Lines exampleTraceEvents() {
  enum Process { Python = 10, Cann, Device, Hccl, Clock, Mstx };
  const std::string op = R"(, "cat": "cpu_op")";
  const auto call = [](int id) { return fmt::format(R"(, "args": {{"connection_id": {}}})", id); };
  const auto task = [](std::string_view type, int stream, int id) {
    return fmt::format(
        R"(, "args": {{"Task Type": "{}", "Physic Stream Id": {}, "connection_id": {}}})", type,
        stream, id);
  };
  const auto clock = [](int us, int megahertz) {
    return fmt::format(
        R"({{"ph": "C", "name": "AI Core Freq", "pid": 14, "ts": "{}", "args": {{"MHz": {}}}}})",
        timeText(us), megahertz);
  };
  return {
      slice("aten::mm", Python, 5, 110, 190,
            op + R"(, "args": {"Call stack": "net.py(3): forward;\r\nrun.py(9): main"})"),
      slice("aten::linear", Python, 5, 100, 200, op),
      slice("Enqueue", Python, 5, 120, 130, R"(, "cat": "enqueue")"),
      slice("HcclAllreduce", Python, 5, 900, 950, op),
      slice("MmBackward", Python, 6, 1100, 1200, op),
      slice("ProfilerStep#2", Python, 5, 1000, 2000, op),
      slice("ProfilerStep#1", Python, 5, 0, 999, op),
      slice("GC", Python, 5, 1400, 1450, R"(, "cat": "GC")"),
      slice("Node@launch", Cann, 7, 140, 150, call(1)),
      slice("Node@launch", Cann, 7, 960, 970, call(2)),
      slice("Node@launch", Cann, 7, 1150, 1160, call(3)),
      slice("AscendCL@aclrtMemcpyAsync", Cann, 7, 1300, 1310, call(4)),
      slice("MatMulGrad", Device, 2, 1260, 1280, task("AI_CORE", 2, 3)),
      slice("MatMul", Device, 2, 300, 400, task("AI_CORE", 2, 1)),
      slice("Notify Wait", Device, 4, 1050, 1100, task("Notify Wait", 4, 2)),
      slice("SDMA", Device, 4, 1100, 1250, task("SDMA", 4, 2)),
      slice("MEMCPY_ASYNC", Device, 2, 1320, 1330, task("PCIE_DMA_SQE", 2, 4)),
      slice("forward", Device, 2, 290, 410, R"(, "args": {"Physic Stream Id": 2})"),
      slice("forward", Mstx, 5, 50, 250,
            R"(, "args": {"event_type": "start/end", "domain": "Module"})"),
      slice("Computing", 99, 0, 300, 400),
      slice("Notify_Wait", Hccl, 1, 1050, 1100,
            R"x(, "args": {"src rank": 0, "dst rank": 4294967295, "transport type": "LOCAL",
                "size(Byte)": 0, "link type": "INVALID_TYPE", "bandwidth(GB/s)": NaN})x"),
      slice("Memcpy", Hccl, 2, 1100, 1250,
            R"x(, "args": {"src rank": 0, "dst rank": 1, "transport type": "SDMA",
                "size(Byte)": 2048, "link type": "HCCS"})x"),
      slice("hcom_allReduce__612_0_1", Hccl, 0, 1050, 1250,
            R"(, "args": {"connection_id": 2, "data_type": "FP32", "alg_type": "RING",
               "count": 512, "retry": "yes"})"),
      clock(500, 1500),
      clock(-10, 1800),
      clock(1500, 800),
      flowEnd('s', "async_npu", 1, Python, 5, 110),
      flowEnd('f', "async_npu", 1, Device, 2, 300),
      flowEnd('s', "async_npu", 2, Python, 5, 900),
      flowEnd('f', "async_npu", 2, Hccl, 0, 1050),
      flowEnd('f', "async_npu", 3, Device, 2, 1260),
      flowEnd('s', "async_npu", 3, Python, 6, 1100),
      flowEnd('s', "fwdbwd", 1, Python, 5, 110),
      flowEnd('f', "fwdbwd", 1, Python, 6, 1100),
      flowEnd('s', "MsTx", 4000000001, Mstx, 5, 50),
      flowEnd('f', "MsTx", 4000000001, Device, 2, 290),
      metadataEvent("process_labels", Device, 0, R"("labels": "NPU 0")"),
      metadataEvent("process_labels", Hccl, 0, R"("labels": "NPU 0")"),
      metadataEvent("process_labels", Clock, 0, R"("labels": "NPU 0")"),
      metadataEvent("thread_name", Hccl, 0, R"("name": "Group group_name_0 Communication")"),
      metadataEvent("thread_name", Hccl, 1, R"("name": "Plane 0")"),
      metadataEvent("thread_name", Hccl, 2, R"("name": "Plane 1")"),
  };
}

std::string exampleTrace() {
  return jsonArray(exampleTraceEvents());
}

std::string exampleKernelTable() {
  return fmt::format(
      "Step Id,Device_id,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us),"
      "Wait Time(us),Block Dim,Input Shapes,aicore_time(us),aic_mac_ratio\n"
      "2,0,2,MatMulGrad,MatMulV2,AI_CORE,{}\t,20,0,20,N/A,15,N/A\n"
      "1,0,2,MatMul,MatMulV2,AI_CORE,{}\t,100.000,0,24,\"\"\"8,4;4,2\"\"\",90.5,0.75\n"
      "1,0,N/A,hcom_allReduce__612_0_1,hcom_allReduce_,HCCL,{}\t,200,0,0,N/A,N/A,N/A\n",
      timeText(1260), timeText(300), timeText(1050));
}

Lines exampleLines() {
  const auto joined = [](const std::string& first, const char* rest) { return first + rest; };
  return {
      "step 0-999 #1",
      "step 1000-2000 #2",
      joined("kernel 300-400 #1 device 0 stream 2 launch 140-150 by aten::mm MatMul MatMulV2",
             " AI_CORE 8,4;4,2 blocks 24 aic_mac_ratio=0.75 aic_total_time=90500"),
      joined("kernel 1260-1280 #2 device 0 stream 2 launch 1150-1160 by MmBackward MatMulGrad",
             " MatMulV2 AI_CORE - blocks 20 aic_mac_ratio=nan aic_total_time=15000"),
      joined("op 1050-1250 #1 device 0 stream 4 launch 960-970 by HcclAllreduce",
             " hcom_allReduce__612_0_1 hcom_allReduce_ group_name_0 5862276093215481612"
             " 512 FP32 RING retried"),
      "piece 1050-1100 of hcom_allReduce__612_0_1 Notify_Wait plane 0 0>-1 LOCAL - 0",
      "piece 1100-1250 of hcom_allReduce__612_0_1 Memcpy plane 1 0>1 SDMA HCCS 2048",
      "task 290-410 #1 device 0 stream 2 launch - by - MsTx other",
      "task 300-400 #1 device 0 stream 2 launch 140-150 by aten::mm AI_CORE kernel",
      "task 1050-1100 #1 device 0 stream 4 launch 960-970 by HcclAllreduce Notify Wait piece",
      "task 1100-1250 #1 device 0 stream 4 launch 960-970 by HcclAllreduce SDMA piece",
      "task 1260-1280 #2 device 0 stream 2 launch 1150-1160 by MmBackward AI_CORE kernel",
      "task 1320-1330 #2 device 0 stream 2 launch 1300-1310 by - MEMCPY_ASYNC other",
      "cann 140-150 #1 thread 7 launch node",
      "cann 960-970 #1 thread 7 launch node",
      "cann 1150-1160 #2 thread 7 launch node",
      "cann 1300-1310 #2 thread 7 aclrtMemcpyAsync acl",
      "call 0-999 #1 thread 5 ProfilerStep#1 op of - in -",
      "call 100-200 #1 thread 5 aten::linear op of - in -",
      "call 110-190 #1 thread 5 aten::mm op of - in net.py(3): forward\nrun.py(9): main",
      "call 120-130 #1 thread 5 Enqueue queue of - in -",
      "call 900-950 #1 thread 5 HcclAllreduce op of - in -",
      "call 1000-2000 #2 thread 5 ProfilerStep#2 op of - in -",
      "call 1100-1200 #2 thread 6 MmBackward op of aten::mm in -",
      "mark 50-250 #1 thread 5 forward range Module device 290-410 by -",
      "clock -10 device 0 1800",
      "clock 500 device 0 1500",
      "clock 1500 device 0 800",
      "gc 1400-1450 #2 thread 5 GC",
  };
}

}  // namespace rankscope::testing
