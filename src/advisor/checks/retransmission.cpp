// Ops that HCCL retried, and RDMA transfers that last as long as a retransmission timeout and
// hold up their whole group.
#include <map>
#include "advisor/check.hpp"
#include "rankscope/matching.hpp"
#include "rankscope/statistics.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Communication Retransmission Analysis", "通信重传分析"};

/// An op that one rank retried, or spent a timeout in. A capture has room for few of them.
struct LongOp {
  std::string group;
  std::string name;
  StepId step = kNoStep;
  int rank = 0;
  OpKind kind = OpKind::Other;
  Interval span{};
  OpTransfer rdma{};
  std::optional<double> retryMs{};  ///< if it was retried: how much longer it took than its like

  void serialize(auto& archive) {
    archive(group, name, step, rank, kind, span, rdma.sizeMb, rdma.timeMs, rdma.bandwidth, retryMs);
  }
};

/// By group, name and step.
using OpKey = std::tuple<std::string_view, std::string_view, StepId>;

std::map<OpKey, LongOp> retriedOps(const RankView& rank) {
  std::map<OpKey, LongOp> retried;
  if (std::ranges::none_of(rank->commOps, &CommOp::retried)) return retried;
  const auto likeOf = [](const CommOp& op) {
    return std::tuple(op.group.index(), op.kind, op.count);
  };
  std::map<decltype(likeOf({})), std::vector<double>> usual;
  for (const CommOp& op : rank->commOps) {
    if (!op.retried) usual[likeOf(op)].push_back(msFromNs(op.span.length()));
  }
  for (auto& [like, times] : usual) times = {median(times)};
  for (const CommOp& op : rank->commOps) {
    if (!op.retried) continue;
    retried[{op.group.view(), op.name.view(), op.step}] = {
        std::string(op.group.view()),
        std::string(op.name.view()),
        op.step,
        rank->info.rank,
        op.kind,
        op.span,
        {},
        std::max(0.0, msFromNs(op.span.length()) - median(usual[likeOf(op)]))};
  }
  return retried;
}

/// Each collective as its ops, and each send or receive alone.
std::vector<std::vector<LongOp>> instancesOf(std::span<const Message> summaries) {
  std::map<std::string, std::map<int, std::vector<LongOp>>> byGroup;
  std::vector<std::vector<LongOp>> instances;
  for (const Message& message : summaries) {
    for (const LongOp& op : message.as<std::vector<LongOp>>())
      (isPointToPoint(op.kind) ? instances.emplace_back() : byGroup[op.group][op.rank])
          .push_back(op);
  }
  for (auto& [group, byRank] : byGroup) {
    std::vector<const std::vector<LongOp>*> sources;
    std::vector<std::vector<TimedOp>> timed(byRank.size());
    std::vector<Member> members;
    for (auto& [rank, ops] : byRank) {
      std::ranges::stable_sort(ops, {}, [](const LongOp& op) { return op.span.start; });
      for (const LongOp& op : ops)
        timed[members.size()].push_back({op.span, nameKey(op.name) + op.step, op.kind});
      members.push_back({timed[members.size()]});
      sources.push_back(&ops);
    }
    for (const std::vector<OpRef>& refs : matchCollectives(members)) {
      std::vector<LongOp>& ops = instances.emplace_back();
      for (const OpRef ref : refs) ops.push_back((*sources[ref.member])[ref.op]);
    }
  }
  return instances;
}

/// How many of the ranks that were read took part in it.
std::size_t participants(const Cluster& cluster, const LongOp& op) {
  const Group* group = topologyOf(cluster).group(op.group);
  if (group == nullptr || isPointToPoint(op.kind)) return 1;
  return std::ranges::count_if(group->reporting, [&](int rank) {
    const RankInfo* info = cluster.rankInfo(rank);
    return info->present.has(Part::OpSummaries) &&
           (op.step == kNoStep || std::ranges::binary_search(info->steps, op.step));
  });
}

class Retransmission final : public Check {
 public:
  explicit Retransmission(const Rule& rules) : minMs_(rules["min_ms"].number()) {}

