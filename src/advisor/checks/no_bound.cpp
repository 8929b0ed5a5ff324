// Kernels in which no pipe is busy enough to be the limit.
#include <array>
#include "advisor/check.hpp"
#include "advisor/checks/shared/flagged_kernels.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Operator No Bound Issues", "算子瓶颈"};

constexpr std::array kPipes{"vec", "mac", "scalar", "mte1", "mte2", "mte3"};
using Ratios = std::array<double, kPipes.size()>;

/// Each pipe's ratio on the kind of core where it is busier. Older chips have one kind.
class PipeRatios {
 public:
  explicit PipeRatios(const RankView& rank) {
    for (std::size_t pipe = 0; pipe < kPipes.size(); ++pipe) {
      for (const char* core : {"aic_", "aiv_", ""}) {
        const Counter counter = rank.counter(fmt::format("{}{}_ratio", core, kPipes[pipe]));
        if (counter) counters_.emplace_back(pipe, counter);
      }
    }
    if (counters_.empty()) rank.neededCounter("aic_mac_ratio");
  }

  Ratios of(Row row) const {
    Ratios ratios{};
    for (const auto& [pipe, counter] : counters_)
      ratios[pipe] = std::max(ratios[pipe], counter[row]);
    return ratios;
  }

 private:
  std::vector<std::pair<std::size_t, Counter>> counters_;
};

Evidence evidenceOf(const RankView& rank, const std::vector<Row>& rows, const PipeRatios& pipes) {
  Columns columns{{"op_name"}, {"op_type"}, {"task_type"}, realColumn("task_duration")};
  for (const char* pipe : kPipes) columns.push_back(realColumn(fmt::format("{}_ratio", pipe)));
  Evidence evidence =
      sheetOf(kTitle, joined({columns, {integerColumn("block_dim")}, tensorColumns()}));
  for (const Row row : rows) {
    const Kernel& k = rank->kernels[row];
    const Ratios r = pipes.of(row);
    addKernelRow(evidence.rows,
                 {k.name, k.type, k.core, usFromNs(k.span.length()), r[0], r[1], r[2], r[3], r[4],
                  r[5], k.blocks == kUnknown ? Cell() : Cell(k.blocks)},
                 k);
  }
  return evidence;
}

class NoBound final : public Check {
 public:
  explicit NoBound(const Rule& rules)
      : boundRatio_(rules["bound_ratio"].number()),
        minDuration_(rules["min_duration_us"].duration()),
        recoverable_(rules["recoverable"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    const PipeRatios pipes(rank);
    std::vector<Row> rows;
    Ns longest = 0;
    double wastedNs = 0;
    for (Row row = 0; row < std::ssize(rank->kernels); ++row) {
      const double busiest = std::ranges::max(pipes.of(row));
      if (busiest <= 0 || busiest > boundRatio_ || !rank.computes(rank->kernels[row])) continue;
      const Ns duration = rank->kernels[row].span.length();
      rows.push_back(row);
      longest = std::max(longest, duration);
      wastedNs += rank.exposed(rank->kernels[row]) * (1 - busiest / boundRatio_);
    }
    if (longest <= minDuration_) return std::nullopt;

    Hit hit = hitOfKernels(
        rank, rows,
        tr("{} kept no pipe (vec, mac, scalar, mte1, mte2, mte3) busy for more than {:g}% "
           "of the time.",
           "{} 个算子的各条流水线（vec、mac、scalar、mte1、mte2、mte3）利用率都不超过 {:g}%，",
           counted(rows.size(), "kernel"), 100 * boundRatio_));
    hit.stakeNs = recoverable_ * wastedNs;
    adviseTuning(rank, rows, hit);
    hit.evidence.push_back(evidenceOf(rank, rows, pipes));
    return hit;
  }

 private:
  double boundRatio_;
  Ns minDuration_;
  double recoverable_;
};

const CheckRegistration<NoBound> registration({
    .name = "no_bound",
    .dimension = Dimension::Computation,
    .title = kTitle,
    .needs = Part::Kernels | Part::KernelCounters,
});

}  // namespace
}  // namespace rankscope::advisor
