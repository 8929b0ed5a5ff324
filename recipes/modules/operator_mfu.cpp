// Model FLOPs utilisation: the share of the chip's peak rate that each kernel and module reaches.
#include <algorithm>
#include <map>

#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "recipes/modules/kernel_rates.hpp"
#include "recipes/modules/module_rows.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

constexpr double kTera = 1e12;

const Column kRank = headed("Rank ID", rankColumn("rank_id"));

const Schema kKernels = declareTable(
    {"OperatorMFU",
     "A kernel inside an `mfu_flops` range, with the rates of the whole range; without such "
     "ranges, a matmul",
     {kRank,
      {"op_name", ColumnType::Text, "", "The framework op that issued it", "Op Name"},
      {"kernel_name", ColumnType::Text, "", "The kernel", "Kernel Name"},
      {"kernel_start(ns)", ColumnType::Integer, "ns", "Its start", "Kernel Start(ns)"},
      {"kernel_end(ns)", ColumnType::Integer, "ns", "Its end", "Kernel End(ns)"},
      {"kernel_duration(ns)", ColumnType::Integer, "ns", "Its duration", "Kernel Duration(ns)"},
      {"mfu", ColumnType::Real, "", "Actual rate / peak rate", "MFU"},
      {"actual_tflops", ColumnType::Real, "TFLOPS", "The range's FLOPs / its kernels' time"},
      {"chip_peak_tflops", ColumnType::Real, "TFLOPS", "The peak for the range's input type"},
      {"flops", ColumnType::Integer, "",
       "The FLOPs that the range announces, or that the shapes give"},
      {"flops_op_name", ColumnType::Text, "", "The op that the range names, or the kernel's type"},
      {"input_shapes", ColumnType::Text, "", "The kernel's input shapes"},
      {"output_shapes", ColumnType::Text, "", "Its output shapes"}},
     "OperatorMfu/operator_mfu_kernel_{rank_id}.xlsx",
     /*textOnly=*/false,
     /*plotted=*/"mfu"});

const Schema kModules = declareTable(
    {"ModuleMFU", "The calls of one op at one position in a module, on one rank",
     joined(
         {{kRank},
          moduleColumns({"parent_module", "module", "op_name", "kernel_list",
                         "total_kernel_duration(ns)", "avg_kernel_duration(ns)", "op_count"}),
          {{"avg_mfu", ColumnType::Text, "",
            "The mean MFU of each kernel of the list that has one: `24.62%,4.04%`", "Avg MFU"}}}),
     "OperatorMfu/operator_mfu_module_{rank_id}.xlsx"});

Table kernelRows(const RankProfile& rank, const KernelRates& rates) {
  Table table(kKernels);
  table.reserve(rates.kernels.size());
  for (const RatedKernel& rated : rates.kernels) {
    const Kernel& kernel = rank.kernels[rated.kernel];
    const FlopsRange& range = rates.ranges[rated.range];
    const Symbol op =
        kernel.frameworkCall == kNoRow ? Symbol() : rank.frameworkCalls[kernel.frameworkCall].name;
    table.add(rank.info.rank, op, kernel.name, kernel.span.start, kernel.span.end,
              kernel.span.length(), roundTo(range.utilisation(), 4),
              roundTo(range.rate() / kTera, 2), roundTo(range.peak / kTera, 2), range.flops,
              range.op, kernel.inputs.shapes, kernel.outputs.shapes);
  }
  return table;
}

/// `utilisations` are by kernel, and 0 where it has none.
std::string meanUtilisations(const ModuleRow& row, const WorkByOp& work,
                             std::span<const double> utilisations) {
  std::string text;
  for (std::size_t position = 0; position < work.of(row.calls.front()).size(); ++position) {
    double sum = 0;
    double count = 0;
    for (const Row call : row.calls) {
      const Row kernel = work.of(call)[position].kernel;
      if (kernel == kNoRow || utilisations[kernel] == 0) continue;
      sum += utilisations[kernel];
      ++count;
    }
    if (count > 0) text += (text.empty() ? "" : ",") + unpadded(percent(sum, count), 2) + '%';
  }
  return text;
}

Table moduleTable(const RankProfile& rank, const WorkByOp& work, const KernelRates& rates) {
  std::vector<double> utilisations(rank.kernels.size());
  for (const RatedKernel& rated : rates.kernels) {
    utilisations[rated.kernel] = rates.ranges[rated.range].utilisation();
  }
  Table table(kModules);
  for (const ModuleRow& row : moduleRows(rank, work, Passes::Forward)) {
    table.add(rank.info.rank, row.parent, row.module, row.op, row.kernels, row.duration,
              row.meanDuration(), row.calls.size(), meanUtilisations(row, work, utilisations));
  }
  return table;
}