  Bytes summarize(const RankView& rank) const override {
    std::map<OpKey, LongOp> found = retriedOps(rank);
    if (found.empty() && rank->opSummaries.empty()) throw Inapplicable(Part::OpSummaries, rank);
    std::vector<LongOp> ops;
    for (const OpSummary& op : rank->opSummaries) {
      const auto retried = found.extract({op.group.view(), op.name.view(), op.step});
      if (!retried && op.elapsedMs < minMs_) continue;
      const OpTransfer* rdma = rank.transfer(op, Transport::Rdma);
      ops.push_back({std::string(op.group.view()),
                     std::string(op.name.view()),
                     op.step,
                     rank->info.rank,
                     op.kind,
                     {op.start, op.start + nsOfMs(op.elapsedMs)},
                     rdma == nullptr ? OpTransfer() : *rdma,
                     retried ? retried.mapped().retryMs : std::nullopt});
    }
    for (auto& [key, op] : found) ops.push_back(std::move(op));
    return ops.empty() ? Bytes() : pack(ops);
  }

  void conclude(JobView& job) const override {
    Evidence evidence = sheetOf(kTitle, {{"Communication group"},
                                         {"Op name"},
                                         integerColumn("Step id"),
                                         integerColumn("Rank id"),
                                         realColumn("RDMA transmit size(MB)"),
                                         realColumn("RDMA transmit time(ms)"),
                                         realColumn("RDMA bandwidth")});
    Hit hit;
    std::map<int, double> stalledMs;
    std::size_t retried = 0;
    for (std::vector<LongOp>& ops : instancesOf(job.summaries())) {
      // A rank that came late, and so was quick, is why the others waited.
      const bool allWaited = ops.size() >= participants(job.cluster(), ops.front());
      std::erase_if(ops, [&](const LongOp& op) {
        return !op.retryMs && !(allWaited && op.rdma.timeMs > minMs_);
      });
      if (ops.empty()) continue;
      double longestMs = 0;
      for (const LongOp& op : ops) {
        const double lostMs = op.retryMs.value_or(op.rdma.timeMs);
        longestMs = std::max(longestMs, lostMs);
        stalledMs[op.rank] += lostMs;
        evidence.rows.add(op.group, op.name, stepCell(op.step), op.rank, op.rdma.sizeMb,
                          op.rdma.timeMs, op.rdma.bandwidth);
      }
      hit.found.add(ops.front().step, nsOfMs(longestMs));
      retried +=
          std::ranges::any_of(ops, [](const LongOp& op) { return op.retryMs.has_value(); }) ? 1 : 0;
    }
    if (stalledMs.empty()) return;
    hit.evidence.push_back(std::move(evidence));
    hit.problem = problemOf(retried, hit.found.count - retried);
    fire(job, std::move(hit), stalledMs);
  }

 private:
  Text problemOf(std::size_t retried, std::size_t timedOut) const {
    Text recorded = tr("HCCL recorded a retransmission in {}.",
                       "HCCL 在 {} 个通信算子中记录了重传。", counted(retried, "op"));
    const Text inferred =
        tr("In {}, an RDMA transfer takes more than {:g} ms and every rank "
           "waits for it. That is the mark of lost packets being sent again.",
           "{} 个通信算子的 RDMA 传输超过 {:g} ms "
           "且所有 rank 都在等待，这是丢包后重传的特征。",
           counted(timedOut, "op"), minMs_);
    if (timedOut == 0) return recorded;
    return retried == 0 ? inferred : recorded + tr(" ", "") + inferred;
  }

  static void fire(JobView& job, Hit hit, const std::map<int, double>& stalledMs) {
    std::vector<int> ranks;
    ranks.reserve(stalledMs.size());
    for (const auto& [rank, ms] : stalledMs) ranks.push_back(rank);
    const int worst = std::ranges::max(ranks, {}, [&](int rank) { return stalledMs.at(rank); });
    hit.stakeNs = 1e6 * stalledMs.at(worst);
    hit.remedies = {
        tr("Compare the transfer times with the retransmission timeout that "
           "HCCL_RDMA_TIMEOUT sets, about 4 s by default.",
           "请将传输耗时与 HCCL_RDMA_TIMEOUT 设定的重传超时（默认约 4 s）对比确认。"),
        tr("Check the NICs, cables and switch ports of these ranks for dropped packets, "
           "and that PFC and ECN are set alike on servers and switches.",
           "请检查这些 rank 的网卡、线缆和交换机端口是否丢包，以及服务器与交换机的 "
           "PFC、ECN 配置是否一致。")};
    job.fire(std::move(ranks), worst, std::move(hit));
  }

  double minMs_;
};

const CheckRegistration<Retransmission> registration({
    .name = "retransmission",
    .dimension = Dimension::Communication,
    .title = kTitle,
    .wants = Part::OpSummaries | Part::CommOpDetails,
    .subject = "retransmission",
});

}  // namespace
}  // namespace rankscope::advisor
