#include "recipes/calibrate_npu_gpu/reports.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "rankscope/columns.hpp"
#include "rankscope/strings.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

/// A text cell that does not apply; a number that does not is null.
constexpr std::string_view kBlank = " ";

Column merging(Column column) {
  column.mergesRuns = true;
  return column;
}

Columns moduleNameColumns(const std::string& prefix) {
  return {merging({prefix + "Parent Module", ColumnType::Text, "", "The modules around it"}),
          merging({prefix + "Module", ColumnType::Text, "", "The module"})};
}

Columns opColumns(const std::string& prefix, bool withShare) {
  const Column share{prefix + "Total Kernel Duration(%)", ColumnType::Text, "%",
                     "Share of all modules' device time: `12.34%`"};
  return joined(
      {{{prefix + "Op Name", ColumnType::Text, "", "The framework op; `None` if there is none"},
        {prefix + "Op Count", ColumnType::Integer, "", "Calls on an NPU, kernels on a GPU"},
        {prefix + "Kernel List", ColumnType::Text, "", "What the op runs on the device"},
        {prefix + "Total Kernel Duration(us)", ColumnType::Real, "us", "Its device time"}},
       withShare ? Columns{share} : Columns{},
       {{prefix + "Avg Kernel Duration(us)", ColumnType::Real, "us", "That time / the count"}}});
}

Schema platformSchema(Platform platform, const std::string& rank) {
  const std::string name = platform == Platform::Npu ? "NPU" : "GPU";
  return declareTable({name + "ProfileRank" + rank,
                       "An op of a module on the " + name + "; with --dump_intermediate_results",
                       joined({moduleNameColumns(""), opColumns("", false)}),
                       fmt::format("CalibrateNpuGpu/{}_report_{}.xlsx", lowerCase(name), rank)});
}

Schema comparisonSchema(const std::string& rank) {
  return declareTable(
      {"CompareProfileReportRank" + rank,
       "The n-th most costly op of a module on the NPU, beside the n-th on the GPU",
       joined({moduleNameColumns("(GPU) "),
               moduleNameColumns("(NPU) "),
               {{"Match Type", ColumnType::Text, "",
                 "`rule` for equal module paths, `fuzzy` for similar ones, else blank"}},
               opColumns("(NPU) ", true),
               opColumns("(GPU) ", true),
               {merging({"(NPU/GPU) Module Time Ratio", ColumnType::Text, "",
                         "The module's NPU time / its GPU time"}),
                merging({"(NPU-GPU,us) Module Time Diff", ColumnType::Real, "us",
                         "The module's NPU time minus its GPU time"})}}),
       "CalibrateNpuGpu/compare_profile_report_" + rank + ".xlsx"});
}

/// One platform's half of a line. Where it has no op, it is named by the module's path.
struct Side {
  const OpTime* op = nullptr;
  std::string_view parent;
  std::string_view module;

  Side(std::string_view path, std::span<const OpTime* const> ops, std::size_t place)
      : op(place < ops.size() ? ops[place] : nullptr),
        parent(op != nullptr ? op->parent : path.substr(0, path.rfind('/'))),
        module(op != nullptr ? op->module : path.substr(path.rfind('/') + 1)) {}
};

struct Line {
  const PairedModule* module;
  Side npu;
  Side gpu;

  std::optional<double> difference() const {
    return module->isMatched() ? std::optional(module->npuUs - module->gpuUs) : std::nullopt;
  }
  std::string_view matchType() const {
    if (npu.op == nullptr || !module->isMatched()) return kBlank;
    return npuPath(*npu.op) == module->path ? "rule" : "fuzzy";
  }
  /// By GPU parent, then by difference and GPU time descending; what lacks them comes last.
  auto order() const {
    constexpr double kLeast = std::numeric_limits<double>::lowest();
    return std::tuple(gpu.parent, -difference().value_or(kLeast),
                      -(gpu.op != nullptr ? gpu.op->duration : kLeast));
  }
};

/// `share` keeps the text of one of the cells.
void appendOpCells(const OpTime* op, double allUs, std::string& share, std::vector<Cell>& cells) {
  if (op == nullptr) {
    cells.insert(cells.end(), {kBlank, {}, kBlank, {}, kBlank, {}});
    return;
  }
  share = allUs == 0 ? std::string(kBlank) : fmt::format("{:.2f}%", percent(op->totalUs(), allUs));
  cells.insert(cells.end(), {op->op, op->count, op->kernels, op->totalUs(), share, op->meanUs()});
}

}  // namespace

std::vector<Schema> calibrationTables() {
  return {comparisonSchema("*"), platformSchema(Platform::Npu, "*"),
          platformSchema(Platform::Gpu, "*")};
}

Table platformReport(Platform platform, int rank, const OpTimes& rows) {
  Table table(platformSchema(platform, std::to_string(rank)));
  for (const OpTime& row : rows) {
    table.add(row.parent, row.module, row.op, row.count, row.kernels, row.totalUs(), row.meanUs());
  }
  return table;
}

Table comparisonReport(int rank, std::span<const PairedModule> modules) {
  std::vector<Line> lines;
  double npuUs = 0;
  double gpuUs = 0;
  for (const PairedModule& module : modules) {
    npuUs += module.npuUs;
    gpuUs += module.gpuUs;
    for (std::size_t place = 0; place < std::max(module.npu.size(), module.gpu.size()); ++place) {
      lines.push_back(
          {&module, {module.path, module.npu, place}, {module.path, module.gpu, place}});
    }
  }
  std::ranges::stable_sort(lines, {}, &Line::order);

  Table table(comparisonSchema(std::to_string(rank)));
  for (const Line& line : lines) {
    const PairedModule& module = *line.module;
    std::vector<Cell> cells{line.gpu.parent, line.gpu.module, line.npu.parent, line.npu.module,
                            line.matchType()};
    std::string npuShare;
    std::string gpuShare;
    appendOpCells(line.npu.op, npuUs, npuShare, cells);
    appendOpCells(line.gpu.op, gpuUs, gpuShare, cells);
    const std::string ratio = module.isMatched() && module.gpuUs > 0
                                  ? fmt::format("{:.2f}", module.npuUs / module.gpuUs)
                                  : std::string(kBlank);
    cells.insert(cells.end(), {ratio, line.difference()});
    table.addRow(cells);
  }
  return table;
}

}  // namespace rankscope::recipes
