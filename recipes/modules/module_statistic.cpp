// Device time by the module and op that issued it, forward and backward.
#include <algorithm>
#include <map>

#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "recipes/modules/module_rows.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

constexpr const char* kRecipe = "module_statistic";

const Schema kModules = declareTable(
    {"ModuleStatistic", "The calls of one op at one position in a module, on one rank",
     joined({moduleColumns({"parentModule", "module", "opName", "kernelList",
                            "totalKernelDuration(ns)", "avgKernelDuration(ns)", "opCount"}),
             {{.name = "rankID",
               .type = ColumnType::Integer,
               .meaning = "The rank",
               .textHidden = true}}}),
     "ModuleStatistic/module_statistic_{rankID}.xlsx"});

using TimeByModule = std::vector<std::pair<std::string, double>>;

class ModuleStatistic final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    const std::vector<ModuleRow> rows =
        moduleRows(rank, WorkByOp(rank), Passes::ForwardAndBackward);
    if (rows.empty()) return out.toRoot(std::optional<TimeByModule>());
    Table table(kModules);
    std::map<std::string, double> times;
    for (const ModuleRow& row : rows) {
      table.add(row.parent, row.module, row.op, row.kernels, row.duration, row.meanDuration(),
                row.calls.size(), rank.info.rank);
      times[row.module] += row.duration;
    }
    out.emit(std::move(table));
    out.toRoot(std::optional(TimeByModule(times.begin(), times.end())));
  }

  void reduce(Cluster& cluster) override {
    std::map<std::string, double> times;
    double total = 0;
    for (const auto& ofRank : summariesDespite<TimeByModule>(noModules(), cluster, kRecipe)) {
      for (const auto& [module, time] : ofRank.second) {
        times[module] += time;
        total += time;
      }
    }
    TimeByModule modules(times.begin(), times.end());
    std::ranges::stable_sort(modules, std::greater(), &TimeByModule::value_type::second);
    cluster.say(
        tr("module_statistic: {} modules take {:.1f} ms of device time on all ranks together",
           "module_statistic：所有 rank 共 {} 种模块，device 耗时合计 {:.1f} ms", modules.size(),
           msFromNs(total)));
    for (const auto& [module, time] : leading(modules)) {
      cluster.say(Text::verbatim(fmt::format("  {:4.1f}%  {}", percent(time, total), module)));
    }
  }
};

const Registration<ModuleStatistic> registration({
    .name = kRecipe,
    .category = "Breakdown",
    .summary = "Device time by model module and op, forward and backward",
    .needs = kModuleNeeds,
    .wants = kModuleWants,
    .tables = {kModules},
});

}  // namespace
}  // namespace rankscope::recipes
