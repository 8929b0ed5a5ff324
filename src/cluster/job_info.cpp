// The tables that describe the job: its hosts, devices and parallel sizes.
#include <set>

#include "cluster/modes.hpp"
#include "rankscope/registry.hpp"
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

class JobInfo final : public Analysis {
 public:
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

    // Insight infers the sizes from the ranks' indexes only if this table is absent.
    const std::optional<ParallelSizes>& sizes = topologyOf(cluster).sizes;
    if (!sizes) return;
    Table base(kBaseInfo);
    base.add("distributed_args", sizes->json);
    cluster.emit(std::move(base));
  }
};

const Registration<JobInfo> registration({
    .name = kJobInfo,
    .tables = {kHostInfo, kRankDeviceMap, kBaseInfo},
    .after = {kTopology},
});

}  // namespace
}  // namespace rankscope::cluster
