#include "example.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/sqlite.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

constexpr Ns kStartNs = 1'700'000'000'000'000'000;
constexpr const char* kHash = "5862276093215481612";  // of `group_name_0`

std::string replaced(std::string text, std::string_view from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// Fills in the `$` words.
std::string forRank(std::string text, int rank) {
  const std::pair<std::string_view, std::string> words[] = {
      {"$RANK", std::to_string(rank)},
      {"$SELF", std::to_string(rank % 2)},
      {"$PEER", std::to_string(1 - rank % 2)},
      {"$GROUP", "group_name_" + std::to_string(rank / 2)},
      {"$MEMBERS", fmt::format("{}, {}", rank / 2 * 2, rank / 2 * 2 + 1)},
      {"$HASH", rank < 2 ? kHash : groupHash("group_name_" + std::to_string(rank / 2))},
      {"$REDUCE", "hcom_allReduce__612_0_1"},
      {"$RECEIVE", "hcom_receive__612_1_1"},
      {"$T", std::to_string(kStartNs)},
  };
  for (const auto& [word, value] : words) text = replaced(std::move(text), word, value);
  return text;
}

constexpr const char* kReduceJson = R"json("$REDUCE@$HASH": {
  "Communication Time Info": {"Start Timestamp(us)": 1700000000000300.0, "Elapse Time(ms)": 0.4,
    "Transit Time(ms)": 0.1, "Wait Time(ms)": 0.29, "Synchronization Time(ms)": 0.1,
    "Idle Time(ms)": 0.01, "Wait Time Ratio": 0.7436, "Synchronization Time Ratio": 0.5},
  "Communication Bandwidth Info": {
    "RDMA": {"Transit Size(MB)": 0, "Transit Time(ms)": 0, "Bandwidth(GB/s)": 0,
      "Large Packet Ratio": 0, "Size Distribution": {}},
    "HCCS": {"Transit Size(MB)": 2.0, "Transit Time(ms)": 0.1, "Bandwidth(GB/s)": 20.0,
      "Large Packet Ratio": 0.0, "Size Distribution": {"2.0": [1, 0.1]}},
    "SDMA": {"Transit Size(MB)": 2.0, "Transit Time(ms)": 0.1, "Bandwidth(GB/s)": 20.0,
      "Large Packet Ratio": 0, "Size Distribution": {}}}})json";

constexpr const char* kReceiveJson = R"json("$RECEIVE@$HASH": {
  "Communication Time Info": {"Start Timestamp(us)": 1700000000000800.0, "Elapse Time(ms)": 0.1,
    "Transit Time(ms)": 0.05, "Wait Time(ms)": 0.05, "Synchronization Time(ms)": 0,
    "Idle Time(ms)": 0},
  "Communication Bandwidth Info": {
    "RDMA": {"Transit Size(MB)": 1.0, "Transit Time(ms)": 0.05, "Bandwidth(GB/s)": 20.0,
      "Large Packet Ratio": 1.0, "Size Distribution": {"1.0": [1, 0.05]}}}})json";

struct ExampleLink {
  std::string_view op;
  std::string_view family;
  std::string_view destination;
  std::string_view transport;
  double sizeMb;
  double timeMs;
};

constexpr ExampleLink kLinks[] = {{"$REDUCE", "allreduce", "$PEER", "HCCS", 2, 0.1},
                                  {"$REDUCE", "allreduce", "$SELF", "LOCAL", 1, 0.01},
                                  {"$RECEIVE", "receive", "$PEER", "RDMA", 1, 0.05}};
constexpr std::string_view kStatistics[] = {"top1", "middle", "bottom1", "total"};

std::string_view pickedOp(const ExampleLink& link, std::string_view statistic) {
  return statistic == "total" ? "" : link.op;
}

