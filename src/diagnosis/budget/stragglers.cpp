#include "diagnosis/budget/stragglers.hpp"

#include <algorithm>

#include "rankscope/analysis.hpp"
#include "rankscope/statistics.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::diagnosis {
namespace {

struct Totals {
  double caused = 0;
  double suffered = 0;
  std::int64_t lastArrivals = 0;
  int steps = 0;
};

}  // namespace

const Schema& stragglersSchema() {
  static const Schema schema = declareTable({
      .name = "Stragglers",
      .meaning = "A rank over the steps that were judged; the one that caused most waiting first",
      .columns = {{"rank", ColumnType::Integer, "", "The rank"},
                  {"host", ColumnType::Text, "", "Its host; NULL if the name is not known"},
                  {"device", ColumnType::Integer, "", "Its device on that host"},
                  {"waiting_caused", ColumnType::Real, "us",
                   "As in `RankWaiting`, in the mean step; NULL without step times"},
                  {"waiting_suffered", ColumnType::Real, "us", "Likewise"},
                  {"last_arrivals", ColumnType::Integer, "",
                   "The collectives and transfers, in all those steps, that it reached last"}},
      .textFile = "stragglers.csv",
  });
  return schema;
}

Table stragglersTable(const std::map<StepId, StepReport>& steps, const Cluster& cluster) {
  std::map<int, Totals> byRank;
  for (const RankInfo& info : cluster.ranks()) byRank[info.rank];
  for (const auto& entry : steps) {
    for (const RankMeasure& measure : entry.second.ranks) {
      Totals& own = byRank[measure.rank];
      own = {own.caused + measure.waitingCaused, own.suffered + measure.waitingSuffered,
             own.lastArrivals + measure.lastArrivals, own.steps + 1};
    }
  }
  std::vector<std::pair<int, Totals>> rows(byRank.begin(), byRank.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) {
    return row.second.steps > 0 ? row.second.caused / row.second.steps : -1;
  });

  const Topology& topology = topologyOf(cluster);
  Table table(stragglersSchema());
  for (const auto& [rank, own] : rows) {
    const std::string& host = topology.hosts[topology.placements.at(rank).host].name;
    const std::vector<DeviceId>& devices = cluster.rankInfo(rank)->devices;
    const auto mean = [count = own.steps](double nanoseconds) {
      return count > 0 ? Cell(roundTo(nanoseconds / count, 0) / 1e3) : Cell();
    };
    table.add(rank, host.empty() ? Cell() : Cell(host),
              devices.empty() || devices.front() < 0 ? Cell() : Cell(devices.front()),
              mean(own.caused), mean(own.suffered),
              own.steps > 0 ? Cell(own.lastArrivals) : Cell());
  }
  return table;
}

}  // namespace rankscope::diagnosis
