#include "diagnosis/judge/counter_evidence.hpp"

#include <algorithm>

namespace rankscope::diagnosis {
namespace {

/// Enough ends of a wide fault to show it.
constexpr std::size_t kRanksQuoted = 4;

double valueOf(const CounterFeatures& features, SystemCounter counter) {
  const auto found = features.counters.find(counter);
  return found == features.counters.end() ? 0 : found->second;
}

void quoteNetwork(Verdict& fault, std::span<const int> ranks,
                  std::span<const CounterFeatures> all) {
  const auto quote = [&](const auto& countOf, const Text& what) {
    const auto most = std::ranges::max_element(all, {}, countOf);
    if (countOf(*most) <= 0) return false;
    fault.evidence.push_back(tr("Rank {} recorded {:.0f} {}.", "rank {} 记录了 {:.0f} 个{}。",
                                ranks[most - all.begin()], countOf(*most), what));
    return true;
  };
  const auto sumOf = [](SystemCounter a, SystemCounter b) {
    return [=](const CounterFeatures& f) { return valueOf(f, a) + (a == b ? 0 : valueOf(f, b)); };
  };
  const bool opsRetried =
      quote([](const CounterFeatures& f) { return static_cast<double>(f.retriedOps); },
            tr("ops that were run again", "重新执行的通信算子"));
  quote(sumOf(SystemCounter::RoceRetries, SystemCounter::RoceRetries),
        tr("packets that were sent again", "重传报文"));
  quote(sumOf(SystemCounter::RoceErrors, SystemCounter::RoceDrops),
        tr("bad or dropped packets", "错误或丢弃的报文"));
  quote(sumOf(SystemCounter::PfcPausesSent, SystemCounter::PfcPausesReceived),
        tr("PFC pause frames", " PFC 反压帧"));
  if (opsRetried) fault.cause = Cause::Retransmission;
}

void quoteMemory(Verdict& fault, int rank, Job& job) {
  std::vector<int> ranks{rank};
  if (fault.peer) ranks.push_back(*fault.peer);
  const std::vector<CounterFeatures> all = job.countersOf(ranks, Part::Memory);
  for (std::size_t i = 0; i < all.size() && all[0].memory; ++i) {
    if (const std::optional<MemoryUse>& use = all[i].memory)
      fault.evidence.push_back(
          tr("Memory of rank {}: {}.", "rank {} 的显存：{}。", ranks[i], describe(*use)));
  }
}

}  // namespace

void quoteCounters(Verdict& fault, Job& job) {
  std::vector<int> ranks = fault.ranks;
  std::erase_if(ranks, [&](int rank) { return job.cluster.rankInfo(rank) == nullptr; });
  if (ranks.empty()) return;
  if (fault.cause == Cause::Allocator)
    return quoteMemory(fault, fault.shownRank.value_or(ranks.front()), job);
  if (fault.cause == Cause::Bandwidth || fault.cause == Cause::Retransmission) {
    ranks = evenSample(ranks, kRanksQuoted);
    return quoteNetwork(fault, ranks, job.countersOf(ranks, Part::CommOpDetails));
  }
  if (!fault.peer || (fault.cause != Cause::Dispatch && fault.cause != Cause::Memory)) return;
  ranks = {ranks.front(), *fault.peer};
  const std::vector<CounterFeatures> both = job.countersOf(ranks);
  if (fault.cause == Cause::Dispatch && valueOf(both[0], SystemCounter::CpuLoad) > 0) {
    fault.evidence.push_back(
        tr("The host's CPUs are {:.0f}% busy; on the host of rank {} it is {:.0f}%.",
           "其主机 CPU 占用率为 {:.0f}%，rank {} 所在主机为 {:.0f}%。",
           valueOf(both[0], SystemCounter::CpuLoad), ranks[1],
           valueOf(both[1], SystemCounter::CpuLoad)));
  }
  const auto trafficOf = [](const CounterFeatures& f) {
    return (valueOf(f, SystemCounter::HbmRead) + valueOf(f, SystemCounter::HbmWrite)) / 1e9;
  };
  if (fault.cause == Cause::Memory && trafficOf(both[0]) > 0 &&
      trafficOf(both[0]) < trafficOf(both[1])) {
    fault.evidence.push_back(
        tr("Its memory bandwidth peaks at {:.0f} GB/s; on rank {} it reaches {:.0f} GB/s.",
           "其显存峰值带宽为 {:.0f} GB/s，rank {} 为 {:.0f} GB/s。", trafficOf(both[0]), ranks[1],
           trafficOf(both[1])));
  }
}

}  // namespace rankscope::diagnosis
