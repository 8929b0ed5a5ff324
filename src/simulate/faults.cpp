#include "simulate/faults.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "rankscope/error.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::simulation {
namespace {

/// The ops of `step` that move bulk data over the link, in either direction.
std::vector<Place> trafficOver(const Job& job, const Fault& link, int step) {
  std::vector<Place> places;
  for (const auto& [from, to] :
       {std::pair(link.target, link.otherEnd), {link.otherEnd, link.target}}) {
    for (const BulkTransfer& transfer : bulkTransfers(job, from, step)) {
      if (transfer.peer == to) places.push_back(transfer.place);
    }
  }
  return places;
}

/// Packets are lost now and then: one transfer in every run of eight waits for a timeout.
std::vector<Place> chooseStalls(const Job& job, const Fault& link) {
  constexpr std::size_t kRun = 8;
  std::vector<Place> stalls;
  for (int step = 0; step < job.steps(); ++step) {
    const std::vector<Place> traffic = trafficOver(job, link, step);
    Noise noise = job.noise(Source::Fault, link.target, link.otherEnd, step);
    for (std::size_t first = 0; first < traffic.size(); first += kRun) {
      stalls.push_back(traffic[first + noise.below(std::min(kRun, traffic.size() - first))]);
    }
  }
  std::sort(stalls.begin(), stalls.end());
  return stalls;
}

void checkLink(const Job& job, const Fault& link) {
  if (trafficOver(job, link, 0).empty()) {
    throw UsageError(tr("ranks {} and {} exchange no bulk data",
                        "rank {} 与 {} 之间没有大块数据传输", link.target, link.otherEnd),
                     tr("name two neighbours in a TP, PP or DP group",
                        "请指定 TP、PP 或 DP 组中相邻的两个 rank"));
  }
  if (link.cause == Cause::Retransmission && hostOf(link.target) == hostOf(link.otherEnd)) {
    throw UsageError(
        tr("ranks {} and {} share a host, and only RDMA retransmits",
           "rank {} 与 {} 位于同一主机，而只有 RDMA 会重传", link.target, link.otherEnd),
        tr("name ranks on two hosts", "请指定位于两台主机上的 rank"));
  }
}

void checkKernels(const Job& job, const Fault& fault, int rank) {
  for (const Instruction& instruction : job.instructionsOf(rank)) {
    const auto* kernel = std::get_if<RunKernel>(&instruction.action);
    if (kernel != nullptr && containsIgnoringCase(kernel->spec->type, fault.kernels)) return;
  }
  throw UsageError(
      tr("rank {} runs no kernel of a type like '{}'", "rank {} 没有类型包含“{}”的算子", rank,
         fault.kernels),
      tr("name one such as MatMul or FlashAttention", "请指定 MatMul、FlashAttention 等类型"));
}

void checkLinks(const Job& job, const Fault& fault) {
  if (fault.kind == FaultKind::Link) return checkLink(job, fault);
  if (fault.kind == FaultKind::All || !linksOf(fault, job).empty()) return;
  throw UsageError(
      tr("no bulk data crosses that {}", "没有大块数据经过该 {}", traitsOf(fault.kind).name),
      tr("choose one between hosts that share a TP, PP or DP group",
         "请选择位于同一 TP、PP 或 DP 组的主机之间的目标"));
}

void checkRanks(const Job& job, const Fault& fault, const std::vector<int>& ranks) {
  if (ranks.empty()) {
    throw UsageError(
        tr("{} {} reads no data", "{} {} 不读取数据", traitsOf(fault.kind).name, fault.target),
        tr("name the first rank of a TP group on the first or the last stage of a training job",
           "请指定训练作业首个或末个流水线阶段上某个 TP 组的第一个 rank"));
  }
  if (!fault.kernels.empty()) checkKernels(job, fault, ranks.front());
}

int lowered(int megahertz, double factor) {
  constexpr int kMegahertzStep = 10;
  return std::max(1, static_cast<int>(megahertz / factor / kMegahertzStep)) * kMegahertzStep;
}

}  // namespace

bool liesOn(const Fault& fault, int rank, int peer) {
  const bool remote = hostOf(rank) != hostOf(peer);
  const auto [low, high] = std::minmax(fault.target, fault.otherEnd);
  const auto isBehindSwitch = [first = low, last = high](int end) {
    return first <= hostOf(end) && hostOf(end) <= last;
  };
  switch (fault.kind) {
    case FaultKind::Port:
      return remote && (rank == fault.target || peer == fault.target);
    case FaultKind::Uplink:
      return remote && (hostOf(rank) == fault.target || hostOf(peer) == fault.target);
    case FaultKind::Switch:
      return isBehindSwitch(rank) != isBehindSwitch(peer);
    case FaultKind::All:
      return !fault.transport || remote == (fault.transport == Transport::Rdma);
    default:
      return std::min(rank, peer) == low && std::max(rank, peer) == high;
  }
}

std::vector<RankPair> linksOf(const Fault& fault, const Job& job) {
  std::vector<RankPair> links = bulkLinks(job);
  std::erase_if(links, [&](RankPair link) { return !liesOn(fault, link.first, link.second); });
  return links;
}

std::vector<int> ranksOf(const Fault& fault, const Job& job) {
  const Layout& layout = job.layout();
  std::vector<int> ranks;
  switch (fault.kind) {
    case FaultKind::Rank:
    case FaultKind::Port:
      ranks = {fault.target};
      break;
    case FaultKind::Host:
    case FaultKind::Uplink:
      ranks = layout.ranksOnHost(fault.target);
      break;
    case FaultKind::Link:
      return {std::min(fault.target, fault.otherEnd), std::max(fault.target, fault.otherEnd)};
    case FaultKind::Switch: {
      std::set<int> ends;
      for (const auto& [rank, peer] : linksOf(fault, job)) ends.insert({rank, peer});
      return {ends.begin(), ends.end()};
    }
    case FaultKind::All:
      ranks = layout.groupOf(0, Role::World).members();
      break;
  }
  if (fault.cause == Cause::Dataloader) {
    std::erase_if(ranks, [&](int rank) { return !layout.readsData(rank); });
  }
  return ranks;
}

