// Each rank's CANN calls and kernels as CSV files, for dumps that were parsed to a database only.
#include <algorithm>
#include <numeric>

#include "rankscope/pooled.hpp"
#include "rankscope/registry.hpp"
#include "recipes/data/destination.hpp"
#include "recipes/data/kernel_details.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

constexpr const char* kFolder = "ExportSummary";

const Schema kApiStatistic = declareTable({
    .name = "api_statistic",
    .meaning = "In a rank's `api_statistic.csv`: the CANN calls of one name",
    .columns = {{"API Name", ColumnType::Text, "", "The call"},
                {"Total Time(ns)", ColumnType::Integer, "ns", "Their summed duration on the host"},
                {"Count", ColumnType::Integer, "", "The number of calls"},
                {"Avg Time(ns)", ColumnType::Real, "ns", "Total / count"},
                {"Min Time(ns)", ColumnType::Integer, "ns", "The shortest"},
                {"Max Time(ns)", ColumnType::Integer, "ns", "The longest"}},
});

Table apiStatistic(const RankProfile& rank) {
  struct Api {
    std::string_view name;
    Ns total;
    const std::vector<Ns>* durations;
  };
  DurationGroups byName;
  for (const CannCall& call : rank.cannCalls) byName.add({call.name}, call.span.length());
  std::vector<Api> apis;
  for (const auto& [key, durations] : byName.groups()) {
    apis.push_back({key[0].viewOr(kNotAvailable), std::reduce(durations.begin(), durations.end()),
                    &durations});
  }
  std::ranges::sort(apis, {}, [](const Api& api) { return std::pair(-api.total, api.name); });

  Table table(kApiStatistic);
  for (const auto& [name, total, durations] : apis) {
    const auto [least, most] = std::ranges::minmax(*durations);
    table.add(name, total, durations->size(),
              static_cast<double>(total) / static_cast<double>(durations->size()), least, most);
  }
  return table;
}

class ExportSummary final : public Analysis {
 public:
  explicit ExportSummary(const Settings& settings) : destination_(settings) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    const auto write = [&](const Schema& schema, const Batches& rows) {
      const auto file = ownFolder(rank.info) / (schema->name + ".csv");
      out.toRoot(destination_.writeCsv(rows, kFolder, file, rank.info.rank, out));
    };
    if (!rank.cannCalls.empty())
      write(kApiStatistic, [&](const auto& consume) { consume(apiStatistic(rank)); });
    if (const Batches details = kernelDetails(rank)) write(kernelDetailsSchema(), details);
  }

  void reduce(Cluster& cluster) override {
    const std::span<const Message> files = cluster.summaries();
    if (files.empty()) {
      throw CannotRun(
          tr("the dumps have no kernels and no CANN calls", "数据中没有算子和 CANN 调用"),
          settingFor(Part::Kernels));
    }
    const auto written = std::ranges::count_if(files, &Message::as<bool>);
    cluster.say(tr("export_summary: {} CSV files for {} ranks, written {}",
                   "export_summary：{} 个 CSV 文件（共 {} 个 rank），已写入{}", written,
                   cluster.ranks().size(), destination_.describe(kFolder)));
    if (written == std::ssize(files)) return;
    cluster.say(
        tr("  {} existing files are kept", "  保留了 {} 个已有文件", std::ssize(files) - written));
  }

 private:
  Destination destination_;
};

const Registration<ExportSummary> registration({
    .name = "export_summary",
    .category = "Data",
    .summary = "Writes each rank's api_statistic.csv and kernel_details.csv",
    .wants = Part::Kernels | Part::KernelCounters | Part::CommOps | Part::Tasks | Part::CannCalls,
    .options = {inPlaceOption()},
    .tables = {kApiStatistic, kernelDetailsSchema()},
    .files = {std::string(kFolder) + "/*api_statistic.csv",
              std::string(kFolder) + "/*kernel_details.csv"},
});

}  // namespace
}  // namespace rankscope::recipes
