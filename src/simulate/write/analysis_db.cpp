// The summaries of the db layout: PyTorch's analysis.db, and msprof's communication_analyzer.db,
// which it is made from by adding steps and sections.
#include "rankscope/statistics.hpp"
#include "simulate/write/table_loader.hpp"
#include "simulate/write/write.hpp"

namespace rankscope::simulation {
namespace {

std::string stepKey(StepId step) {
  return "step" + stepText(step);
}

void writeStepTimes(sqlite::Database& database, const RankProfile& profile) {
  TableLoader table(
      database, "StepTraceTime",
      "deviceId INTEGER, step TEXT, computing NUMERIC, communication_not_overlapped NUMERIC, "
      "overlapped NUMERIC, communication NUMERIC, free NUMERIC, stage NUMERIC, bubble NUMERIC, "
      "communication_not_overlapped_and_exclude_receive NUMERIC, preparing NUMERIC");
  for (const StepTime& row : profile.stepTimes) {
    table.add(row.device, row.step == kNoStep ? Cell() : Cell(row.step), row.computing,
              row.notOverlapped, row.overlapped, row.communication, row.free, row.stage, row.bubble,
              row.notOverlappedExcludingReceive, row.preparing);
  }
  table.flush();
}

constexpr std::string_view kLinkColumns =
    "hccl_op_name TEXT, group_name TEXT, src_rank TEXT, dst_rank TEXT, transport_type TEXT, "
    "transit_size NUMERIC, transit_time NUMERIC, bandwidth NUMERIC";

void writeOps(sqlite::Database& database, const RankProfile& profile, bool withSteps) {
  const std::string more = withSteps ? ", step TEXT, type TEXT" : "";
  TableLoader times(
      database, "CommAnalyzerTime",
      "hccl_op_name TEXT, group_name TEXT, start_timestamp NUMERIC, elapse_time NUMERIC, "
      "transit_time NUMERIC, wait_time NUMERIC, synchronization_time NUMERIC, idle_time NUMERIC" +
          more);
  TableLoader bandwidths(
      database, "CommAnalyzerBandwidth",
      "hccl_op_name TEXT, group_name TEXT, transport_type TEXT, transit_size NUMERIC, "
      "transit_time NUMERIC, bandwidth NUMERIC, large_packet_ratio NUMERIC, "
      "package_size NUMERIC, count NUMERIC, total_duration NUMERIC" +
          more);
  for (const OpSummary& op : profile.opSummaries) {
    const std::string step = stepKey(op.step);
    const auto add = [&](TableLoader& table, const auto&... values) {
      if (withSteps) return table.add(op.name, op.group, values..., step, sectionOf(op.kind));
      table.add(op.name, op.group, values...);
    };
    add(times, usFromNs(op.start), op.elapsedMs, op.transitMs, op.waitMs, op.synchronizationMs,
        op.idleMs);
    for (const OpTransfer& row : profile.transfersOf(op)) {
      add(bandwidths, nameOf(row.transport), row.sizeMb, row.timeMs, row.bandwidth,
          row.largePacketRatio, row.packetMb, row.packetCount, row.packetTimeMs);
    }
  }
  times.flush();
  bandwidths.flush();
}

void addLink(TableLoader& table, const Link& link, const auto&... more) {
  table.add(link.name, link.group, link.source, link.destination, link.transport, link.sizeMb,
            link.timeMs, ratio(link.sizeMb, link.timeMs), more...);
}

}  // namespace

void writeAnalysisDb(const RankProfile& profile, const std::string& path) {
  sqlite::Database database = sqlite::Database::createForLoading(path);
  writeStepTimes(database, profile);
  if (!profile.opSummaries.empty()) writeOps(database, profile, true);
  writeTable(database, "CommAnalyzerMatrix",
             std::string(kLinkColumns) + ", step TEXT, type TEXT, op_name TEXT", profile.links,
             [](TableLoader& table, const Link& link) {
               addLink(table, link, stepKey(link.step), sectionOf(opKind(link.name.view())),
                       link.opName.viewOr(""));
             });
  database.close();
}

void writeCommunicationAnalyzerDb(const Recording& recording, const std::string& path) {
  sqlite::Database database = sqlite::Database::createForLoading(path);
  writeOps(database, recording.profile, false);
  writeTable(database, "CommAnalyzerMatrix", kLinkColumns, recording.linksByOp,
             [](TableLoader& table, const Link& link) { addLink(table, link); });
  database.close();
}

}  // namespace rankscope::simulation