/// The member `"<name>@<hash>": {...}` with the links of `family`.
std::string matrixMember(std::string_view name, std::string_view family, bool namesOp) {
  std::vector<std::string> links;
  for (const ExampleLink& link : kLinks) {
    if (link.family != family) continue;
    links.push_back(fmt::format(
        R"j("$SELF-{}": {{"Transport Type": "{}", "Transit Size(MB)": {}, "Transit Time(ms)": {}{}}})j",
        link.destination, link.transport, link.sizeMb, link.timeMs,
        namesOp ? fmt::format(R"(, "Op Name": "{}")", link.op) : ""));
  }
  return fmt::format(R"("{}@$HASH": {{{}}})", name, fmt::join(links, ", "));
}

std::string matrixOfFamily(std::string_view family) {
  std::vector<std::string> members;
  for (const std::string_view statistic : kStatistics) {
    members.push_back(
        matrixMember(fmt::format("{}-{}", family, statistic), family, statistic != "total"));
  }
  return fmt::to_string(fmt::join(members, ", "));
}

std::string inStep(const std::string& p2p, const std::string& collective) {
  return fmt::format(R"({{"step7": {{"p2p": {{{}}}, "collective": {{{}}}}}}})", p2p, collective);
}

constexpr const char* kRawTables = R"(
  CREATE TABLE CommAnalyzerTime (hccl_op_name TEXT, group_name TEXT, start_timestamp NUMERIC,
    elapse_time NUMERIC, transit_time NUMERIC, wait_time NUMERIC, synchronization_time NUMERIC,
    idle_time NUMERIC);
  INSERT INTO CommAnalyzerTime VALUES
    ('$REDUCE', '$HASH', 1700000000000300, 0.4, 0.1, 0.29, 0.1, 0.01),
    ('$RECEIVE', '$HASH', 1700000000000800, 0.1, 0.05, 0.05, 0, 0),
    ('Total HCCL Operators', '', 0, 0.5, 0.15, 0.34, 0.1, 0.01);
  CREATE TABLE CommAnalyzerBandwidth (hccl_op_name TEXT, group_name TEXT, transport_type TEXT,
    transit_size NUMERIC, transit_time NUMERIC, bandwidth NUMERIC, large_packet_ratio NUMERIC,
    package_size NUMERIC, count NUMERIC, total_duration NUMERIC);
  INSERT INTO CommAnalyzerBandwidth VALUES
    ('$REDUCE', '$HASH', 'HCCS', 2, 0.1, 20, 0, 2, 1, 0.1),
    ('$RECEIVE', '$HASH', 'RDMA', 1, 0.05, 20, 1, 1, 1, 0.05),
    ('$REDUCE', '$HASH', 'SDMA', 2, 0.1, 20, 0, 0, 0, 0);
  CREATE TABLE CommAnalyzerMatrix (hccl_op_name TEXT, group_name TEXT, src_rank TEXT,
    dst_rank TEXT, transport_type TEXT, transit_size NUMERIC, transit_time NUMERIC);)";

std::string matrixRow(std::string_view name, const ExampleLink& link, const std::string& more) {
  return fmt::format(
      "INSERT INTO CommAnalyzerMatrix VALUES ('{}', '$HASH', $SELF, {}, '{}', {}, {}{});", name,
      link.destination, link.transport, link.sizeMb, link.timeMs, more);
}

