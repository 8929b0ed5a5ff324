// RDMA transfers that last as long as a retransmission timeout, and hold up their whole group.
#include <map>
#include <set>
#include "advisor/check.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Communication Retransmission Analysis", "通信重传分析"};

/// An op that lasted a timeout or longer on one rank. A capture has room for few of them.
struct LongOp {
  std::string group;
  std::string name;
  StepId step = kNoStep;
  int rank = 0;
  bool isPointToPoint = false;
  OpTransfer rdma{};

  void serialize(auto& archive) {
    archive(group, name, step, rank, isPointToPoint, rdma.sizeMb, rdma.timeMs, rdma.bandwidth);
  }
};

/// How many of the ranks that were read took part in it. The two ends of a send name it
/// differently.
std::size_t participants(const Cluster& cluster, const LongOp& op) {
  const Group* group = topologyOf(cluster).group(op.group);
  if (group == nullptr || op.isPointToPoint) return 1;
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
    std::vector<LongOp> ops;
    for (const OpSummary& op : rank->opSummaries) {
      if (op.elapsedMs < minMs_) continue;
      const OpTransfer* rdma = rank.transfer(op, Transport::Rdma);
      ops.push_back({std::string(op.group.view()), std::string(op.name.view()), op.step,
                     rank->info.rank, isPointToPoint(op.kind),
                     rdma == nullptr ? OpTransfer() : *rdma});
    }
    return ops.empty() ? Bytes() : pack(ops);
  }

  void conclude(JobView& job) const override {
    std::map<std::tuple<std::string, StepId, std::string>, std::vector<LongOp>> byOp;
    for (const Message& message : job.summaries()) {
      for (const LongOp& op : message.as<std::vector<LongOp>>()) {
        byOp[{op.group, op.step, op.name}].push_back(op);
      }
    }
    Evidence evidence = sheetOf(kTitle, {{"Communication group"},
                                         {"Op name"},
                                         integerColumn("Step id"),
                                         integerColumn("Rank id"),
                                         realColumn("RDMA transmit size(MB)"),
                                         realColumn("RDMA transmit time(ms)"),
                                         realColumn("RDMA bandwidth")});
    Hit hit;
    std::map<int, double> stalledMs;
    std::set<std::string> groups;
    for (auto& [key, ops] : byOp) {
      // A rank that came late, and so was quick, is why the others waited.
      if (ops.size() < participants(job.cluster(), ops.front())) continue;
      std::erase_if(ops, [&](const LongOp& op) { return op.rdma.timeMs <= minMs_; });
      if (ops.empty()) continue;
      double longestMs = 0;
      for (const LongOp& op : ops) {
        longestMs = std::max(longestMs, op.rdma.timeMs);
        stalledMs[op.rank] += op.rdma.timeMs;
        evidence.rows.add(op.group, op.name, stepCell(op.step), op.rank, op.rdma.sizeMb,
                          op.rdma.timeMs, op.rdma.bandwidth);
      }
      hit.found.add(ops.front().step, nsOfMs(longestMs));
      groups.insert(ops.front().group);
    }
    if (groups.empty()) return;
    hit.evidence.push_back(std::move(evidence));
    fire(job, std::move(hit), stalledMs, groups.size());
  }

 private:
  void fire(JobView& job, Hit hit, const std::map<int, double>& stalledMs,
            std::size_t groups) const {
    std::vector<int> ranks;
    ranks.reserve(stalledMs.size());
    for (const auto& [rank, ms] : stalledMs) ranks.push_back(rank);
    const int worst = std::ranges::max(ranks, {}, [&](int rank) { return stalledMs.at(rank); });
    hit.stakeNs = 1e6 * stalledMs.at(worst);
    hit.problem =
        tr("In {} of {}, an RDMA transfer takes more than {:g} ms and every rank "
           "waits for it. That is the mark of lost packets being sent again.",
           "{1} 个通信域的 {0} 个通信算子中，RDMA 传输超过 {2:g} ms "
           "且所有 rank 都在等待，这是丢包后重传的特征。",
           counted(hit.found.count, "op"), counted(groups, "group"), minMs_);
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
    .needs = Part::OpSummaries,
});

}  // namespace
}  // namespace rankscope::advisor
