// SDMA copies whose size is not a multiple of what the engine moves at once.
#include "advisor/check.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Byte Alignment Analysis", "字节对齐分析"};

/// The copies of one op.
struct Copies {
  Row op = kNoRow;
  double bytes = 0;
  Ns time = 0;
  Ns unalignedTime = 0;
  Ns uncoveredTime = 0;  ///< the part of that which no compute hides
  bool isUnaligned = false;
};

class ByteAlignment final : public Check {
 public:
  explicit ByteAlignment(const Rule& rules)
      : alignment_(rules["alignment_bytes"].whole(1)),
        minBytes_(rules["min_bytes"].whole()),
        recoverable_(rules["recoverable"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    if (std::ranges::none_of(rank->commTasks, [](const CommTask& t) { return t.bytes > 0; })) {
      throw Inapplicable(Part::CommTasks, rank);
    }
    Hit hit;
    std::vector<Copies> ops = copiesByOp(rank);
    for (const Copies& op : ops) {
      hit.examined += op.time;
      hit.stakeNs += recoverable_ * op.uncoveredTime;
      if (op.isUnaligned) hit.found.add(rank->commOps[op.op].step, op.unalignedTime);
    }
    if (hit.found.count == 0) return std::nullopt;

    std::erase_if(ops, [](const Copies& op) { return !op.isUnaligned; });
    keepLargest(ops, rank.evidenceRows(), &Copies::unalignedTime);

    hit.problem =
        tr("{} copied blocks that are not a multiple of {} bytes, which "
           "SDMA moves more slowly. Those copies take {:.3f} ms.",
           "{} 个通信算子搬运的数据块不是 {} 字节的整数倍，SDMA 搬运这类数据较慢，共耗时 "
           "{:.3f} ms。",
           counted(hit.found.count, "communication op"), alignment_, msFromNs(hit.found.time)) +
        listedOf(ops.size(), hit.found.count);
    hit.remedies = {
        tr("Pad the tensors or gradient buckets so that each rank's part is a multiple of "
           "{} bytes.",
           "请补齐张量或梯度桶，使每个 rank 分到的数据量是 {} 字节的整数倍。", alignment_)};
    Evidence& evidence =
        hit.evidence.emplace_back(sheetOf(kTitle, {{"op name"},
                                                   integerColumn("total size(Byte)"),
                                                   realColumn("duration(us)"),
                                                   realColumn("abnormal duration(us)"),
                                                   realColumn("bandwidth(GB/s)")}));
    for (const Copies& op : ops) {
      evidence.rows.add(rank->commOps[op.op].name, std::llround(std::min(op.bytes, 1e18)),
                        usFromNs(op.time), usFromNs(op.unalignedTime), ratio(op.bytes, op.time));
    }
    return hit;
  }

 private:
  std::vector<Copies> copiesByOp(const RankView& rank) const {
    BySymbol isCopy(rank->strings, [](std::string_view type) {
      return type == "Memcpy" || type.starts_with("Reduce");
    });
    const auto isSdma = rank.is("SDMA");
    const auto isOnChip = rank.is("ON_CHIP");
    std::vector<Copies> ops(rank->commOps.size());
    for (const CommTask& task : rank->commTasks) {
      if (task.op == kNoRow || task.bytes <= minBytes_ || !isSdma(task.transport) ||
          isOnChip(task.link) || !isCopy(task.type)) {
        continue;
      }
      Copies& op = ops[task.op];
      op.op = task.op;
      op.bytes += task.bytes;
      op.time += task.span.length();
      if (task.bytes % alignment_ == 0) continue;
      op.isUnaligned = true;
      op.unalignedTime += task.span.length();
      op.uncoveredTime += rank.uncovered(task.span);
    }
    return ops;
  }

  std::int64_t alignment_;
  std::int64_t minBytes_;
  double recoverable_;
};

const CheckRegistration<ByteAlignment> registration({
    .name = "byte_alignment",
    .dimension = Dimension::Communication,
    .title = kTitle,
    .needs = Part::CommTasks,
});

}  // namespace
}  // namespace rankscope::advisor