constexpr const char* kProfilerTables = R"(
  CREATE TABLE IF NOT EXISTS STRING_IDS (id INTEGER PRIMARY KEY, value TEXT);
  INSERT OR IGNORE INTO STRING_IDS VALUES (1, 'MatMul'), (2, 'AI_CORE'), (3, 'launch'),
    (4, 'Notify_Wait'), (5, 'Memcpy'), (6, 'RDMASend'), (7, '$GROUP'), (8, '$REDUCE'), (9, '$RECEIVE');
  CREATE TABLE IF NOT EXISTS ENUM_HCCL_TRANSPORT_TYPE AS SELECT column1 id, column2 name
    FROM (VALUES (0, 'SDMA'), (1, 'RDMA'), (2, 'LOCAL'));
  CREATE TABLE IF NOT EXISTS ENUM_HCCL_LINK_TYPE AS SELECT column1 id, column2 name
    FROM (VALUES (0, 'ON_CHIP'), (1, 'HCCS'), (3, 'ROCE'));
  CREATE TABLE IF NOT EXISTS ENUM_HCCL_RDMA_TYPE AS SELECT column1 id, column2 name
    FROM (VALUES (0, 'RDMA_SEND_NOTIFY'), (1, 'RDMA_SEND_PAYLOAD'), (65535, 'INVALID_TYPE'));
  CREATE TABLE IF NOT EXISTS HOST_INFO AS SELECT '18446744073709551000' hostUid, 'node-a' hostName;
  CREATE TABLE IF NOT EXISTS STEP_TIME AS SELECT 7 id, $T startNs, $T + 1000000 endNs;
  CREATE TABLE IF NOT EXISTS META_DATA AS SELECT 'SCHEMA_VERSION' name, '1.2.0' value;
  CREATE TABLE IF NOT EXISTS RANK_DEVICE_MAP (rankId, deviceId);
  CREATE TABLE IF NOT EXISTS CANN_API (startNs, endNs, type, globalTid, connectionId, name);
  CREATE TABLE IF NOT EXISTS TASK (startNs, endNs, deviceId, connectionId, globalTaskId, streamId);
  CREATE TABLE IF NOT EXISTS COMPUTE_TASK_INFO (globalTaskId, name, opType, taskType);
  CREATE TABLE IF NOT EXISTS COMMUNICATION_OP (opName, groupName, startNs, endNs, connectionId, opId);
  CREATE TABLE IF NOT EXISTS COMMUNICATION_TASK_INFO (opId, globalTaskId, taskType, planeId,
    srcRank, dstRank, size, transportType, linkType, rdmaType);

  INSERT INTO RANK_DEVICE_MAP VALUES ($RANK, $DEVICE);
  INSERT INTO CANN_API SELECT $T + column1 * 20000, $T + column1 * 20000 + 5000, 10000, 1,
    $ID + column1, 3 FROM (VALUES (1), (2), (3));
  INSERT INTO TASK SELECT $T + column1 * 1000, $T + column2 * 1000, $DEVICE, $ID + column3,
    $ID + column4, 5 FROM (VALUES (100, 400, 1, 1),
    (300, 400, 2, 2), (400, 500, 2, 3), (500, 510, 2, 4), (510, 700, 2, 5),
    (800, 810, 3, 6), (810, 820, 3, 7), (820, 850, 3, 8), (850, 900, 3, 9));
  INSERT INTO COMPUTE_TASK_INFO VALUES ($ID + 1, 1, 1, 2);
  INSERT INTO COMMUNICATION_OP VALUES (8, 7, $T + 300000, $T + 700000, $ID + 2, $ID + 1),
                                      (9, 7, $T + 800000, $T + 900000, $ID + 3, $ID + 2);
  INSERT INTO COMMUNICATION_TASK_INFO VALUES
    ($ID + 1, $ID + 2, 4, 0, $SELF, $PEER, 0, 2, 0, 65535),
    ($ID + 1, $ID + 3, 5, 0, $SELF, $PEER, 2000000, 0, 1, 65535),
    ($ID + 1, $ID + 4, 5, 0, $SELF, 4294967295, 1000000, 0, 0, 65535),
    ($ID + 1, $ID + 5, 4, 0, $SELF, $PEER, 0, 2, 0, 65535),
    ($ID + 2, $ID + 6, 6, 0, $SELF, $PEER, 1000000, 1, 3, 1),
    ($ID + 2, $ID + 7, 6, 0, $SELF, $PEER, 4, 1, 3, 0),
    ($ID + 2, $ID + 8, 4, 0, $SELF, $PEER, 0, 2, 0, 65535),
    ($ID + 2, $ID + 9, 4, 0, $SELF, $PEER, 0, 2, 0, 65535);)";

std::string writeDescriptions(const std::string& dump, int rank) {
  writeProfilerInfo(dump, rank);
  putFile(dump + "/profiler_metadata.json", metadataJson(rank));
  return dump + "/ASCEND_PROFILER_OUTPUT";
}

