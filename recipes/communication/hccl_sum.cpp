// How long communication ops take: by type, by rank, and the longest of them.
#include <algorithm>
#include <map>
#include <unordered_set>

#include "rankscope/columns.hpp"
#include "rankscope/pooled.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "recipes/communication/group_digits.hpp"
#include "recipes/communication/top_count.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

const Column kType{"OpType", ColumnType::Text, "", "The op type, as `hcom_allReduce_`"};

const Schema kAllRanks =
    declareTable({"HcclAllRankStats", "The durations of an op type on all ranks",
                  joined({{kType}, statisticsColumns()}), "HcclSum/all_stats.csv"});

const Schema kPerRank = declareTable({"HcclPerRankStats", "The durations of an op type on a rank",
                                      joined({{kType}, statisticsColumns(), {rankColumn("Rank")}}),
                                      "HcclSum/rank_stats.csv"});

const Schema kTopOps =
    declareTable({"HcclTopOpStats", "One of the ops with the longest mean, over its group's ranks",
                  joined({{{"OpName", ColumnType::Text, "", "The op"}},
                          statisticsColumns(),
                          {rankColumn("MinRank", "The rank with the shortest duration"),
                           rankColumn("MaxRank", "The rank with the longest duration")}}),
                  "HcclSum/top_op_stats.csv"});

const Schema kGroups = declareTable(
    {"HcclGroupNameMap",
     "A communication group",
     {{"GroupName", ColumnType::Text, "", "Its id, or its hash where the dump has no id"},
      {"GroupId", ColumnType::Text, "", "The three digits that stand for it in op names"},
      {"Ranks", ColumnType::Text, "", "The ranks that have an op in it, joined by `;`"}},
     "HcclSum/group_name_map.csv"});

/// Hash and id.
using UsedGroups = std::vector<std::pair<std::string, std::string>>;

UsedGroups usedGroups(const RankProfile& rank) {
  UsedGroups groups;
  std::unordered_set<Symbol> seen;
  for (const CommOp& op : rank.commOps) {
    if (seen.insert(op.group).second) groups.emplace_back(op.group.view(), op.groupId.view());
  }
  return groups;
}

Table groupTable(std::span<const Message> ranks) {
  struct Users {
    std::string id;
    std::vector<int> ranks;
  };
  std::map<std::pair<std::string, std::string>, Users> byDigitsAndHash;
  for (const Message& message : ranks) {
    for (auto& [hash, id] : message.as<UsedGroups>()) {
      Users& users = byDigitsAndHash[{std::string(groupDigits(hash)), hash}];
      if (users.id.empty() || users.id == hash) users.id = std::move(id);
      users.ranks.push_back(message.rank);
    }
  }
  Table table(kGroups);
  for (const auto& [key, users] : byDigitsAndHash) {
    table.add(users.id, key.first, joinRanks(users.ranks, ";"));
  }
  return table;
}

/// Keyed by op name and group, the longest mean first.
std::vector<Pooled> longestOps(const PoolChannel& byOp, Cluster& cluster, std::size_t count) {
  const auto order = [](const Pooled& op) {
    return std::tuple(-op.statistics.mean, std::string_view(op.key[0]),
                      std::string_view(op.key[1]));
  };
  std::vector<Pooled> ops;
  const auto offer = [&](Pooled op) {
    ops.push_back(std::move(op));
    if (ops.size() / 2 > count) keepFirst(ops, count, order);
  };
  byOp.forEach(cluster, offer);
  keepFirst(ops, count, order);
  return ops;
}

void describe(std::vector<Pooled> types, const std::vector<Pooled>& ops, Cluster& cluster) {
  constexpr std::size_t kTypesShown = 3;
  std::size_t count = 0;
  double total = 0;
  for (const Pooled& type : types) {
    count += type.statistics.count;
    total += type.statistics.sum;
  }
  cluster.say(tr("hccl_sum: {} communication ops of {} types on {} ranks",
                 "hccl_sum：{} 个通信算子，{} 种类型，{} 个 rank", count, types.size(),
                 cluster.summaries().size()));
  keepLargest(types, kTypesShown, [](const Pooled& type) { return type.statistics.sum; });
  for (const Pooled& type : types) {
    cluster.say(tr("  {}: {:.1f}% of their time, median {:.3f} ms",
                   "  {}：占通信耗时的 {:.1f}%，中位数 {:.3f} ms", type.key[0],
                   100 * ratio(type.statistics.sum, total), msFromNs(type.statistics.median)));
  }
  if (ops.empty()) return;
  cluster.say(tr("  longest: {}, {:.3f} ms on average", "  耗时最长：{}，平均 {:.3f} ms",
                 ops[0].key[0], msFromNs(ops[0].statistics.mean)));
}

class HcclSum final : public Analysis {
 public:
  explicit HcclSum(const Settings& settings) : topNum_(settings.options.integer("top_num")) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    DurationGroups byType;
    SamplePool ops;
    for (const CommOp& op : rank.commOps) {
      const Ns duration = op.span.length();
      byType.add({op.type}, duration);
      ops.add({op.name.viewOr(kNotAvailable), op.group.view()}, {&duration, 1});
    }
    byOp_.send(ops, out);

    std::ranges::sort(byType.groups(), {}, [](const DurationGroup& g) { return g.key[0].view(); });
    Table table(kPerRank);
    SamplePool types;
    for (auto& [key, durations] : byType.groups()) {
      addRow(table, key[0].viewOr(kNotAvailable), summarizeDurations(durations), rank.info.rank);
      types.add({key[0].viewOr(kNotAvailable)}, durations);
    }
    byType_.send(types, out);
    out.emit(std::move(table));
    out.toRoot(usedGroups(rank));
  }

  void reduce(Cluster& cluster) override {
    std::vector<Pooled> types = byType_.collect(cluster);
    Table allRanks(kAllRanks);
    for (const Pooled& type : types) addRow(allRanks, type.key[0], type.statistics);
    cluster.emit(std::move(allRanks));

    const std::vector<Pooled> ops = longestOps(byOp_, cluster, topCount(topNum_, cluster));
    Table top(kTopOps);
    for (const Pooled& op : ops)
      addRow(top, op.key[0], op.statistics, op.minRanks[0], op.maxRanks[0]);
    cluster.emit(std::move(top));

    cluster.emit(groupTable(cluster.summaries()));
    describe(std::move(types), ops, cluster);
  }

 private:
  std::int64_t topNum_;
  PoolChannel byType_{*this, Holders::Lowest};
  PoolChannel byOp_{*this, Holders::Lowest};
};

const Registration<HcclSum> registration({
    .name = "hccl_sum",
    .category = "Communication",
    .summary = "Durations of communication ops by type and rank, and the longest ops",
    .needs = Part::CommOps,
    .options = {topCountOption("How many ops HcclTopOpStats lists")},
    .tables = {kAllRanks, kPerRank, kTopOps, kGroups},
});

}  // namespace
}  // namespace rankscope::recipes
