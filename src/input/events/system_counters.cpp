#include "input/events/system_counters.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "input/events/event_database.hpp"

namespace rankscope::input::events {
namespace {

/// Every scan here begins with these.
enum Column { Time, Device, Instance, FirstValue };

class Samples {
 public:
  explicit Samples(const Request& request) : request_(request) {}

  /// Adds the sum of the `count` columns from `first`, if the row has one of them.
  void add(SystemCounter counter, ScannedRow row, std::size_t first, std::size_t count = 1) {
    std::optional<double> sum;
    for (std::size_t column = first; column < first + count; ++column) {
      if (const auto value = row.real(column); value >= 0.0) sum = sum.value_or(0) + *value;
    }
    const Ns time = row.integer(Time).value_or(kNoTime);
    const DeviceId device = recordedSmallId(row.integer(Device));
    if (!sum || !isSound({time, time}) || !request_.wantsDevice(device)) return;
    series_[{counter, device, std::max(recordedSmallId(row.integer(Instance)), 0)}].push_back(
        {time, *sum});
  }

  std::vector<CounterSeries> take() {
    std::vector<CounterSeries> all;
    for (auto& [key, samples] : std::exchange(series_, {})) {
      std::ranges::stable_sort(samples, {}, &CounterSample::time);
      const auto coincide = [](CounterSample a, CounterSample b) { return a.time == b.time; };
      samples.erase(std::unique(samples.begin(), samples.end(), coincide), samples.end());
      all.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), std::move(samples)});
    }
    return all;
  }

 private:
  const Request& request_;
  std::map<std::tuple<SystemCounter, DeviceId, std::int32_t>, std::vector<CounterSample>> series_;
};

/// msprof has made these the counts since the previous sample. The table has no ports.
void readPortStatistics(const sqlite::Database& database, Samples& samples) {
  scanTable(database, "NETDEV_STATS",
            {"timestampNs", "deviceId", "funcId", "macTxPfcPkt", "macRxPfcPkt", "roceRxCnpPkt",
             "roceNewPktRty", "roceTxErrPkt", "roceRxErrPkt"},
            [&](ScannedRow row) {
              samples.add(SystemCounter::PfcPausesSent, row, FirstValue);
              samples.add(SystemCounter::PfcPausesReceived, row, FirstValue + 1);
              samples.add(SystemCounter::CongestionNotices, row, FirstValue + 2);
              samples.add(SystemCounter::RoceRetries, row, FirstValue + 3);
              samples.add(SystemCounter::RoceErrors, row, FirstValue + 4, 2);
            });
}

/// These are running totals. Its errors are those of NETDEV_STATS, where that was recorded.
std::vector<CounterSeries> readRoce(const Request& request, const sqlite::Database& database) {
  const bool hasErrorsAlone = !hasRows(database, "NETDEV_STATS");
  Samples totals(request);
  scanTable(database, "ROCE",
            {"timestampNs", "deviceId", "funcId", "rxDropped", "txDropped", "rxErrors", "txErrors"},
            [&](ScannedRow row) {
              totals.add(SystemCounter::RoceDrops, row, FirstValue, 2);
              if (hasErrorsAlone) totals.add(SystemCounter::RoceErrors, row, FirstValue + 2, 2);
            });
  std::vector<CounterSeries> all = totals.take();
  for (CounterSeries& series : all) {
    double before = series.samples.front().value;
    for (CounterSample& sample : series.samples) {
      const double total = sample.value;
      sample.value = std::max(total - std::exchange(before, total), 0.0);
    }
  }
  return all;
}

void readHbm(const sqlite::Database& database, StringPool& strings, Samples& samples) {
  if (!hasRows(database, "HBM")) return;
  const Names names(database, "STRING_IDS", strings);
  scanTable(database, "HBM", {"timestampNs", "deviceId", "hbmId", "bandwidth", "type"},
            [&](ScannedRow row) {
              const bool writes = names.text(row[FirstValue + 1].integer()) == "write";
              samples.add(writes ? SystemCounter::HbmWrite : SystemCounter::HbmRead, row,
                          FirstValue);
            });
}

}  // namespace

void readSystemCounters(const Request& request, RankProfile& profile) {
  const std::string& path = request.dump.files.profilerDb;
  if (path.empty()) return;
  request.tryReading(path, [&] {
    const sqlite::Database& database = request.databases.at(path);
    Samples samples(request);
    readPortStatistics(database, samples);
    readHbm(database, profile.strings, samples);
    scanTable(database, "CPU_USAGE", {"timestampNs", "deviceId", "cpuId", "usage"},
              [&](ScannedRow row) { samples.add(SystemCounter::CpuLoad, row, FirstValue); });

    std::vector<CounterSeries> all = samples.take();
    std::ranges::move(readRoce(request, database), std::back_inserter(all));
    std::ranges::stable_sort(all, {}, &CounterSeries::counter);
    profile.systemCounters = std::move(all);
  });
}

}  // namespace rankscope::input::events
