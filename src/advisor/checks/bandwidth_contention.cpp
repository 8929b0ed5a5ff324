// SDMA transfers that are slow while a matmul competes for the memory.
#include "advisor/check.hpp"
#include "rankscope/ranking.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Bandwidth Contention Analysis", "带宽分析"};

IntervalSet matmulTime(const RankView& rank) {
  std::vector<Interval> spans;
  for (const Kernel& kernel : rank->kernels) {
    const KernelClass kind = rank.classOf(kernel);
    if (kind == KernelClass::Matmul || kind == KernelClass::Expert ||
        kind == KernelClass::FusedMatmul)
      spans.push_back(kernel.span);
  }
  return IntervalSet(std::move(spans));
}

bool meets(const IntervalSet& set, Interval span) {
  const auto next = std::ranges::upper_bound(set.intervals(), span.start, {}, &Interval::end);
  return next != set.intervals().end() && next->start < span.end;
}

class BandwidthContention final : public Check {
 public:
  explicit BandwidthContention(const Rule& rules)
      : fullBandwidth_(rules["sdma_bandwidth_gb_s"].number()),
        minBandwidth_(fullBandwidth_ * rules["min_bandwidth_share"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    const IntervalSet matmuls = matmulTime(rank);
    Hit hit{.signOf = {"bandwidth", "retransmission"}};
    std::vector<std::pair<const OpSummary*, double>> slowed;
    for (const OpSummary& op : rank->opSummaries) {
      const OpTransfer* sdma = rank.transfer(op, Transport::Sdma);
      if (sdma == nullptr) continue;
      const Ns time = nsOfMs(sdma->timeMs);
      hit.examined += time;
      if (sdma->bandwidth >= minBandwidth_) continue;
      if (!meets(matmuls, {op.start, op.start + nsOfMs(op.elapsedMs)})) continue;
      slowed.emplace_back(&op, sdma->bandwidth);
      hit.found.add(op.step, time);
      // A quicker transfer would end sooner, which gains nothing while compute goes on.
      const Ns end = op.start + nsOfMs(op.elapsedMs);
      const Ns lost =
          std::llround(time * std::clamp(1 - sdma->bandwidth / fullBandwidth_, 0.0, 1.0));
      hit.stakeNs += rank.uncovered({end - lost, end});
    }
    if (slowed.empty()) return std::nullopt;

    keepLargest(slowed, rank.evidenceRows(), [](const auto& op) { return op.first->elapsedMs; });
    hit.problem =
        tr("{} that overlapped a matmul got less than {:g} GB/s over SDMA; "
           "the two may be competing for memory bandwidth.",
           "{} 个与矩阵乘并行的通信算子 SDMA 带宽低于 {:g} GB/s，两者可能在争抢内存带宽。",
           counted(hit.found.count, "communication op"), minBandwidth_) +
        listedOf(slowed.size(), hit.found.count);
    hit.remedies = {
        tr("Measure the step once with the overlap of communication and compute turned "
           "off, and keep whichever is faster.",
           "请关闭通信与计算的并行后再测一次迭代耗时，保留更快的配置。")};
    Evidence& evidence = hit.evidence.emplace_back(
        sheetOf(kTitle, {{"op name"}, realColumn("duration(ms)"), realColumn("bandwidth(GB/s)")}));
    for (const auto& [op, bandwidth] : slowed)
      evidence.rows.add(op->name, op->elapsedMs, bandwidth);
    return hit;
  }

 private:
  double fullBandwidth_;
  double minBandwidth_;
};

const CheckRegistration<BandwidthContention> registration({
    .name = "bandwidth_contention",
    .dimension = Dimension::Communication,
    .title = kTitle,
    .needs = Part::OpSummaries | Part::Kernels,
});

}  // namespace
}  // namespace rankscope::advisor
