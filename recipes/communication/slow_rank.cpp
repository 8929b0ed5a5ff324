// Votes for the ranks that the others of a collective waited for.
#include <algorithm>
#include <limits>
#include <map>

#include "rankscope/columns.hpp"
#include "rankscope/pooled.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "recipes/communication/instances.hpp"
#include "recipes/communication/outliers.hpp"

namespace rankscope::recipes {
namespace {

const Schema kRanks = declareTable(
    {"SlowRank",
     "A rank that arrived late at some collectives",
     {rankColumn("rankId"), {"slowAffectCount", ColumnType::Integer, "", "At how many"}},
     "SlowRankAnalysis/rank_stats.csv"});

const Schema kOps = declareTable(
    {"SlowOpStats", "A collective at which a rank arrived late, and its durations on all ranks",
     joined({{{"SlowRank", ColumnType::Text, "", "The late ranks, joined by `,`"},
              {"OpName", ColumnType::Text, "", "The op"},
              {"GroupName", ColumnType::Text, "", "Its group's id"},
              {"Timestamp", ColumnType::Integer, "ns", "Its earliest start on a late rank"}},
             statisticsColumns()}),
     "SlowRankAnalysis/slow_op_stats.csv"});

struct Vote {
  Ns start = std::numeric_limits<Ns>::max();
  std::string group{};
  std::string op{};
  std::vector<int> ranks{};
  Statistics durations{};

  void serialize(auto& archive) { archive(start, group, op, ranks, durations); }
};

struct Ballot {
  std::vector<Vote> votes;
  std::size_t tested = 0;
  std::size_t incomplete = 0;

  void test(const Instance& collective) {
    std::vector<Ns> durations;
    durations.reserve(collective.participants.size());
    for (const Participant& op : collective.participants) durations.push_back(op.duration());
    tested += durations.size() >= kFewestTested ? 1 : 0;
    const std::vector<std::size_t> late = lateArrivals(durations);
    if (late.empty()) return;

    Vote& vote = votes.emplace_back();
    vote.group = collective.groupId;
    vote.op = collective.participants[0].name;
    vote.durations = summarizeDurations(durations);
    for (const std::size_t index : late) {
      vote.ranks.push_back(collective.participants[index].rank);
      vote.start = std::min(vote.start, collective.participants[index].span.start);
    }
  }

  void add(Ballot more) {
    std::ranges::move(more.votes, std::back_inserter(votes));
    tested += more.tested;
    incomplete += more.incomplete;
  }

  void serialize(auto& archive) { archive(votes, tested, incomplete); }
};

void describe(const Ballot& ballot, const std::map<int, int>& votesByRank, Cluster& cluster) {
  constexpr std::size_t kRanksShown = 3;
  if (ballot.incomplete > 0) {
    cluster.notify(
        {.cause = tr("slow_rank leaves out {} collectives that a member did not record",
                     "slow_rank 忽略了 {} 个未被所有成员记录的集合通信", ballot.incomplete),
         .remedy = tr("profile the same steps on all ranks", "请在所有 rank 上采集相同的迭代")});
  }
  if (ballot.tested == 0) {
    return cluster.say(tr("slow_rank: no collective has the {} ranks that the test needs",
                          "slow_rank：没有达到检验所需 {} 个 rank 的集合通信", kFewestTested));
  }
  cluster.say(tr("slow_rank: a rank arrived late at {} of {} collectives",
                 "slow_rank：{} 次集合通信（共 {} 次）中有 rank 迟到", ballot.votes.size(),
                 ballot.tested));
  std::vector<std::pair<int, int>> ranks(votesByRank.begin(), votesByRank.end());
  keepLargest(ranks, kRanksShown, [](const auto& rank) { return rank.second; });
  for (const auto& [rank, votes] : ranks) {
    cluster.say(tr("  rank {}: at {}", "  rank {}：{} 次", rank, votes));
  }
}

class SlowRank final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    sendCollectives(rank, Match::ByName, out);
    out.toRoot(groupsOf(rank));
  }

  void combine(const Gathered& gathered, WorkerEmitter& out) const override {
    const auto sizes = unpack<GroupSizes>(gathered.request);
    Ballot ballot;
    forEachInstance(gathered, [&](const Instance& collective) {
      if (sizes.isWhole(collective)) {
        ballot.test(collective);
      } else {
        ++ballot.incomplete;
      }
    });
    out.toRoot(ballot);
  }

  void reduce(Cluster& cluster) override {
    GroupSizes sizes;
    for (const Message& rank : cluster.summaries())
      sizes.count(rank.as<std::vector<std::string>>());
    Ballot ballot;
    for (const Message& reply : cluster.combine(pack(sizes))) ballot.add(reply.as<Ballot>());
    std::ranges::stable_sort(ballot.votes, {}, [](const Vote& vote) {
      return std::tie(vote.start, vote.group, vote.op);
    });

    Table ops(kOps);
    std::map<int, int> votesByRank;
    for (const Vote& vote : ballot.votes) {
      addRow(ops, joinRanks(vote.ranks, ","), vote.op, vote.group, vote.start, vote.durations);
      for (const int rank : vote.ranks) ++votesByRank[rank];
    }
    Table ranks(kRanks);
    for (const auto& [rank, votes] : votesByRank) ranks.add(rank, votes);
    cluster.emit(std::move(ranks));
    cluster.emit(std::move(ops));
    describe(ballot, votesByRank, cluster);
  }
};

const Registration<SlowRank> registration({
    .name = "slow_rank",
    .category = "Communication",
    .summary = "Counts how often each rank was the one that a collective waited for",
    .needs = Part::CommOps,
    .tables = {kRanks, kOps},
});

}  // namespace
}  // namespace rankscope::recipes