bool strikesIn(const Fault& fault, const Job& job, int rank, int step) {
  if (fault.step) return *fault.step == job.stepId(step);
  if (fault.every == 1) return true;
  const bool rotates = fault.kind == FaultKind::All && !traitsOf(fault.cause).onLinks;
  return step % fault.every ==
         job.noise(Source::Turn, rotates ? rank : fault.target).below(fault.every);
}

double Health::computeFactor(const KernelSpec& kernel) const {
  double factor = 1;
  for (const SlowKernels& slow : slowKernels) {
    if (slow.types.empty() || containsIgnoringCase(kernel.type, slow.types)) factor *= slow.factor;
  }
  return factor;
}

Faults::Faults(const Job& job, std::vector<Fault> faults) : job_(job) {
  for (Fault& fault : faults) {
    const double size = fault.size.value_or(0);
    if (traitsOf(fault.cause).onLinks) {
      checkLinks(job, fault);
      std::vector<Place> stalls;
      if (fault.cause == Cause::Retransmission) stalls = chooseStalls(job, fault);
      onLinks_.push_back({std::move(fault), size, {}, std::move(stalls)});
    } else {
      std::vector<int> ranks = ranksOf(fault, job);
      checkRanks(job, fault, ranks);
      onRanks_.push_back({std::move(fault), size, std::move(ranks), {}});
    }
  }
}

Health Faults::healthOf(int rank, int step) const {
  Health health{.megahertz = job_.scenario().megahertz};
  for (const Active& active : onRanks_) {
    if (std::binary_search(active.ranks.begin(), active.ranks.end(), rank) &&
        strikesIn(active.fault, job_, rank, step))
      weaken(health, active, rank, step);
  }
  return health;
}

void Faults::weaken(Health& health, const Active& active, int rank, int step) const {
  const double size = active.size;
  const auto stall = [&](StallKind kind) {
    addStalls(job_, rank, step, kind, nsFromMs(size), health.stalls);
  };
  switch (active.fault.cause) {
    case Cause::Compute:
      health.slowKernels.push_back({active.fault.kernels, size});
      break;
    case Cause::Frequency:
      health.megahertz = lowered(health.megahertz, size);
      break;
    case Cause::Thermal:
      health.megahertz = lowered(health.megahertz, 1 + (size - 1) * (step + 1) / job_.steps());
      break;
    case Cause::Memory:
      health.memoryFactor *= size;
      break;
    case Cause::Dispatch:
      health.dispatchFactor *= size;
      break;
    case Cause::Neighbour:
      health.burstFactor *= size;
      break;
    case Cause::Gc:
      health.gcPause += nsFromMs(size);
      break;
    case Cause::Dataloader:
      health.dataDelay += nsFromMs(size);
      break;
    case Cause::Allocator:
      return stall(StallKind::Allocator);
    case Cause::Compile:
      return stall(StallKind::Compile);
    case Cause::Checkpoint:
      return stall(StallKind::Checkpoint);
    case Cause::Bandwidth:
    case Cause::Retransmission:
      break;
  }
}

double Faults::linkSlowdown(int rank, int peer, int step) const {
  double factor = 1;
  for (const Active& active : onLinks_) {
    if (active.fault.cause == Cause::Bandwidth && liesOn(active.fault, rank, peer) &&
        strikesIn(active.fault, job_, rank, step))
      factor *= active.size;
  }
  return factor;
}

/// A rank can pass on only what it has received, and buffers absorb some of the delay at each hop.
/// The result is what that adds to the slowdown of the rank's own link.
double Faults::ringSlowdown(const Place& place, const Communicate& op) const {
  const std::vector<int> ring = ringOf(job_.layout().groupOf(place.rank, op.role), place.rank);
  double inherited = 0;
  for (std::size_t i = 1; i < ring.size(); ++i) {
    const double delay = linkSlowdown(ring[i], ring[(i + 1) % ring.size()], place.step) - 1;
    inherited = std::max(inherited, delay) * job_.scenario().ringCoupling;
  }
  return std::max(1.0, (1 + inherited) / linkSlowdown(ring[0], ring[1], place.step));
}

void Faults::strike(const Place& place, const Communicate& op,
                    std::span<Transfer> transfers) const {
  for (const Active& active : onLinks_) {
    if (!strikesIn(active.fault, job_, place.rank, place.step)) continue;
    for (Transfer& transfer : transfers) {
      if (!liesOn(active.fault, place.rank, transfer.peer)) continue;
      if (active.fault.cause == Cause::Bandwidth) {
        const auto slowed = static_cast<Ns>(transfer.duration * active.size);
        transfer.throttled += slowed - std::exchange(transfer.duration, slowed);
      } else if (std::binary_search(active.stalls.begin(), active.stalls.end(), place)) {
        transfer.stall += nsFromMs(active.size);
        transfer.duration += nsFromMs(active.size);
      }
    }
  }
  if (onLinks_.empty() || job_.scenario().ringCoupling == 0 || !usesRing(op)) return;
  for (Transfer& transfer : transfers) {
    if (transfer.remote)
      transfer.duration = static_cast<Ns>(transfer.duration * ringSlowdown(place, op));
  }
}

}  // namespace rankscope::simulation
