// For a rank's longest communication ops: which rank they waited for, and what held that one up.
//
// Only the communication ops of all ranks are read. The tasks of the chosen rank's pipeline, and
// the kernels and host calls of the few ranks that turn out to matter, are read afterwards.
#include <algorithm>
#include <cereal/types/set.hpp>
#include <map>
#include <set>

#include "rankscope/columns.hpp"
#include "rankscope/instances.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "recipes/communication/blame.hpp"
#include "recipes/communication/late_visits.hpp"

namespace rankscope::recipes {
namespace {

const Text kNoCounterpart{"[Failed] No data found for the communication operator",
                          "[无法分析] 没有该通信算子的对端数据"};

const Schema kBottlenecks = declareTable({
    .name = "CommunicationBottleneck",
    .meaning = "One of the longest communication ops of the chosen rank",
    .columns = {{"startTime(us)", ColumnType::Text, "us", "Start, as an exact decimal",
                 "Start Time(us)"},
                {"endTime(us)", ColumnType::Text, "us", "End, as an exact decimal", "End Time(us)"},
                {"duration(us)", ColumnType::Real, "us", "Duration", "Duration(us)"},
                {"communicationOp", ColumnType::Text, "", "The op", "Communication Op"},
                headed(
                    "Slow Rank ID",
                    rankColumn("slowRankId", "The rank that arrived last; empty if none was late")),
                headed("Fast Rank ID",
                       rankColumn("fastRankId", "The rank that waited longest; empty likewise")),
                {"reason", ColumnType::Text, "", "What held up the slow rank", "Reason"}},
    .textFile = "CommunicatonBottleneckAnalysis/communication_bottleneck.csv",
    .plotted = "duration(us)",
});

struct Case {
  std::string op{};
  Interval span{};  ///< on the chosen rank
  std::optional<Lateness> lateness{};
  Text reason{};  ///< why no more is known, until it is explained

  void serialize(auto& archive) { archive(op, span, lateness, reason); }
};

constexpr auto kLongestFirst = [](const Case& c) {
  return std::tuple(-c.span.length(), c.span.start, std::string_view(c.op));
};

using Groups = std::set<std::string>;

/// The groups in which a rank sends or receives, and its stage.
using RankSummary = std::pair<Groups, int>;

Groups transferGroups(const RankProfile& rank) {
  Groups groups;
  for (const CommOp& op : rank.commOps) {
    if (isPointToPoint(op.kind)) groups.emplace(op.group.view());
  }
  return groups;
}

/// The ranks that send or receive in a group in which `target` does.
std::vector<int> pipelineOf(int target, std::span<const Message> groupsByRank) {
  const auto own = std::ranges::find(groupsByRank, target, &Message::rank);
  const Groups groups = own == groupsByRank.end() ? Groups() : own->as<RankSummary>().first;
  std::vector<int> ranks;
  for (const Message& other : groupsByRank) {
    const auto isShared = [&](const std::string& group) { return groups.contains(group); };
    if (std::ranges::any_of(other.as<RankSummary>().first, isShared)) ranks.push_back(other.rank);
  }
  return ranks;
}

void describe(const std::vector<Case>& cases, int target, Cluster& cluster) {
  constexpr std::size_t kRanksShown = 3;
  struct Blame {
    int rank = 0;
    int ops = 0;
    Ns waited = 0;
    Text reason{};  ///< of the longest
  };
  Stages stages;
  for (const Message& rank : cluster.summaries()) stages[rank.rank] = rank.as<RankSummary>().second;
  std::map<int, Blame> byRank;
  Blame pipeline;
  for (const Case& c : cases) {
    if (!c.lateness) continue;
    const int rank = c.lateness->slowRank;
    const bool spansStages = c.lateness->isTransfer || stages[rank] != stages[c.lateness->fastRank];
    Blame& blame =
        spansStages
            ? pipeline
            : byRank.try_emplace(rank, Blame{.rank = rank, .reason = c.reason}).first->second;
    ++blame.ops;
    blame.waited += c.lateness->fast.length() - c.lateness->slow.length();
  }
  cluster.say(
      tr("communication_bottleneck: a rank was late for {} of the {} longest ops of rank {}",
         "communication_bottleneck：{} 个算子有 rank 迟到（耗时最长的 {} 个算子，rank {}）",
         std::ranges::count_if(cases, [](const Case& c) { return c.lateness.has_value(); }),
         cases.size(), target));
  std::vector<Blame> blamed;
  blamed.reserve(byRank.size());
  for (const auto& entry : byRank) blamed.push_back(entry.second);
  keepLargest(blamed, kRanksShown, &Blame::waited);
  for (const auto& [rank, ops, waited, reason] : blamed) {
    cluster.say(tr("  rank {}: for {}, by {:.3f} ms in all. {}",
                   "  rank {}：{} 次，共 {:.3f} ms。{}", rank, ops, msFromNs(waited), reason));
  }
  if (pipeline.ops > 0) {
    cluster.say(
        tr("  another pipeline stage: for {}, by {:.3f} ms in all. Such waits hold the "
           "pipeline's bubble, so no rank is named.",
           "  其他流水线阶段：{} 次，共 {:.3f} ms。这类等待包含流水线空泡，不归咎于任何 rank。",
           pipeline.ops, msFromNs(pipeline.waited)));
  }
  cluster.say(seeTheVerdict());
}

class CommunicationBottleneck final : public Analysis {
 public:
  explicit CommunicationBottleneck(const Settings& settings)
      : topNum_(settings.options.positive("top_num")), thresholds_(settings.options) {
    if (settings.options.has("rank_id")) chosenRank_ = settings.options.integer("rank_id");
  }

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    sendCollectives(rank, Match::ByName, ops_, out);
    out.toRoot(RankSummary(transferGroups(rank), stageOf(rank)));
  }

