// Communication made of many small transfers, whose cost is latency.
#include "advisor/check.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Packet Analysis", "包分析"};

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
    for (const auto& [transport, smallMb] : limits_) {
      Tally all;
      Tally small;
      for (const OpSummary& op : rank->opSummaries) {
        const OpTransfer* transfer = rank.transfer(op, transport);
        if (transfer == nullptr) continue;
        all.add(op.step, nsOfMs(transfer->timeMs));
        if (transfer->sizeMb < smallMb) small.add(op.step, nsOfMs(transfer->timeMs));
      }
      const double share = all.count == 0 ? 0 : static_cast<double>(small.count) / all.count;
      if (share <= maxShare_) continue;

      const std::string_view name = nameOf(transport);
      if (!hit.kind.empty()) hit.problem += {" ", ""};
      appendItem(hit.kind, name);
      hit.found += small;
      hit.examined += all.time;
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

    hit.stakeNs = recoverable_ * hit.found.time;
    hit.remedies = {
        tr("In data-parallel groups, communicate less often: use a larger batch or accumulate "
           "gradients.",
           "若发生在数据并行通信域，请增大 batch 或使用梯度累积以减少通信次数。"),
        tr("If memory allows, go from ZeRO-3 to ZeRO-2 or ZeRO-1.",
           "若内存允许，请将 ZeRO-3 改为 ZeRO-2 或 ZeRO-1。"),
        tr("Use a fused optimizer, which joins small tensors before they are sent.",
           "请使用融合优化器，使小张量合并后再通信。")};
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
