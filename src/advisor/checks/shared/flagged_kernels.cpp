#include "advisor/checks/shared/flagged_kernels.hpp"

#include "rankscope/ranking.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::advisor {
namespace {

constexpr std::size_t kNamed = 10;
constexpr std::size_t kQuoted = 3;

std::string costliestKernels(const RankView& rank, const std::vector<Row>& rows) {
  const std::vector<std::uint32_t>& signatures = rank.signatures();
  std::vector<Ns> times(signatures.size(), -1);
  std::vector<Row> firsts;
  for (const Row row : rows) {
    Ns& time = times[signatures[row]];
    if (time < 0) firsts.push_back(row);
    time = std::max<Ns>(time, 0) + rank->kernels[row].span.length();
  }
  keepLargest(firsts, kQuoted, [&](Row row) { return times[signatures[row]]; });
  std::string list;
  for (const Row row : firsts) {
    appendItem(list, fmt::format("{} {:.3f} ms", nameAndShapes(rank->kernels[row]),
                                 msFromNs(times[signatures[row]])));
  }
  return list;
}

}  // namespace

Hit hitOfKernels(const RankView& rank, std::vector<Row>& rows, const Text& problem) {
  Hit hit{.examined = rank.deviceTime()};
  for (const Row row : rows) hit.found.add(rank->kernels[row]);
  hit.problem = problem + tr(" That is {:.3f} ms, {:.2f}% of the time of all operators. Longest "
                             "in all: {}.",
                             "共耗时 {:.3f} ms，占全部算子耗时的 {:.2f}%。总耗时最长的是：{}。",
                             msFromNs(hit.found.time), 100 * ratio(hit.found.time, hit.examined),
                             costliestKernels(rank, rows));
  keepLargest(rows, rank.evidenceRows(), [&](Row row) { return rank->kernels[row].span.length(); });
  hit.problem += listedOf(rows.size(), hit.found.count);
  return hit;
}

void adviseTuning(const RankView& rank, const std::vector<Row>& rows, Hit& hit) {
  for (const Row row : rows) {
    const std::string_view name = rank->kernels[row].name.view();
    if (std::ranges::count(hit.kernelsToTune, name) == 0) hit.kernelsToTune.emplace_back(name);
    if (hit.kernelsToTune.size() == kNamed) break;
  }
  hit.remedies.push_back(
      tr("Tune the longest of them with AOE: aoe --job_type=2 --model_path=<operator dump> "
         "--tune_ops_file=<the operator_tuning_file written with this report>.",
         "请用 AOE 调优其中耗时最长的算子：aoe --job_type=2 --model_path=<算子 dump 目录> "
         "--tune_ops_file=<随本报告生成的 operator_tuning_file>。"));
}

Columns tensorColumns() {
  return {{"input_shapes"},  {"input_data_types"},  {"input_formats"},
          {"output_shapes"}, {"output_data_types"}, {"output_formats"}};
}

void addKernelRow(Table& table, std::initializer_list<Cell> before, const Kernel& kernel,
                  std::initializer_list<Cell> after) {
  std::vector<Cell> cells;
  cells.reserve(table.schema().columns.size());
  cells.assign(before);
  for (const Tensors& tensors : {kernel.inputs, kernel.outputs}) {
    cells.insert(cells.end(), {tensors.shapes, tensors.dataTypes, tensors.formats});
  }
  cells.insert(cells.end(), after);
  table.addRow(cells);
}

}  // namespace rankscope::advisor
