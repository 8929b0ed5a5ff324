#include "simulate/random/visibility.hpp"

#include <algorithm>

#include "simulate/faults.hpp"

namespace rankscope::simulation {
namespace {

bool isCaptured(const Scenario& job, int rank) {
  return std::ranges::count(job.absentRanks, rank) == 0;
}

bool hasEvenWork(const Scenario& job) {
  return job.sequenceSpread == 0 && job.documents == 0 && job.expert == 1;
}

bool hasShapes(const Scenario& job) {
  return job.level != Level::Level0 && job.producer != Producer::MsMonitor;
}

bool recordsCause(const Scenario& job, const Fault& fault) {
  if (traitsOf(fault.cause).onLinks) return hasShapes(job);
  if (job.summariesOnly) return false;
  // msMonitor has each kernel's core, which Level0 lacks.
  if (fault.cause == Cause::Memory)
    return hasShapes(job) || (job.producer == Producer::MsMonitor && hasEvenWork(job));
  if (fault.cause != Cause::Compute) return job.format == DumpFormat::Db || job.trace;
  // Attention's time follows the data, where documents are packed or contexts cached.
  const bool attentionVaries = job.documents > 0 || job.workload == Workload::Decode;
  return (hasShapes(job) || hasEvenWork(job)) &&
         !(attentionVaries && fault.kernels == "FlashAttention");
}

/// All stages run the same layer, but without shapes only a rank's own stage is known to.
bool hasHealthyPeer(const Job& job, const Fault& fault, const std::vector<int>& struck) {
  const Layout& layout = job.layout();
  return std::ranges::any_of(layout.groupOf(0, Role::World).members(), [&](int rank) {
    return isCaptured(job.scenario(), rank) && !std::ranges::binary_search(struck, rank) &&
           (fault.cause != Cause::Dataloader || layout.readsData(rank)) &&
           (hasShapes(job.scenario()) || layout.stageOf(rank) == layout.stageOf(struck.front()));
  });
}

/// Start-up hides a fault of the first step, and a staggered capture lacks some steps of some
/// ranks.
bool strikesCapturedSteps(const Job& job, const Fault& fault) {
  if (fault.cause == Cause::Thermal && job.steps() < 3) return false;
  if (!fault.step) return true;
  return job.scenario().stagger == 0 && *fault.step >= job.stepId(job.firstSteadyStep());
}

/// Whether `links` are just all the RDMA links of one `target` of that `kind`.
bool areAllOf(const std::vector<RankPair>& links, const std::vector<RankPair>& remote,
              FaultKind kind, int target) {
  std::vector<RankPair> own = remote;
  std::erase_if(own, [&](RankPair link) {
    return !liesOn({.kind = kind, .target = target}, link.first, link.second);
  });
  return own == links;
}

bool hasSmallerExplanation(const Fault& fault, const std::vector<RankPair>& slow,
                           const std::vector<RankPair>& remote) {
  if (fault.kind == FaultKind::Link) return false;
  if (slow.size() < 2) return true;
  for (const int end : {slow.front().first, slow.front().second}) {
    if (fault.kind != FaultKind::Port && areAllOf(slow, remote, FaultKind::Port, end)) return true;
    const bool isTarget = fault.kind == FaultKind::Uplink && hostOf(end) == fault.target;
    if (!isTarget && areAllOf(slow, remote, FaultKind::Uplink, hostOf(end))) return true;
  }
  return false;
}

/// The bulk transfers over a link in the first step, in both directions.
std::vector<Ns> transferTimes(const Job& job, const Fault& link) {
  std::vector<Ns> times;
  for (const int end : {link.target, link.otherEnd}) {
    for (const BulkTransfer& transfer : bulkTransfers(job, end, 0)) {
      if (liesOn(link, end, transfer.peer)) times.push_back(transfer.duration);
    }
  }
  return times;
}

bool canShowLinks(const Job& job, const Fault& fault) {
  constexpr std::size_t kLeastHealthyLinks = 3;
  constexpr std::size_t kLeastTransfers = 4;
  const bool remote =
      fault.kind != FaultKind::Link || hostOf(fault.target) != hostOf(fault.otherEnd);
  std::vector<RankPair> comparable = bulkLinks(job);
  std::erase_if(comparable, [&](RankPair link) {
    return (hostOf(link.first) != hostOf(link.second)) != remote ||
           !isCaptured(job.scenario(), link.first) || !isCaptured(job.scenario(), link.second);
  });
  const std::vector<RankPair> slow = linksOf(fault, job);
  if (slow.empty() || !std::ranges::includes(comparable, slow)) return false;
  // A stall differs from a low bandwidth only by the transfers that it spares.
  if (fault.cause == Cause::Retransmission &&
      (!remote || transferTimes(job, fault).size() < kLeastTransfers))
    return false;
  return comparable.size() >= slow.size() + kLeastHealthyLinks &&
         !hasSmallerExplanation(fault, slow, comparable);
}

/// Noise is cut at 3.5 deviations, so this is twice the widest gap between two healthy parts.
double beyond(double deviation) {
  return 1 + 14 * deviation;
}

double leastSize(const Job& job, const Fault& fault) {
  const Scenario& scenario = job.scenario();
  const double slowestHost =
      (1 + scenario.hostSpread) * (1 + 7 * std::max(scenario.processSpread, scenario.hostJitter));
  switch (fault.cause) {
    case Cause::Compute:
    case Cause::Frequency:
    case Cause::Thermal:
      return std::max(1.08, beyond(scenario.kernelNoise / 3));
    case Cause::Memory:
      return 1.3 * (1 + scenario.contention);
    case Cause::Dispatch:
      return 1.2 * slowestHost;
    case Cause::Neighbour:
      // Its bursts cover a third of the calls.
      return 1 + 3 * (1.2 * slowestHost - 1);
    case Cause::Bandwidth:
      return std::max(1.25, beyond(scenario.linkSpread));
    case Cause::Retransmission:
      return msFromNs(std::ranges::max(transferTimes(job, fault)));
    default:
      return 3 * scenario.shortGcMs;
  }
}

double mostSize(Cause cause) {
  if (cause == Cause::Compute || cause == Cause::Memory) return 5;
  return traitsOf(cause).stalls ? traitsOf(cause).most : 40;
}

}  // namespace

bool canShow(const Job& job, const Fault& fault) {
  const Scenario& scenario = job.scenario();
  if (!recordsCause(scenario, fault) || !strikesCapturedSteps(job, fault)) return false;
  const std::vector<int> struck = ranksOf(fault, job);
  const bool isHost = fault.kind == FaultKind::Host || fault.kind == FaultKind::Uplink;
  if (struck.empty() || (isHost && struck.size() != kDevicesPerHost)) return false;
  if (!std::ranges::all_of(struck, [&](int rank) { return isCaptured(scenario, rank); }))
    return false;
  return traitsOf(fault.cause).onLinks ? canShowLinks(job, fault)
                                       : hasHealthyPeer(job, fault, struck);
}

bool standsOut(const Job& job, const Fault& fault) {
  const double size = fault.size.value_or(0);
  return leastSize(job, fault) <= size && size <= mostSize(fault.cause);
}

}  // namespace rankscope::simulation