/// Nanoseconds of kernels, and those that their FLOPs would take at the peak rate.
struct Effort {
  double actual = 0;
  double ideal = 0;

  void add(const Effort& more) {
    actual += more.actual;
    ideal += more.ideal;
  }
  void serialize(auto& archive) { archive(actual, ideal); }
};

using EffortByOp = std::vector<std::pair<std::string, Effort>>;

struct RankSummary {
  bool knowsChip = false;
  bool hasRows = false;
  EffortByOp efforts{};

  void serialize(auto& archive) { archive(knowsChip, hasRows, efforts); }
};

EffortByOp effortsOf(const KernelRates& rates) {
  std::map<std::string_view, Effort> efforts;
  for (const FlopsRange& range : rates.ranges) {
    if (range.peak == 0) continue;
    efforts[range.op].add({range.duration, range.duration * range.utilisation()});
  }
  return {efforts.begin(), efforts.end()};
}

/// Why a rank has no rates.
Shortfall shortfallOf(const RankSummary& summary) {
  if (!summary.knowsChip) return {nameOf(Part::Hardware), settingFor(Part::Hardware)};
  return {tr("matmuls with shapes, nor kernels inside MSTX ranges of the domain `mfu_flops`",
             "带有形状的矩阵乘，也没有位于 `mfu_flops` 域 MSTX 区间内的算子"),
          tr("profile at Level1 or above; for other operators, with mstx=True and with_flops=True",
             "请使用 Level1 或更高级别采集；如需其他算子，请再设置 mstx=True 和 with_flops=True")};
}

void sayUtilisation(const std::map<std::string, Effort>& byOp, Cluster& cluster) {
  if (byOp.empty()) {
    return cluster.say(
        tr("operator_mfu: no kernel has a rate", "operator_mfu：没有可计算 MFU 的算子"));
  }
  EffortByOp ops(byOp.begin(), byOp.end());
  std::ranges::stable_sort(ops, std::greater(), [](const auto& op) { return op.second.actual; });
  Effort all;
  for (const auto& op : ops) all.add(op.second);
  cluster.say(tr("operator_mfu: kernels with known FLOPs reach {:.1f}% of the peak rate",
                 "operator_mfu：已知 FLOPs 的算子达到峰值算力的 {:.1f}%",
                 percent(all.ideal, all.actual)));
  for (const auto& [op, effort] : leading(ops)) {
    cluster.say(tr("  {:4.1f}%  {}, in {:.1f} ms", "  {:4.1f}%  {}，耗时 {:.1f} ms",
                   percent(effort.ideal, effort.actual), op, msFromNs(effort.actual)));
  }
}

class OperatorMfu final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    const Hardware chip = rank.hardware.value_or(Hardware());
    const bool knowsChip = chip.aiCores > 0 && chip.megahertz > 0;
    const WorkByOp work(rank);
    const KernelRates rates = knowsChip ? rateKernels(rank, chip, work, out) : KernelRates();
    Table modules = moduleTable(rank, work, rates);
    const bool hasRows = !rates.kernels.empty() || !modules.empty();
    out.toRoot(RankSummary{knowsChip, hasRows, effortsOf(rates)});
    if (!hasRows) return;
    out.emit(kernelRows(rank, rates));
    out.emit(std::move(modules));
  }

  void reduce(Cluster& cluster) override {
    std::map<std::string, Effort> byOp;
    std::vector<std::pair<int, Shortfall>> unrated;
    bool hasRows = false;
    for (const Message& message : cluster.summaries()) {
      const auto summary = message.as<RankSummary>();
      hasRows = hasRows || summary.hasRows;
      for (const auto& [op, effort] : summary.efforts) byOp[op].add(effort);
      if (summary.efforts.empty()) unrated.emplace_back(message.rank, shortfallOf(summary));
    }
    if (!hasRows) throw unrated.front().second.obstacle();
    for (const auto& [rank, shortfall] : unrated) {
      cluster.notify({.rank = rank,
                      .cause = tr("operator_mfu has no rates: no {}",
                                  "operator_mfu 无法计算：没有{}", shortfall.what),
                      .remedy = shortfall.remedy});
    }
    sayUtilisation(byOp, cluster);
  }
};

const Registration<OperatorMfu> registration({
    .name = "operator_mfu",
    .category = "Computation",
    .summary = "The share of the chip's peak FLOPS that each kernel and module reaches",
    .needs = Part::Kernels,
    .wants = kModuleNeeds | kModuleWants | Part::Hardware,
    .tables = {kKernels, kModules},
});

}  // namespace
}  // namespace rankscope::recipes
