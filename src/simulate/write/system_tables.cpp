// The columns are those of msprof's msprof_db.cpp. Counts are of one period.
#include "simulate/write/system_tables.hpp"

#include <cmath>

namespace rankscope::simulation {
namespace {

constexpr double kPeriodsInSecond = 1e9 / kSamplePeriod;

/// A port receives as much as it sends, as it does in a ring.
void writePort(sqlite::Database& database, DeviceId device, std::span<const SystemSample> samples) {
  constexpr int kPacketBytes = 4096;
  constexpr int kPortMegabits = 200'000;
  // RoCE goes back to the lost packet, and sends all that were in flight again.
  constexpr int kPacketsInFlight = 64;
  TableLoader netdev(
      database, "NETDEV_STATS",
      "deviceId INTEGER, timestampNs INTEGER, macTxPfcPkt INTEGER, macRxPfcPkt INTEGER, "
      "macTxByte INTEGER, macTxBandwidth NUMERIC, macRxByte INTEGER, macRxBandwidth NUMERIC, "
      "macTxBadByte INTEGER, macRxBadByte INTEGER, roceTxPkt INTEGER, roceRxPkt INTEGER, "
      "roceTxErrPkt INTEGER, roceRxErrPkt INTEGER, roceTxCnpPkt INTEGER, roceRxCnpPkt INTEGER, "
      "roceNewPktRty INTEGER, nicTxByte INTEGER, nicTxBandwidth NUMERIC, nicRxByte INTEGER, "
      "nicRxBandwidth NUMERIC");
  TableLoader roce(
      database, "ROCE",
      "deviceId INTEGER, timestampNs INTEGER, bandwidth INTEGER, rxPacketRate NUMERIC, "
      "rxByteRate NUMERIC, rxPackets INTEGER, rxBytes INTEGER, rxErrors INTEGER, "
      "rxDropped INTEGER, txPacketRate NUMERIC, txByteRate NUMERIC, txPackets INTEGER, "
      "txBytes INTEGER, txErrors INTEGER, txDropped INTEGER, funcId INTEGER");
  for (const SystemSample& sample : samples) {
    const std::int64_t bytes = std::llround(sample.rdmaBytes);
    const std::int64_t packets = bytes / kPacketBytes;
    const std::int64_t pauses = std::llround(sample.pauseFrames);
    const std::int64_t lost = std::llround(sample.lostPackets);
    const double byteRate = bytes * kPeriodsInSecond;
    const double packetRate = packets * kPeriodsInSecond;
    netdev.add(device, sample.time, 0, pauses, bytes, byteRate, bytes, byteRate, 0, 0, packets,
               packets, 0, 0, 0, pauses / 2, lost * kPacketsInFlight, 0, 0, 0, 0);
    roce.add(device, sample.time, kPortMegabits * std::int64_t{125'000}, packetRate, byteRate,
             packets, bytes, 0, 0, packetRate, byteRate, packets, bytes, 0, lost, 0);
  }
  netdev.flush();
  roce.flush();
}

/// A kernel reads about two tensors for each that it writes.
void writeMemory(sqlite::Database& database, StringIds& strings, DeviceId device,
                 std::span<const SystemSample> samples) {
  constexpr int kStacks = 4;
  TableLoader table(
      database, "HBM",
      "deviceId INTEGER, timestampNs INTEGER, bandwidth NUMERIC, hbmId INTEGER, type INTEGER");
  for (const SystemSample& sample : samples) {
    const std::int64_t third = std::llround(sample.memoryBytes * kPeriodsInSecond / kStacks / 3);
    for (int stack = 0; stack < kStacks; ++stack) {
      table.add(device, sample.time, 2 * third, stack, strings.of("read"));
      table.add(device, sample.time, third, stack, strings.of("write"));
    }
  }
  table.flush();
}

void writeCpus(sqlite::Database& database, std::span<const SystemSample> samples) {
  TableLoader table(database, "CPU_USAGE", "timestampNs NUMERIC, cpuId NUMERIC, usage NUMERIC");
  for (const SystemSample& sample : samples) {
    int core = 0;
    for (const double percent : sample.cpuPercent) table.add(sample.time, core++, percent);
  }
  table.flush();
}

}  // namespace

void writeSystemTables(sqlite::Database& database, StringIds& strings, DeviceId device,
                       std::span<const SystemSample> samples) {
  writePort(database, device, samples);
  writeMemory(database, strings, device, samples);
  writeCpus(database, samples);
}

}  // namespace rankscope::simulation
