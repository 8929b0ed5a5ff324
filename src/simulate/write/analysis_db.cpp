// analysis.db: the summaries of the db layout.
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

void writeOps(sqlite::Database& database, const RankProfile& profile) {
  TableLoader times(
      database, "CommAnalyzerTime",
      "hccl_op_name TEXT, group_name TEXT, start_timestamp NUMERIC, elapse_time NUMERIC, "
      "transit_time NUMERIC, wait_time NUMERIC, synchronization_time NUMERIC, "
      "idle_time NUMERIC, step TEXT, type TEXT");
  TableLoader bandwidths(
      database, "CommAnalyzerBandwidth",
      "hccl_op_name TEXT, group_name TEXT, transport_type TEXT, transit_size NUMERIC, "
      "transit_time NUMERIC, bandwidth NUMERIC, large_packet_ratio NUMERIC, "
      "package_size NUMERIC, count NUMERIC, total_duration NUMERIC, step TEXT, type TEXT");
  for (const OpSummary& op : profile.opSummaries) {
    const std::string step = stepKey(op.step);
    times.add(op.name, op.group, usFromNs(op.start), op.elapsedMs, op.transitMs, op.waitMs,
              op.synchronizationMs, op.idleMs, step, sectionOf(op.kind));
    for (const OpTransfer& row : profile.transfersOf(op)) {
      bandwidths.add(op.name, op.group, nameOf(row.transport), row.sizeMb, row.timeMs,
                     row.bandwidth, row.largePacketRatio, row.packetMb, row.packetCount,
                     row.packetTimeMs, step, sectionOf(op.kind));
    }
  }
  times.flush();
  bandwidths.flush();
}

void writeLinks(sqlite::Database& database, const RankProfile& profile) {
  TableLoader table(
      database, "CommAnalyzerMatrix",
      "hccl_op_name TEXT, group_name TEXT, src_rank TEXT, dst_rank TEXT, transport_type TEXT, "
      "transit_size NUMERIC, transit_time NUMERIC, bandwidth NUMERIC, step TEXT, type TEXT, "
      "op_name TEXT");
  for (const Link& link : profile.links) {
    table.add(link.name, link.group, link.source, link.destination, link.transport, link.sizeMb,
              link.timeMs, ratio(link.sizeMb, link.timeMs), stepKey(link.step),
              sectionOf(opKind(link.name.view())), link.opName.viewOr(""));
  }
  table.flush();
}

}  // namespace

void writeAnalysisDb(const RankProfile& profile, const std::string& path) {
  sqlite::Database database = sqlite::Database::createForLoading(path);
  writeStepTimes(database, profile);
  if (!profile.opSummaries.empty()) {
    writeOps(database, profile);
    writeLinks(database, profile);
  }
  database.close();
}

}  // namespace rankscope::simulation
