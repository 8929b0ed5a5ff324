// Each op's time and bandwidth, with totals per group, as tables.
#include "cluster/labels.hpp"

#include <algorithm>
#include "cluster/modes.hpp"
#include "cluster/op_totals.hpp"
#include "cluster/recipe_form.hpp"
#include "rankscope/registry.hpp"

namespace rankscope::cluster {
namespace {

constexpr ColumnType kReal = ColumnType::Real;

Schema opTable(std::string name, std::string meaning, const std::vector<Column>& values) {
  TableSchema schema{std::move(name),
                     std::move(meaning),
                     {{"step", ColumnType::Text, "", "`step13`, or `step` without step marks"},
                      {"rank_id", ColumnType::Integer, "", "The rank"},
                      {"hccl_op_name", ColumnType::Text, "", "The op, or `Total Op Info`"},
                      {"group_name", ColumnType::Text, "", "The group's hash"}}};
  schema.columns.insert(schema.columns.end(), values.begin(), values.end());
  return declareTable(std::move(schema));
}

const Schema kTime = opTable(
    "ClusterCommunicationTime", "An op on a rank, or the total of its group",
    {{"start_timestamp", kReal, "us", "Start, since the epoch; 0 on totals"},
     {"elapsed_time", kReal, "ms", "Duration"},
     {"transit_time", kReal, "ms", "Moving data on the main plane"},
     {"wait_time", kReal, "ms", "Waiting for other ranks, as the profiler saw it"},
     {"synchronization_time", kReal, "ms", "The wait before the first transit"},
     {"idle_time", kReal, "ms", "Neither transit nor wait"},
     {"synchronization_time_ratio", kReal, "", "Synchronization / (synchronization + transit)"},
     {"wait_time_ratio", kReal, "", "Wait / (wait + transit)"}});

const Schema kBandwidth = opTable(
    "ClusterCommunicationBandwidth", "One packet size of one transport of an op or a total",
    {{"band_type", ColumnType::Text, "", "The transport; `SDMA` sums `HCCS`, `PCIE` and `SIO`"},
     {"transit_size", kReal, "MB", "Moved by the transport, in packets of all sizes"},
     {"transit_time", kReal, "ms", "The time that took"},
     {"bandwidth", kReal, "GB/s", "Size / time"},
     {"large_packet_ratio", kReal, "", "Share of packets above 32 MB (RDMA: 0.5 MB)"},
     {"package_size", kReal, "MB", "The packet size of this row"},
     {"count", ColumnType::Integer, "", "Packets of that size"},
     {"total_duration", kReal, "ms", "Their summed time"}});

template <Form form>
class TimeTables final : public Analysis {
 public:
  static const std::vector<Schema>& schemas() {
    static const std::vector<Schema> schemas{
        inForm(form, kTime, "CommunicationTimeSum/cluster_communication_time.csv"),
        inForm(form, kBandwidth, "CommunicationTimeSum/cluster_communication_bandwidth.csv")};
    return schemas;
  }

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    Table times(schemas()[0]);
    Table bandwidths(schemas()[1]);
    const std::vector<GroupOps> groups = opsByGroup(rank);
    times.reserve(rank.opSummaries.size() + groups.size());
    bandwidths.reserve(rank.opTransfers.size() + 8 * groups.size());
    double elapsedMs = 0;
    for (const GroupOps& group : groups) {
      const std::string step = stepKey(group.step);
      const auto add = [&](std::string_view op, Ns start, const OpDurations& ms,
                           std::span<const OpTransfer> transfers) {
        times.add(step, rank.info.rank, op, group.group.view(), usFromNs(start), ms.elapsed,
                  ms.transit, ms.wait, ms.synchronization, ms.idle, ms.synchronizationRatio(),
                  ms.waitRatio());
        for (const OpTransfer& t : transfers) {
          bandwidths.add(step, rank.info.rank, op, group.group.view(), nameOf(t.transport),
                         t.sizeMb, t.timeMs, t.bandwidth, t.largePacketRatio, t.packetMb,
                         t.packetCount, t.packetTimeMs);
        }
      };
      for (const OpSummary* op : group.ops) {
        add(op->name.view(), op->start, durationsOf(*op), rank.transfersOf(*op));
      }
      add(kTotalOp, 0, group.total, group.totalTransfers);
      elapsedMs += group.total.elapsed;
    }
    if (times.empty()) return;
    out.emit(std::move(times));
    out.emit(std::move(bandwidths));
    if (form == Form::Recipe) out.toRoot(elapsedMs);
  }

  void reduce(Cluster& cluster) override {
    std::vector<std::pair<double, int>> totals;
    for (const Message& message : cluster.summaries())
      totals.emplace_back(message.as<double>(), message.rank);
    if (totals.empty()) return;
    const auto [least, most] = std::minmax_element(totals.begin(), totals.end());
    cluster.say(
        tr("communication_time_sum: ops take from {:.1f} ms on rank {} to {:.1f} ms on rank {}",
           "communication_time_sum：通信总耗时最少 {:.1f} ms（rank {}），最多 {:.1f} ms（rank {}）",
           least->first, least->second, most->first, most->second));
  }
};

const Registration<TimeTables<Form::Mode>> tables({
    .name = kTimeTables,
    .wants = Part::OpSummaries,
    .tables = {kTime, kBandwidth},
});

const Registration<TimeTables<Form::Recipe>> recipe({
    .name = "communication_time_sum",
    .category = kCommunicationCategory,
    .summary = "Time and bandwidth of each op, with totals per group",
    .needs = Part::OpSummaries,
    .tables = TimeTables<Form::Recipe>::schemas(),
    .alsoWrites = {kGroupRecipe},
});

}  // namespace
}  // namespace rankscope::cluster