  void reduce(Cluster& cluster) override {
    const int target = targetRank(cluster);
    sendTransfers_.run(cluster, pipelineOf(target, cluster.summaries()), Part::CommTasks);
    std::vector<Case> cases;
    for (std::vector<Case>& more : longestCases_.run(cluster, target))
      std::ranges::move(more, std::back_inserter(cases));
    keepFirst(cases, topNum_, kLongestFirst);
    explain(cases, cluster);

    Table table(kBottlenecks);
    for (const auto& [op, span, lateness, reason] : cases) {
      table.add(exactMicroseconds(span.start), exactMicroseconds(span.end), usFromNs(span.length()),
                op, lateness ? Cell(lateness->slowRank) : Cell(),
                lateness ? Cell(lateness->fastRank) : Cell(), reason.en);
    }
    cluster.emit(std::move(table));
    describe(cases, target, cluster);
  }

 private:
  int targetRank(const Cluster& cluster) const {
    std::vector<int> ranks;
    for (const RankInfo& rank : cluster.ranks()) {
      if (rank.present.has(Part::CommOps)) ranks.push_back(rank.rank);
    }
    const std::int64_t target = chosenRank_.value_or(ranks.front());
    if (std::ranges::binary_search(ranks, target)) return static_cast<int>(target);
    throw CannotRun(
        tr("there are no communication ops of rank {}", "没有 rank {} 的通信算子", target),
        tr("give --rank_id one of {}", "请从 {} 中选择 --rank_id", rankRanges(ranks)));
  }

  std::vector<Case> longestCases(const Received<RankOps>& ops, int target,
                                 WorkerEmitter& /*out*/) const {
    std::vector<Case> cases;
    forEachInstance(ops, [&](const Instance& instance) {
      const auto op = std::ranges::find(instance.own(), target, &Participant::rank);
      if (op != instance.own().end()) cases.push_back(caseOf(instance, *op));
    });
    keepFirst(cases, topNum_, kLongestFirst);
    return cases;
  }

  Case caseOf(const Instance& instance, const Participant& op) const {
    Case result{std::string(op.name), op.span, std::nullopt, kNoCounterpart};
    if (instance.participants.size() < 2) return result;
    const Participant& slow = instance.shortest();
    const Participant& fast = instance.longest();
    const auto waited = static_cast<double>(fast.duration() - slow.duration());
    if (waited == 0 || waited / static_cast<double>(fast.duration()) < thresholds_.durationShare) {
      result.reason =
          tr("[Completed] No slow NPU detected: execution time difference is less than {:g}%",
             "[已完成] 未发现慢卡：耗时差异小于 {:g}%", 100 * thresholds_.durationShare);
    } else {
      result.lateness = {slow.rank, fast.rank, slow.span, fast.span, instance.isTransfer};
      result.reason = uncomparedReason(Side::Unknown);
    }
    return result;
  }

  void explain(std::vector<Case>& cases, Cluster& cluster) const {
    Suspects suspects;
    for (std::size_t row = 0; row < cases.size(); ++row) {
      if (const auto& lateness = cases[row].lateness) suspects[row] = *lateness;
    }
    for (auto& [row, reason] : lateVisits_.findReasons(std::move(suspects), cluster))
      cases[row].reason = std::move(reason);
  }

  std::size_t topNum_;
  Thresholds thresholds_;
  std::optional<std::int64_t> chosenRank_;
  Channel<RankOps> ops_{*this};
  Revisit<void()> sendTransfers_{*this, [this](const RankProfile& rank, WorkerEmitter& out) {
                                   sendTransfers(rank, ops_, out);
                                 }};
  Combine<RankOps, std::vector<Case>(int)> longestCases_{
      ops_, std::bind_front(&CommunicationBottleneck::longestCases, this)};
  LateVisits lateVisits_{*this, thresholds_};
};

std::vector<OptionSpec> allOptions() {
  std::vector<OptionSpec> options{
      {"rank_id", OptionType::Integer, "The rank whose ops are explained [the lowest]"},
      {"top_num", OptionType::Integer, "How many of its longest ops", "10"}};
  std::ranges::move(Thresholds::options(), std::back_inserter(options));
  return options;
}

const Registration<CommunicationBottleneck> registration({
    .name = "communication_bottleneck",
    .category = "Communication",
    .summary = "Which rank a rank's longest ops waited for, and what held it up on device or host",
    .needs = Part::CommOps,
    .options = allOptions(),
    .tables = {kBottlenecks},
});

}  // namespace
}  // namespace rankscope::recipes
