#include "input/events/memory.hpp"

#include <algorithm>
#include <cmath>

#include "input/csv_reader.hpp"
#include "input/events/event_database.hpp"
#include "input/names.hpp"

namespace rankscope::input::events {
namespace {

struct Records {
  std::vector<Allocation> allocations;
  std::vector<MemorySample> samples;
};

std::optional<Ns> recordedTime(std::optional<Ns> time) {
  return time > 0 && isSound({*time, *time}) ? time : std::nullopt;
}

MemoryTotals totalsAt(ScannedRow row, std::size_t first) {
  return {recordedAmount(row.integer(first)), recordedAmount(row.integer(first + 1)),
          recordedAmount(row.integer(first + 2))};
}

/// Older databases spell their columns with underscores.
Records readTables(const sqlite::Database& database, StringPool& pool) {
  Records records;
  if (!hasRows(database, "OP_MEMORY") && !hasRows(database, "MEMORY_RECORD")) return records;
  Names strings(database, "STRING_IDS", pool);
  scanTable(
      database, "OP_MEMORY",
      {"name", "deviceId|device_id", "size", "allocationTime|allocation_time",
       "releaseTime|release_time", "activeReleaseTime|active_release_time",
       "allocationTotalAllocated|allocation_total_allocated",
       "allocationTotalReserved|allocation_total_reserved",
       "allocationTotalActive|allocation_total_active",
       "releaseTotalAllocated|release_total_allocated",
       "releaseTotalReserved|release_total_reserved", "releaseTotalActive|release_total_active"},
      [&](ScannedRow row) {
        records.allocations.push_back({strings(row[0]), recordedSmallId(row.integer(1)),
                                       recordedAmount(row.integer(2)), recordedTime(row.integer(3)),
                                       recordedTime(row.integer(4)), recordedTime(row.integer(5)),
                                       totalsAt(row, 6), totalsAt(row, 9)});
      });
  scanTable(
      database, "MEMORY_RECORD",
      {"timestamp|time_stamp", "deviceId|device_id", "component", "totalAllocated|total_allocated",
       "totalReserved|total_reserved", "totalActive|total_active"},
      [&](ScannedRow row) {
        if (const auto time = recordedTime(row.integer(0))) {
          records.samples.push_back(
              {*time, recordedSmallId(row.integer(1)), strings(row[2]), totalsAt(row, 3)});
        }
      });
  return records;
}

constexpr double kKilobyte = 1 << 10;
constexpr double kMegabyte = 1 << 20;

/// A block that was only released in the capture has a negative size in some versions.
std::int64_t bytesIn(const CsvReader& csv, CsvReader::Column column, double unit) {
  const std::optional<double> size = csv.real(column);
  return size && std::abs(*size) * unit < 0x1p62 ? std::llround(std::abs(*size) * unit) : kUnknown;
}

/// The three columns `<prefix>Total ...(MB)`.
class TotalsColumns {
 public:
  TotalsColumns(const CsvReader& csv, const std::string& prefix)
      : csv_(csv),
        allocated_(csv.column({prefix + "Total Allocated(MB)"})),
        reserved_(csv.column({prefix + "Total Reserved(MB)"})),
        active_(csv.column({prefix + "Total Active(MB)"})) {}

  MemoryTotals read() const {
    return {bytesIn(csv_, allocated_, kMegabyte), bytesIn(csv_, reserved_, kMegabyte),
            bytesIn(csv_, active_, kMegabyte)};
  }

 private:
  const CsvReader& csv_;
  CsvReader::Column allocated_;
  CsvReader::Column reserved_;
  CsvReader::Column active_;
};

DeviceId deviceIn(const CsvReader& csv, CsvReader::Column column) {
  return numberBetween(csv.text(column), "NPU:").value_or(kNoDevice);
}

std::vector<Allocation> readOperatorMemory(const std::string& path, StringPool& strings) {
  CsvReader csv(path, {"Size(KB)"});
  const auto name = csv.requiredColumn({"Name"});
  const auto device = csv.column({"Device Type"});
  const auto size = csv.requiredColumn({"Size(KB)"});
  const auto allocated = csv.requiredColumn({"Allocation Time(us)"});
  const auto released = csv.column({"Release Time(us)"});
  const auto reusable = csv.column({"Active Release Time(us)"});
  const TotalsColumns atAllocation(csv, "Allocation ");
  const TotalsColumns atRelease(csv, "Release ");
  const auto time = [&](auto column) { return recordedTime(csv.nsFromMicroseconds(column)); };
  std::vector<Allocation> allocations;
  while (csv.next()) {
    allocations.push_back({internRecorded(strings, csv.text(name)), deviceIn(csv, device),
                           bytesIn(csv, size, kKilobyte), time(allocated), time(released),
                           time(reusable), atAllocation.read(), atRelease.read()});
  }
  return allocations;
}

std::vector<MemorySample> readMemoryRecord(const std::string& path, StringPool& strings) {
  CsvReader csv(path, {"Timestamp(us)"});
  const auto stamp = csv.requiredColumn({"Timestamp(us)"});
  const auto device = csv.column({"Device Type"});
  const auto component = csv.requiredColumn({"Component"});
  const TotalsColumns totals(csv, "");
  std::vector<MemorySample> samples;
  while (csv.next()) {
    if (const auto time = recordedTime(csv.nsFromMicroseconds(stamp))) {
      samples.push_back({*time, deviceIn(csv, device), internRecorded(strings, csv.text(component)),
                         totals.read()});
    }
  }
  return samples;
}

}  // namespace

void readMemory(const Request& request, RankProfile& profile) {
  const DumpFiles& files = request.dump.files;
  const auto read = [&](const std::string& path, const auto& reader) {
    if (!path.empty()) request.tryReading(path, [&] { reader(path); });
  };
  Records records;
  read(files.profilerDb, [&](const std::string& path) {
    records = readTables(request.databases.at(path), profile.strings);
  });
  if (records.allocations.empty()) {
    read(files.operatorMemory, [&](const std::string& path) {
      records.allocations = readOperatorMemory(path, profile.strings);
    });
  }
  if (records.samples.empty()) {
    read(files.memoryRecord, [&](const std::string& path) {
      records.samples = readMemoryRecord(path, profile.strings);
    });
  }
  std::ranges::stable_sort(records.allocations, {}, &Allocation::allocatedAt);
  std::ranges::stable_sort(records.samples, {}, &MemorySample::time);
  profile.allocations = std::move(records.allocations);
  profile.memorySamples = std::move(records.samples);
}

}  // namespace rankscope::input::events
