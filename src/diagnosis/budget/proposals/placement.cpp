// Tensor-parallel groups that cross hosts, though they would fit into one.
#include <algorithm>

#include "diagnosis/budget/axes.hpp"
#include "diagnosis/budget/proposal.hpp"
#include "model/order_statistics.hpp"
#include "model/rank_list.hpp"

namespace rankscope::diagnosis {
namespace {

/// Less is bound by latency.
constexpr double kLeastMegabytes = 1;

/// How long collectives spend on the wire, by the links that this job uses.
class Wires {
 public:
  explicit Wires(const Job& job) {
    std::array<std::vector<std::pair<double, double>>, 2> rates;
    std::map<std::tuple<Index, int, OpKind>, int> neighbours;
    for (const LinkMeasure& link : job.steps.rbegin()->second.links) {
      if (link.megabytes < kLeastMegabytes || link.milliseconds <= 0) continue;
      const bool isRemote = link.transport == Transport::Rdma;
      rates[isRemote ? 1 : 0].emplace_back(link.megabytes / link.milliseconds, link.megabytes);
      if (!isRemote) ++neighbours[{link.group, link.source, link.family}];
    }
    const Rule& rules = job.rules["opportunities"];
    local = rates[0].empty() ? rules["hccs_gb_per_s"].number() : weightedMedian(rates[0]);
    remote = rates[1].empty() ? job.rules["slow_link"]["port_gb_per_s"].number()
                              : weightedMedian(rates[1]);
    int rings = 0;
    for (const auto& [key, count] : neighbours) {
      const Group& group = job.peers.groups[std::get<0>(key)];
      if (!group.isPointToPoint && perHost(group, job) > 2) rings += count == 1 ? 1 : -1;
    }
    isRing_ = rings > 0;
  }

  /// The most ranks that the group has on one host.
  static double perHost(const Group& group, const Job& job) {
    std::map<int, int> counts;
    int most = 1;
    for (const int rank : group.reporting) {
      if (job.peers.roles.contains(rank)) most = std::max(most, ++counts[job.peers.of(rank).host]);
    }
    return most;
  }

  /// Milliseconds for a megabyte of the tensor. In a mesh each rank exchanges a share with all on
  /// its host at once, and then passes that share round a ring of hosts.
  double timeOf(double size, double onHost) const {
    if (isRing_) return (1 - 1 / size) / (onHost < size ? std::min(local, remote) : local);
    return ((onHost > 1 ? 1 / local : 0) + (1 - onHost / size) / remote) / onHost;
  }

  double local = 0;  ///< GB/s of one link, as is the next
  double remote = 0;

 private:
  bool isRing_ = false;
};

/// On the group's mean rank, in the mean step.
double meanOf(double GroupTransfer::*member, Index group, const Job& job) {
  double total = 0;
  for (const auto& entry : job.steps) total += entry.second.transfers[group].*member;
  return total / static_cast<double>(job.steps.size() * job.peers.groups[group].reporting.size());
}

/// The factor on the group's transfers with `onHost` of its ranks on each host. What they take
/// beyond their time on the wire stays.
double scaleOf(Index index, double onHost, const Wires& wires, const Job& job) {
  const Group& group = job.peers.groups[index];
  const auto size = static_cast<double>(group.members.size());
  const double before = wires.timeOf(size, Wires::perHost(group, job));
  const double tensors = meanOf(&GroupTransfer::megabytes, index, job) / (1 - 1 / size);
  const double total = meanOf(&GroupTransfer::total, index, job);
  const double onWire =
      tensors > 0 && total > 0 ? std::min(1.0, 1e6 * tensors * before / total) : 1;
  return 1 - onWire * (1 - wires.timeOf(size, onHost) / before);
}

/// A rank whose host is not known has one of its own, so only names or links prove a crossing.
bool crossesHosts(Index index, const std::set<Index>& usingRdma, const Job& job) {
  std::set<std::string_view> names;
  for (const int rank : job.peers.groups[index].reporting) {
    if (job.peers.roles.contains(rank))
      names.insert(job.topology.hosts[job.peers.of(rank).host].name);
  }
  names.erase("");
  return names.size() > 1 || usingRdma.contains(index);
}

}  // namespace

std::vector<Proposal> proposePlacement(const Job& job) {
  std::set<Index> usingRdma;
  for (const LinkMeasure& link : job.steps.rbegin()->second.links) {
    if (link.transport == Transport::Rdma) usingRdma.insert(link.group);
  }
  std::size_t hostSize = 0;
  for (const Host& host : job.topology.hosts) hostSize = std::max(hostSize, host.ranks.size());
  const std::vector<Group>& groups = job.peers.groups;
  std::vector<Index> crossing;
  for (Index index = 0; index < std::ssize(groups); ++index) {
    if (groups[index].members.size() <= hostSize && splitsLayers(groups[index], job.peers) &&
        crossesHosts(index, usingRdma, job))
      crossing.push_back(index);
  }
  if (crossing.empty()) return {};

  const Wires wires(job);
  const Group& shown = groups[crossing.front()];
  const std::size_t width = shown.members.size();
  Edit edit;
  std::set<int> ranks;
  for (const Index index : crossing) {
    edit.transferScales[index] =
        scaleOf(index, static_cast<double>(groups[index].members.size()), wires, job);
    ranks.insert(groups[index].reporting.begin(), groups[index].reporting.end());
  }
  // The replicas that shared those hosts have to make room.
  const auto room = static_cast<double>(std::max<std::size_t>(1, hostSize / width));
  for (Index index = 0; index < std::ssize(groups); ++index) {
    const Group& group = groups[index];
    if (joinsReplicas(group, job.peers) && Wires::perHost(group, job) > room &&
        ranks.contains(group.reporting.front()))
      edit.transferScales[index] = scaleOf(index, room, wires, job);
  }
  const double time = msFromNs(meanOf(&GroupTransfer::total, crossing.front(), job));
  const Text remedy = tr(
      "Give each tensor-parallel group {} ranks of one host: number the ranks host by host, "
      "with tensor parallelism as the innermost axis.",
      "请让每个张量并行组的 {} 个 rank 位于同一主机：按主机连续编号，并将张量并行作为最内层维度。",
      width);
  return {{.opportunity = {.kind = OpportunityKind::Placement,
                           .ranks = {ranks.begin(), ranks.end()},
                           .evidence = {tr("The group of {} transfers for {:.1f} ms a step; within "
                                           "a host it would take {:.1f} ms.",
                                           "由 {} 组成的通信域每迭代传输 {:.1f} ms，在主机内约需 "
                                           "{:.1f} ms。",
                                           describeRanks(shown.members), time,
                                           time * edit.transferScales.at(crossing.front()))},
                           .remedy = remedy},
           .edit = edit,
           .loss = tr("Tensor-parallel groups cross hosts.", "张量并行组跨越了主机。"),
           .change = tr("Keeping each within one", "将各组放在同一主机内后，")}};
}

}  // namespace rankscope::diagnosis