std::string figure(std::optional<double> value) {
  return value ? fmt::format("{:.6g}", std::abs(*value) < 1e-9 ? 0 : *value) : "-";
}

}  // namespace

std::string metadataJson(int rank) {
  return forRank(R"({"parallel_group_info": {"$GROUP":
      {"group_name": "dp", "group_rank": $SELF, "global_ranks": [$MEMBERS]}}})",
                 rank);
}

void writeProfilerInfo(const std::string& dump, int rank, std::string_view level, Ns endedAt) {
  putFile(fmt::format("{}/profiler_info_{}.json", dump, rank),
          fmt::format(R"({{"config": {{"experimental_config": {{"_profiler_level": "{}"}}}},
            "end_info": {{"collectionTimeEnd": {}}}, "cann_version": "8.3", "rank_id": "{}"}})",
                      level, endedAt, rank));
}

void writeProfilerDb(const std::string& path, int rank, int device) {
  const std::string sql = replaced(kProfilerTables, "$DEVICE", std::to_string(device));
  runSql(path, forRank(replaced(sql, "$ID", std::to_string(device * 100)), rank));
}

void writeAnalysisDb(const std::string& path, int rank) {
  std::string sql = std::string(kRawTables) + R"(
    ALTER TABLE CommAnalyzerTime ADD step TEXT DEFAULT 'step7';
    ALTER TABLE CommAnalyzerBandwidth ADD step TEXT DEFAULT 'step7';
    ALTER TABLE CommAnalyzerMatrix ADD step TEXT DEFAULT 'step7';
    ALTER TABLE CommAnalyzerMatrix ADD op_name TEXT;
    CREATE TABLE StepTraceTime (step TEXT, computing NUMERIC, communication_not_overlapped NUMERIC,
      overlapped NUMERIC, communication NUMERIC, free NUMERIC, stage NUMERIC, bubble NUMERIC,
      communication_not_overlapped_and_exclude_receive NUMERIC, preparing NUMERIC);
    INSERT INTO StepTraceTime VALUES ('7', 300, 400, 100, 500, 100, 700, 100, 300, 100);)";
  for (const ExampleLink& link : kLinks) {
    for (const std::string_view statistic : kStatistics) {
      sql += matrixRow(fmt::format("{}-{}", link.family, statistic), link,
                       fmt::format(", 'step7', '{}'", pickedOp(link, statistic)));
    }
  }
  runSql(path, forRank(sql, rank));
}

void writeRawAnalysisDb(const std::string& path, int rank) {
  std::string sql = kRawTables;
  for (const ExampleLink& link : kLinks) sql += matrixRow(link.op, link, "");
  runSql(path, forRank(sql, rank));
}

void writeRawJson(const std::string& folder, int rank) {
  putFile(
      folder + "/communication.json",
      forRank(fmt::format(R"({{{}, {}, "Total HCCL Operators": {{}}}})", kReduceJson, kReceiveJson),
              rank));
  putFile(folder + "/communication_matrix.json",
          forRank(fmt::format("{{{}, {}}}", matrixMember("$REDUCE", "allreduce", false),
                              matrixMember("$RECEIVE", "receive", false)),
                  rank));
}

std::string writeTextDump(const std::string& dump, int rank) {
  std::string output = writeDescriptions(dump, rank);
  putFile(output + "/step_trace_time.csv",
          std::string(kStepTraceHeader) +
              "\r\n7,300.0,400.0,100.0,500.0,100.0,700.0,100.0,300.0,100.0\r\n");
  putFile(
      output + "/communication.json",
      forRank(inStep(kReceiveJson, kReduceJson + std::string(R"(, "Total Op Info": {})")), rank));
  putFile(output + "/communication_matrix.json",
          forRank(inStep(matrixOfFamily("receive"), matrixOfFamily("allreduce")), rank));
  return output;
}

std::string writeDbDump(const std::string& dump, int rank) {
  std::string output = writeDescriptions(dump, rank);
  writeProfilerDb(fmt::format("{}/ascend_pytorch_profiler_{}.db", output, rank), rank);
  writeAnalysisDb(output + "/analysis.db", rank);
  return output;
}

