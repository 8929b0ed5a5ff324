// The host time spent in each CANN API, on each rank and over all ranks.
#include <algorithm>
#include <cmath>

#include "rankscope/columns.hpp"
#include "rankscope/pooled.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

const Column kName{"name", ColumnType::Text, "", "The API"};
const Columns kTotals{nsColumn("totalTimeNs", "The summed duration; nested calls count in full",
                               TextUnit::Us, ColumnType::Integer),
                      {"totalCount", ColumnType::Integer, "", "The number of calls"},
                      nsColumn("averageNs", "Their mean duration")};
const Columns kQuartiles{nsColumn("Q1Ns", "The first quartile"), nsColumn("medNs", "The median"),
                         nsColumn("Q3Ns", "The third quartile")};
const Column kMin = nsColumn("minNs", "The shortest call");
const Column kMax = nsColumn("maxNs", "The longest call");
const Column kDeviation = nsColumn("stdev", "The population deviation");

const Schema kPerRank = declareTable(
    {"CannApiSumRank", "The calls of one API on one rank",
     joined({{kName, {"durationRatio", ColumnType::Real, "%", "Share of the rank's API time"}},
             kTotals,
             {kMin},
             kQuartiles,
             {kMax, kDeviation, rankColumn("rank")}}),
     "CannApiSum/rank_stats.csv"});

const Schema kAllRanks = declareTable(
    {"CannApiSum", "The calls of one API on all ranks",
     joined({{kName, {"timeRatio", ColumnType::Real, "%", "Share of all ranks' API time"}},
             kTotals,
             kQuartiles,
             {kMin,
              kMax,
              kDeviation,
              {"minRank", ColumnType::Text, "", "The ranks that hold the shortest call: `0, 1`"},
              {"maxRank", ColumnType::Text, "", "The ranks that hold the longest call"}}}),
     "CannApiSum/all_stats.csv"});

/// Puts the most costly first, and returns the time of all.
double rankByTime(std::vector<Pooled>& apis) {
  std::ranges::stable_sort(apis, std::greater(),
                           [](const Pooled& api) { return api.statistics.sum; });
  double total = 0;
  for (const Pooled& api : apis) total += api.statistics.sum;
  return total;
}

double tenths(double value) {
  return std::round(value * 10) / 10;
}

class CannApiSum final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    DurationGroups byName;
    for (const CannCall& call : rank.cannCalls) byName.add({call.name}, call.span.length());
    SamplePool pool;
    std::vector<Pooled> apis;
    for (DurationGroup& group : byName.groups()) {
      const std::string_view name = group.key[0].viewOr(kNotAvailable);
      apis.push_back({{std::string(name)}, summarizeDurations(group.durations)});
      pool.add({name}, group.durations);
    }
    durations_.send(pool, out);

    const double total = rankByTime(apis);
    Table table(kPerRank);
    for (const Pooled& api : apis) {
      const Statistics& s = api.statistics;
      table.add(api.key[0], roundTo(percent(s.sum, total), 2), std::llround(s.sum), s.count,
                tenths(s.mean), s.min, tenths(s.q1), tenths(s.median), tenths(s.q3), s.max,
                tenths(s.populationDeviation()), rank.info.rank);
    }
    out.emit(std::move(table));
  }

  void reduce(Cluster& cluster) override {
    std::vector<Pooled> apis = durations_.collect(cluster);
    const double total = rankByTime(apis);
    Table table(kAllRanks);
    for (const Pooled& api : apis) {
      const Statistics& s = api.statistics;
      table.add(api.key[0], tenths(percent(s.sum, total)), std::llround(s.sum), s.count,
                tenths(s.mean), tenths(s.q1), tenths(s.median), tenths(s.q3), s.min, s.max,
                tenths(s.populationDeviation()), joinRanks(api.minRanks, ", "),
                joinRanks(api.maxRanks, ", "));
    }
    cluster.emit(std::move(table));

    cluster.say(tr("cann_api_sum: {} APIs take {:.1f} ms on all ranks together",
                   "cann_api_sum：所有 rank 共 {} 种 API，合计 {:.1f} ms", apis.size(),
                   msFromNs(total)));
    for (const Pooled& api : leading(apis)) {
      cluster.say(tr("  {:4.1f}%  {}, {} calls, the longest {:.3f} ms on rank {}",
                     "  {:4.1f}%  {}，{} 次，最长 {:.3f} ms（rank {}）",
                     percent(api.statistics.sum, total), api.key[0], api.statistics.count,
                     msFromNs(api.statistics.max), rankRanges(api.maxRanks)));
    }
  }

 private:
  PoolChannel durations_{*this};
};

const Registration<CannApiSum> registration({
    .name = "cann_api_sum",
    .category = "Host",
    .summary = "Statistics of the host time spent in each CANN API",
    .needs = Part::CannCalls,
    .tables = {kAllRanks, kPerRank},
});

}  // namespace
}  // namespace rankscope::recipes
