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
#include "recipes/communication/outliers.hpp"

namespace rankscope::recipes {
namespace {

constexpr int kVoteRound = 1;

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

using VotesByRank = std::map<int, int>;

/// Counts of collectives.
struct Turnout {
  std::size_t tested = 0;
  std::size_t incomplete = 0;
  std::size_t withVote = 0;

  Turnout& operator+=(const Turnout& more) {
    tested += more.tested;
    incomplete += more.incomplete;
    withVote += more.withVote;
    return *this;
  }
  void serialize(auto& archive) { archive(tested, incomplete, withVote); }
};

/// Absent if no rank was late.
std::optional<Vote> voteOf(const Instance& collective) {
  std::vector<Ns> durations;
  durations.reserve(collective.participants.size());
  for (const Participant& op : collective.participants) durations.push_back(op.duration());
  const std::vector<std::size_t> late = lateArrivals(durations);
  if (late.empty()) return std::nullopt;

  Vote vote{.group = std::string(collective.groupId),
            .op = std::string(collective.participants[0].name),
            .durations = summarizeDurations(durations)};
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

void castVotes(const Gathered& gathered, WorkerEmitter& out) {
  const auto sizes = unpack<GroupSizes>(gathered.request);
  Turnout turnout;
  std::map<std::string, std::vector<Vote>> byPeriod;
  forEachInstance(gathered, [&](const Instance& collective) {
    if (!sizes.isWhole(collective)) {
      ++turnout.incomplete;
      return;
    }
    turnout.tested += collective.participants.size() >= kFewestTested ? 1 : 0;
    if (std::optional<Vote> vote = voteOf(collective)) {
      ++turnout.withVote;
      byPeriod[periodOf(*vote)].push_back(std::move(*vote));
    }
  });
  for (const auto& [period, votes] : byPeriod) out.toOwner(period, votes, kVoteRound);
  out.toRoot(turnout);
}

void listVotes(const Gathered& period, WorkerEmitter& out) {
  std::vector<Vote> votes;
  for (const Message& message : period.messages) {
    std::ranges::move(message.as<std::vector<Vote>>(), std::back_inserter(votes));
  }
  std::ranges::stable_sort(
      votes, {}, [](const Vote& vote) { return std::tie(vote.start, vote.group, vote.op); });
  Table ops(kOps);
  VotesByRank byRank;
  for (const Vote& vote : votes) {
    addRow(ops, joinRanks(vote.ranks, ","), vote.op, vote.group, vote.start, vote.durations);
    for (const int rank : vote.ranks) ++byRank[rank];
  }
  out.emit(std::move(ops));
  out.toRoot(byRank);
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
    if (gathered.round == kVoteRound) return listVotes(gathered, out);
    castVotes(gathered, out);
  }

  void reduce(Cluster& cluster) override {
    GroupSizes sizes;
    for (const Message& rank : cluster.summaries())
      sizes.count(rank.as<std::vector<std::string>>());
    Turnout turnout;
    for (const Message& reply : cluster.combine(pack(sizes))) turnout += reply.as<Turnout>();

    cluster.emit(Table(kRanks));
    cluster.emit(Table(kOps));
    VotesByRank votesByRank;
    cluster.combine(cluster.keys(kVoteRound), {}, kVoteRound, [&](const Message& reply) {
      for (const auto& [rank, votes] : reply.as<VotesByRank>()) votesByRank[rank] += votes;
    });
    Table ranks(kRanks);
    for (const auto& [rank, votes] : votesByRank) ranks.add(rank, votes);
    cluster.emit(std::move(ranks));

    describe(turnout, votesByRank, cluster);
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
