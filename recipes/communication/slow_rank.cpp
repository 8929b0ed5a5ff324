// Votes for the ranks that the others of a collective waited for.
#include <algorithm>
#include <limits>
#include <map>

#include "rankscope/columns.hpp"
#include "rankscope/instances.hpp"
#include "rankscope/pooled.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "recipes/communication/blame.hpp"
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
  bool spansStages = false;

  void serialize(auto& archive) { archive(start, group, op, ranks, durations, spansStages); }
};

struct Votes {
  int all = 0;
  int withinStage = 0;

  void serialize(auto& archive) { archive(all, withinStage); }
};
using VotesByRank = std::map<int, Votes>;

/// A rank's groups and its stage.
using RankSummary = std::pair<std::vector<std::string>, int>;

/// Counts of collectives.
struct Turnout {
  std::size_t tested = 0;
  std::size_t incomplete = 0;
  std::size_t withVote = 0;
  std::size_t acrossStages = 0;  ///< of those with a vote

  Turnout& operator+=(const Turnout& more) {
    tested += more.tested;
    incomplete += more.incomplete;
    withVote += more.withVote;
    acrossStages += more.acrossStages;
    return *this;
  }
  void serialize(auto& archive) { archive(tested, incomplete, withVote, acrossStages); }
};

/// Absent if no rank was late.
std::optional<Vote> voteOf(const Instance& collective, const Stages& stages) {
  std::vector<Ns> durations;
  durations.reserve(collective.participants.size());
  for (const Participant& op : collective.participants) durations.push_back(op.duration());
  const std::vector<std::size_t> late = lateArrivals(durations);
  if (late.empty()) return std::nullopt;

  Vote vote{.group = std::string(collective.groupId),
            .op = std::string(collective.participants[0].name),
            .durations = summarizeDurations(durations)};
  const int stage = stages.at(collective.participants[0].rank);
  vote.spansStages = std::ranges::any_of(
      collective.participants, [&](const Participant& op) { return stages.at(op.rank) != stage; });
  for (const std::size_t index : late) {
    vote.ranks.push_back(collective.participants[index].rank);
    vote.start = std::min(vote.start, collective.participants[index].span.start);
  }
  return vote;
}

/// Votes grow with the ops, so no process holds them all: each quarter of a second is sorted by its
/// owner, and the keys sort as the times do.
std::string periodOf(const Vote& vote) {
  constexpr int kPeriodBits = 28;
  return fmt::format("{:011}", std::max<Ns>(vote.start, 0) >> kPeriodBits);
}

using VoteList = std::vector<Vote>;

Turnout castVotes(const Received<RankOps>& ops, const GroupSizes& sizes, const Stages& stages,
                  const Channel<VoteList>& channel, WorkerEmitter& out) {
  Turnout turnout;
  std::map<std::string, VoteList> byPeriod;
  forEachInstance(ops, [&](const Instance& collective) {
    if (!sizes.isWhole(collective)) {
      ++turnout.incomplete;
      return;
    }
    turnout.tested += collective.participants.size() >= kFewestTested ? 1 : 0;
    if (std::optional<Vote> vote = voteOf(collective, stages)) {
      ++turnout.withVote;
      turnout.acrossStages += vote->spansStages ? 1 : 0;
      byPeriod[periodOf(*vote)].push_back(std::move(*vote));
    }
  });
  for (const auto& [period, votes] : byPeriod) channel.send(period, votes, out);
  return turnout;
}

VotesByRank listVotes(const Received<VoteList>& period, WorkerEmitter& out) {
  VoteList votes;
  for (std::size_t i = 0; i < period.size(); ++i)
    std::ranges::move(period.value(i), std::back_inserter(votes));
  std::ranges::stable_sort(
      votes, {}, [](const Vote& vote) { return std::tie(vote.start, vote.group, vote.op); });
  Table ops(kOps);
  VotesByRank byRank;
  for (const Vote& vote : votes) {
    addRow(ops, joinRanks(vote.ranks, ","), vote.op, vote.group, vote.start, vote.durations);
    for (const int rank : vote.ranks) {
      ++byRank[rank].all;
      byRank[rank].withinStage += vote.spansStages ? 0 : 1;
    }
  }
  out.emit(std::move(ops));
  return byRank;
}

void describe(const Turnout& turnout, const VotesByRank& votesByRank, Cluster& cluster) {
  constexpr std::size_t kRanksShown = 3;
  if (turnout.incomplete > 0) {
    cluster.notify(
        {.cause = tr("slow_rank leaves out {} collectives that a member did not record",
                     "slow_rank 忽略了 {} 个未被所有成员记录的集合通信", turnout.incomplete),
         .remedy = tr("profile the same steps on all ranks", "请在所有 rank 上采集相同的迭代")});
  }
  if (turnout.tested == 0) {
    return cluster.say(tr("slow_rank: no collective has the {} ranks that the test needs",
                          "slow_rank：没有达到检验所需 {} 个 rank 的集合通信", kFewestTested));
  }
  cluster.say(tr("slow_rank: a rank arrived late at {} of {} collectives",
                 "slow_rank：{} 次集合通信（共 {} 次）中有 rank 迟到", turnout.withVote,
                 turnout.tested));
  std::vector<std::pair<int, int>> ranks;
  for (const auto& [rank, votes] : votesByRank) {
    if (votes.withinStage > 0) ranks.emplace_back(rank, votes.withinStage);
  }
  keepLargest(ranks, kRanksShown, [](const auto& rank) { return rank.second; });
  for (const auto& [rank, votes] : ranks) {
    cluster.say(tr("  rank {}: at {}", "  rank {}：{} 次", rank, votes));
  }
  if (turnout.acrossStages > 0) {
    cluster.say(tr(
        "  no rank is named for {} that span pipeline stages, which arrive at different times",
        "  其中 {} 次跨越流水线阶段，各阶段本就先后到达，不归咎于任何 rank", turnout.acrossStages));
  }
}

class SlowRank final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    sendCollectives(rank, Match::ByName, ops_, out);
    out.toRoot(RankSummary(groupsOf(rank), stageOf(rank)));
  }

  void reduce(Cluster& cluster) override {
    GroupSizes sizes;
    Stages stages;
    for (const Message& rank : cluster.summaries()) {
      const auto [groups, stage] = rank.as<RankSummary>();
      sizes.count(groups);
      stages[rank.rank] = stage;
    }
    Turnout turnout;
    for (const Turnout& more : castVotes_.run(cluster, sizes, stages)) turnout += more;

    cluster.emit(Table(kRanks));
    cluster.emit(Table(kOps));
    VotesByRank votesByRank;
    listVotes_.forEach(cluster, [&](const VotesByRank& period) {
      for (const auto& [rank, votes] : period) {
        votesByRank[rank].all += votes.all;
        votesByRank[rank].withinStage += votes.withinStage;
      }
    });
    Table ranks(kRanks);
    for (const auto& [rank, votes] : votesByRank) ranks.add(rank, votes.all);
    cluster.emit(std::move(ranks));

    describe(turnout, votesByRank, cluster);
    cluster.say(seeTheVerdict());
  }

 private:
  Channel<RankOps> ops_{*this};
  Channel<VoteList> votes_{*this};
  Combine<RankOps, Turnout(GroupSizes, Stages)> castVotes_{
      ops_, [this](const Received<RankOps>& ops, const GroupSizes& sizes, const Stages& stages,
                   WorkerEmitter& out) { return castVotes(ops, sizes, stages, votes_, out); }};
  Combine<VoteList, VotesByRank()> listVotes_{votes_, listVotes};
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
