// The tables that describe the job: its hosts, devices and parallel sizes.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "cluster/modes.hpp"
#include "cluster/rank_order.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::cluster {
namespace {

const Schema kHostInfo = declareTable({
    .name = "HostInfo",
    .meaning = "A host",
    .columns = {{"hostUid", ColumnType::Text, "", "Its unique id"},
                {"hostName", ColumnType::Text, "", "Its name"}},
});

const Schema kRankDeviceMap = declareTable({
    .name = "RankDeviceMap",
    .meaning = "A device of a rank",
    .columns = {{"rankId", ColumnType::Integer, "", "The rank"},
                {"deviceId", ColumnType::Integer, "", "The device on its host"},
                {"hostUid", ColumnType::Text, "", "The host"},
                {"profilePath", ColumnType::Text, "", "The rank's dump"}},
});

const Schema kBaseInfo = declareTable({
    .name = "ClusterBaseInfo",
    .meaning = "A fact about the job",
    .columns = {{"key", ColumnType::Text, "", "`distributed_args`"},
                {"value", ColumnType::Text, "", "Its JSON text"}},
});

/// As recorded, with what Insight cannot do without: an axis that is not named has size 1.
std::string completeArguments(const ParallelSizes& sizes) {
  const auto recorded = nlohmann::ordered_json::parse(sizes.json);
  auto arguments = recorded;
  arguments["context_parallel_size"] = std::max(sizes.context, 1);
  arguments["expert_model_parallel_size"] = std::max(sizes.expert, 1);
  if (sizes.world == 0) arguments["world_size"] = std::llround(sizes.product());
  auto& sequence = arguments["sequence_parallel"];
  const std::string spelled = sequence.dump();
  sequence = spelled == "1" || containsIgnoringCase(spelled, "true");
  return arguments == recorded ? sizes.json : arguments.dump();
}

/// Insight takes this table to mean the order tp-cp-dp-pp. Only without it does it infer the
/// order and three of the sizes from the ranks' indexes. Empty if it is better off with the table.
Text objectionToBaseInfo(const Topology& topology) {
  const ParallelSizes& sizes = *topology.sizes;
  if (std::min({sizes.tensor, sizes.pipeline, sizes.data}) == 0) {
    return tr("distributed_args lacks the tensor, pipeline or data-parallel size",
              "distributed_args 缺少 TP、PP 或 DP 的大小");
  }
  const bool isMisread = sizes.context <= 1 && !follows(topology, RankOrder::TpCpDpPp) &&
                         follows(topology, RankOrder::TpCpPpDp);
  return isMisread ? tr("the ranks are numbered tp-pp-dp", "rank 按 tp-pp-dp 顺序编号") : Text();
}

void emitBaseInfo(Cluster& cluster) {
  const Topology& topology = topologyOf(cluster);
  if (!topology.sizes) return;
  if (const Text objection = objectionToBaseInfo(topology); !objection.empty()) {
    return cluster.notify(
        {.severity = Severity::Note,
         .cause =
             tr("{}, so ClusterBaseInfo is left out and MindStudio Insight goes by the indexes",
                "{}，因此不输出 ClusterBaseInfo，MindStudio Insight 将按各 rank 的索引排布",
                objection)});
  }
  Table base(kBaseInfo);
  base.add("distributed_args", completeArguments(*topology.sizes));
  cluster.emit(std::move(base));
}

class JobInfo final : public Analysis {
 public:
  explicit JobInfo(const Settings& settings) : hasTables_(exportsTables(settings)) {}

  void reduce(Cluster& cluster) override {
    Table hosts(kHostInfo);
    Table devices(kRankDeviceMap);
    std::set<std::string_view> listed;
    for (const RankInfo& rank : cluster.ranks()) {
      if (rank.hostUid.empty() || rank.devices.empty()) continue;
      if (listed.insert(rank.hostUid).second) hosts.add(rank.hostUid, rank.hostName);
      for (const DeviceId device : rank.devices) {
        devices.add(rank.rank, device, rank.hostUid, rank.path);
      }
    }
    if (!hosts.empty()) {
      cluster.emit(std::move(hosts));
      cluster.emit(std::move(devices));
    }
    if (hasTables_) emitBaseInfo(cluster);
  }

 private:
  bool hasTables_;
};

const Registration<JobInfo> registration({
    .name = kJobInfo,
    .tables = {kHostInfo, kRankDeviceMap, kBaseInfo},
    .after = {kTopology},
});

}  // namespace
}  // namespace rankscope::cluster
