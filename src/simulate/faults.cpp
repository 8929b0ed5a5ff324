#include "simulate/faults.hpp"

#include <algorithm>
#include <utility>

#include "rankscope/error.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::simulation {
namespace {

Ns nsFromMs(double milliseconds) {
  return static_cast<Ns>(milliseconds * 1e6);
}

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
  for (int step = 0; step < job.scenario().steps; ++step) {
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

void checkTarget(const Job& job, const Fault& fault, const std::vector<int>& ranks) {
  if (ranks.empty()) {
    throw UsageError(
        tr("{} {} reads no data", "{} {} 不读取数据", nameOf(fault.kind), fault.target),
        tr("name the first rank of a TP group on the first or the last stage",
           "请指定首个或末个流水线阶段上某个 TP 组的第一个 rank"));
  }
  if (fault.kind == FaultKind::Link) checkLink(job, fault);
  if (!fault.kernels.empty()) checkKernels(job, fault, ranks.front());
}

}  // namespace

std::vector<int> ranksOf(const Fault& fault, const Layout& layout) {
  if (fault.kind == FaultKind::Link) {
    return {std::min(fault.target, fault.otherEnd), std::max(fault.target, fault.otherEnd)};
  }
  std::vector<int> ranks =
      fault.kind == FaultKind::Host ? layout.ranksOnHost(fault.target) : std::vector{fault.target};
  if (fault.cause == Cause::Dataloader) {
    std::erase_if(ranks, [&](int rank) { return !layout.readsData(rank); });
  }
  return ranks;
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
    std::vector<int> ranks = ranksOf(fault, job.layout());
    checkTarget(job, fault, ranks);
    std::vector<Place> stalls;
    if (fault.cause == Cause::Retransmission) stalls = chooseStalls(job, fault);
    const double size = fault.size.value_or(0);
    active_.push_back({std::move(fault), size, std::move(ranks), std::move(stalls)});
  }
}

bool Faults::strikes(const Active& active, int rank, int step) const {
  return active.fault.step.value_or(job_.stepId(step)) == job_.stepId(step) &&
         std::binary_search(active.ranks.begin(), active.ranks.end(), rank);
}

Health Faults::healthOf(int rank, int step) const {
  constexpr int kMegahertzStep = 10;
  Health health;
  for (const Active& active : active_) {
    if (!strikes(active, rank, step)) continue;
    switch (active.fault.cause) {
      case Cause::Compute:
        health.slowKernels.push_back({active.fault.kernels, active.size});
        break;
      case Cause::Frequency:
        health.megahertz =
            std::max(1, static_cast<int>(health.megahertz / active.size / kMegahertzStep)) *
            kMegahertzStep;
        break;
      case Cause::Dispatch:
        health.dispatchFactor *= active.size;
        break;
      case Cause::Gc:
        health.gcPause += nsFromMs(active.size);
        break;
      case Cause::Dataloader:
        health.dataDelay += nsFromMs(active.size);
        break;
      case Cause::Bandwidth:
      case Cause::Retransmission:
        break;
    }
  }
  return health;
}

void Faults::strike(const Place& place, std::span<Transfer> transfers) const {
  for (const Active& active : active_) {
    if (active.fault.kind != FaultKind::Link || !strikes(active, place.rank, place.step)) continue;
    const int otherEnd = active.ranks.front() + active.ranks.back() - place.rank;
    for (Transfer& transfer : transfers) {
      if (transfer.peer != otherEnd) continue;
      if (active.fault.cause == Cause::Bandwidth) {
        transfer.duration = static_cast<Ns>(transfer.duration * active.size);
      } else if (std::binary_search(active.stalls.begin(), active.stalls.end(), place)) {
        transfer.stall += nsFromMs(active.size);
        transfer.duration += nsFromMs(active.size);
      }
    }
  }
}

}  // namespace rankscope::simulation