void writeDeviceInfo(const std::string& profFolder, int device, int rank, int hostUid) {
  putFile(
      fmt::format("{0}/device_{1}/info.json.{1}", profFolder, device),
      fmt::format(R"({{"rank_id": {0}, "hostUid": {1}, "hostname": "node-{1}"}})", rank, hostUid));
}

std::vector<std::string> summariesOf(const RankProfile& profile) {
  std::vector<std::string> lines;
  for (const StepTime& t : profile.stepTimes) {
    std::string& line = lines.emplace_back(fmt::format("{} time", t.step));
    for (const auto value : {t.computing, t.notOverlapped, t.overlapped, t.communication, t.free,
                             t.stage, t.bubble, t.notOverlappedExcludingReceive, t.preparing}) {
      line += " " + figure(value);
    }
  }
  for (const OpSummary& op : profile.opSummaries) {
    const std::string name = fmt::format("{} {}@{}", op.step, op.name.view(), op.group.view());
    lines.push_back(fmt::format("{} at {}: {} {} {} {} {}", name, (op.start - kStartNs) / 1000,
                                figure(op.elapsedMs), figure(op.transitMs), figure(op.waitMs),
                                figure(op.synchronizationMs), figure(op.idleMs)));
    for (const OpTransfer& t : profile.transfersOf(op)) {
      lines.push_back(fmt::format("{} {} {} {} {} {}, packets {} {} {}", name, nameOf(t.transport),
                                  figure(t.sizeMb), figure(t.timeMs), t.bandwidth,
                                  t.largePacketRatio, t.packetMb, t.packetCount,
                                  figure(t.packetTimeMs)));
    }
  }
  for (const Link& l : profile.links) {
    lines.push_back(fmt::format("{} {}@{} {}-{} {} {} {} [{}] {}", l.step, l.name.view(),
                                l.group.view(), l.source, l.destination, l.transport.view(),
                                figure(l.sizeMb), figure(l.timeMs), l.opName.view(), l.additive));
  }
  std::ranges::sort(lines);
  return lines;
}

std::vector<std::string> exampleSummaries(int rank, StepId step) {
  std::vector<std::string> lines{"time 300 400 100 500 100 700 100 300 100",
                                 "$REDUCE@$HASH at 300: 0.4 0.1 0.29 0.1 0.01",
                                 "$REDUCE@$HASH HCCS 2 0.1 20 0, packets 2 1 0.1",
                                 "$REDUCE@$HASH SDMA 2 0.1 20 0, packets 0 0 0",
                                 "$RECEIVE@$HASH at 800: 0.1 0.05 0.05 0 0",
                                 "$RECEIVE@$HASH RDMA 1 0.05 20 1, packets 1 1 0.05"};
  for (const ExampleLink& link : kLinks) {
    for (const std::string_view statistic : kStatistics) {
      lines.push_back(fmt::format("{}-{}@$HASH $SELF-{} {} {} {} [{}] {}", link.family, statistic,
                                  link.destination, link.transport, link.sizeMb, link.timeMs,
                                  pickedOp(link, statistic), statistic == "total"));
    }
  }
  for (std::string& line : lines) line = forRank(fmt::format("{} {}", step, line), rank);
  std::ranges::sort(lines);
  return lines;
}

input::Choice choose(const std::string& path) {
  const input::Listing listing = input::findDumps(path);
  return input::chooseDumps({&listing, 1}, path);
}

Reading readFirst(const std::string& path, Parts parts) {
  input::Choice choice = choose(path);
  RankProfile profile = input::readRank(choice.dumps.front().dump, {parts}, choice.notices);
  return {std::move(profile), std::move(choice.notices)};
}

std::vector<std::string> linesOf(const std::vector<Notice>& notices) {
  std::vector<std::string> lines;
  lines.reserve(notices.size());
  for (const Notice& notice : notices) lines.push_back(describe(notice, Language::English));
  return lines;
}

}  // namespace rankscope::testing
