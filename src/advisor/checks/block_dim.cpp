// Kernels whose blocks do not divide evenly among the cores.
#include "advisor/check.hpp"
#include "advisor/checks/shared/flagged_kernels.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Block Dim Issues", "AICore核数"};

/// The share of the cores' time that a kernel's last, partial wave of blocks leaves unused.
class IdleShare {
 public:
  IdleShare(const RankView& rank, Hardware cores)
      : cores_(cores),
        cube_(rank->strings.find("AI_CORE")),
        vector_(rank->strings.find("AI_VECTOR_CORE")),
        mixed_(rank->strings.find("MIX_AIC")) {}

  double operator()(const Kernel& kernel) const {
    if (!kernel.core || kernel.blocks <= 0) return 0;
    if (kernel.core == cube_) return of(kernel.blocks, cores_.aiCores);
    const int vectorCores = cores_.vectorCores > 0 ? cores_.vectorCores : cores_.aiCores;
    if (kernel.core == vector_) return of(kernel.blocks, vectorCores);
    if (kernel.core != mixed_) return 0;
    // Its blocks run on the cube cores, and its mix blocks on the vector cores.
    const double idle = of(kernel.blocks, cores_.aiCores);
    return kernel.mixBlocks > 0 ? std::min(idle, of(kernel.mixBlocks, vectorCores)) : idle;
  }

 private:
  static double of(std::int64_t blocks, std::int64_t cores) {
    const std::int64_t slots = (blocks + cores - 1) / cores * cores;
    return static_cast<double>(slots - blocks) / slots;
  }

  Hardware cores_;
  Symbol cube_;
  Symbol vector_;
  Symbol mixed_;
};

class BlockDim final : public Check {
 public:
  explicit BlockDim(const Rule& rules)
      : aiCores_(rules["ai_cores"].whole(0, 1 << 20)),
        vectorCores_(rules["vector_cores"].whole(0, 1 << 20)),
        recoverable_(rules["recoverable"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    rank.requireOfKernels([](const Kernel& k) { return k.blocks > 0; },
                          tr("block dim", " block dim"));
    const Hardware cores = coresOf(rank);
    const IdleShare idleShare(rank, cores);
    const auto savingNs = [&](const Kernel& k) {
      return recoverable_ * idleShare(k) * rank.exposed(k);
    };
    std::vector<Row> rows;
    double stakeNs = 0;
    for (Row row = 0; row < std::ssize(rank->kernels); ++row) {
      if (idleShare(rank->kernels[row]) == 0 || !rank.computes(rank->kernels[row])) continue;
      rows.push_back(row);
      stakeNs += savingNs(rank->kernels[row]);
    }
    if (rows.empty()) return std::nullopt;

    Hit hit = hitOfKernels(
        rank, rows,
        tr("{} left cores idle, with a block dim that is not a multiple of the {} AI Cores "
           "or {} vector cores.",
           "{} 个算子的 block dim 不是 AI Core 数（{}）或 Vector Core "
           "数（{}）的整数倍，部分核闲置，",
           counted(rows.size(), "kernel"), cores.aiCores,
           cores.vectorCores > 0 ? cores.vectorCores : cores.aiCores));
    hit.stakeNs = stakeNs;
    adviseTuning(rank, rows, hit);
    Evidence& evidence = hit.evidence.emplace_back(
        sheetOf(kTitle, joined({{{"op_name"}, {"op_type"}, {"task_type"}},
                                {realColumn("task_duration"), realColumn("income"),
                                 integerColumn("block_dim"), integerColumn("mix_block_dim")},
                                tensorColumns()})));
    for (const Row row : rows) {
      const Kernel& k = rank->kernels[row];
      addKernelRow(
          evidence.rows,
          {k.name, k.type, k.core, usFromNs(k.span.length()), std::round(savingNs(k)) / 1000,
           k.blocks, k.mixBlocks == kUnknown ? Cell() : Cell(k.mixBlocks)},
          k);
    }
    return hit;
  }

 private:
  Hardware coresOf(const RankView& rank) const {
    Hardware cores = rank->hardware.value_or(Hardware());
    if (aiCores_ > 0) cores.aiCores = aiCores_;
    if (vectorCores_ > 0) cores.vectorCores = vectorCores_;
    if (cores.aiCores > 0) return cores;
    throw Inapplicable(tr("the dump does not give the number of cores", "数据中没有 AI Core 核数"),
                       tr("{}, or set block_dim.ai_cores and block_dim.vector_cores in the rules",
                          "{}；或在规则中设置 block_dim.ai_cores 和 block_dim.vector_cores",
                          settingFor(Part::Hardware)));
  }

  int aiCores_;
  int vectorCores_;
  double recoverable_;
};

const CheckRegistration<BlockDim> registration({
    .name = "block_dim",
    .dimension = Dimension::Computation,
    .title = kTitle,
    .needs = Part::Kernels,
    .wants = Part::Hardware,
});

}  // namespace
}  // namespace rankscope::advisor
