// Communication made of many small transfers, whose cost is latency.
#include "advisor/check.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Packet Analysis", "包分析"};

/// By the groups that the small ops are in.
std::vector<Text> remediesFor(const RankView& rank, std::span<const OpSummary* const> ops) {
  BySymbol roleOf(rank->strings, [&](std::string_view hash) {
    const GroupInfo* group = rank->metadata.groupByHash(hash);
    return group == nullptr ? std::string_view() : group->role;
  });
  const auto anyIn = [&](const auto& isRole) {
    return std::ranges::any_of(ops, [&](const OpSummary* op) { return isRole(roleOf(op->group)); });
  };
  std::vector<Text> remedies{
      tr("Join small tensors before they are sent.", "请将小张量合并后再通信。")};
  if (anyIn([](std::string_view role) { return role.starts_with("dp"); })) {
    remedies.push_back(
        tr("In the data-parallel groups, use larger gradient buckets or accumulate gradients.",
           "在数据并行通信域中，请增大梯度桶或使用梯度累积。"));
  }
  if (anyIn([](std::string_view role) {
        return role == "tp" || role == "pp" || role == "cp" || isExpertRole(role);
      })) {
    remedies.push_back(
        tr("In the model-parallel groups, a larger microbatch makes larger transfers.",
           "在模型并行通信域中，增大 micro batch 可以增大单次传输量。"));
  }
  // Megatron records its parallel sizes and names its groups. ZeRO-3 gathers each layer's weights.
  const bool isMegatron = rank->metadata.parallel || rank->metadata.groupByRole("tp") != nullptr;
  const auto gathers = std::ranges::count(ops, OpKind::AllGather, &OpSummary::kind);
  if (rank.usesPyTorch() && !isMegatron && 2 * gathers > std::ssize(ops)) {
    remedies.push_back(tr(
        "Most are all-gathers. If they gather sharded weights and memory allows, go from ZeRO-3 to "
        "ZeRO-2 or ZeRO-1.",
        "其中多数是 all-gather。若用于聚合切分的权重且内存允许，请将 ZeRO-3 改为 ZeRO-2 或 "
        "ZeRO-1。"));
  }
  return remedies;
}

class SmallPackets final : public Check {
 public:
  explicit SmallPackets(const Rule& rules)
      : limits_{{Transport::Sdma, rules["sdma_small_mb"].number()},
                {Transport::Rdma, rules["rdma_small_mb"].number()}},
        maxShare_(rules["max_small_share"].number()),
        recoverable_(rules["recoverable"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    Hit hit;
    Columns columns;
    std::vector<Cell> cells;
    std::vector<const OpSummary*> flagged;
    for (const auto& [transport, smallMb] : limits_) {
      Tally all;
      Tally small;
      Ns uncovered = 0;
      std::vector<const OpSummary*> ops;
      for (const OpSummary& op : rank->opSummaries) {
        const OpTransfer* transfer = rank.transfer(op, transport);
        if (transfer == nullptr) continue;
        all.add(op.step, nsOfMs(transfer->timeMs));
        if (transfer->sizeMb >= smallMb) continue;
        small.add(op.step, nsOfMs(transfer->timeMs));
        uncovered += rank.uncovered(op, *transfer);
        ops.push_back(&op);
      }
      const double share = all.count == 0 ? 0 : static_cast<double>(small.count) / all.count;
      if (share <= maxShare_) continue;

      const std::string_view name = nameOf(transport);
      if (!hit.kind.empty()) hit.problem += {" ", ""};
      appendItem(hit.kind, name);
      hit.found += small;
      hit.examined += all.time;
      hit.stakeNs += recoverable_ * uncovered;
      flagged.insert(flagged.end(), ops.begin(), ops.end());
      hit.problem += tr("{} of {} ops over {} ({:.1f}%) move less than {:g} MB, in {:.4f} ms.",
                        "{1} 个经 {2} 传输的通信算子中有 {0} 个（{3:.1f}%）不足 {4:g} MB，共耗时 "
                        "{5:.4f} ms。",
                        small.count, all.count, name, 100 * share, smallMb, msFromNs(small.time));
      columns.insert(columns.end(), {integerColumn(fmt::format("{} total count", name)),
                                     integerColumn(fmt::format("Small {} count", name)),
                                     realColumn(fmt::format("Small {} ratio", name)),
                                     realColumn(fmt::format("Small {} duration(ms)", name))});
      cells.insert(cells.end(), {all.count, small.count, roundTo(share, 4), msFromNs(small.time)});
    }
    if (cells.empty()) return std::nullopt;

    hit.remedies = remediesFor(rank, flagged);
    hit.evidence.emplace_back(sheetOf(kTitle, std::move(columns))).rows.addRow(cells);
    return hit;
  }

 private:
  std::vector<std::pair<Transport, double>> limits_;
  double maxShare_;
  double recoverable_;
};

const CheckRegistration<SmallPackets> registration({
    .name = "small_packets",
    .dimension = Dimension::Communication,
    .title = kTitle,
    .needs = Part::OpSummaries,
});

}  // namespace
}  // namespace rankscope::advisor
