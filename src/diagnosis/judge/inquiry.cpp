#include "diagnosis/judge/inquiry.hpp"
#include "rankscope/ranking.hpp"

#include <algorithm>
#include <set>

namespace rankscope::diagnosis {

Inquiry::Inquiry(Cluster& run, const Topology& layout, const Peers& compared,
                 std::map<StepId, StepReport> reports)
    : cluster(run),
      topology(layout),
      peers(compared),
      steps(std::move(reports)),
      kernels(run),
      clocks(run),
      hosts(run) {
  for (const auto& entry : steps)
    meanPeriod += entry.second.period / static_cast<double>(steps.size());
}

std::vector<StepId> Inquiry::stepIds() const {
  std::vector<StepId> ids;
  ids.reserve(steps.size());
  for (const auto& entry : steps) ids.push_back(entry.first);
  return ids;
}

std::vector<int> Inquiry::hostMates(int rank) const {
  std::vector<int> mates = topology.hosts[peers.of(rank).host].ranks;
  std::erase_if(mates, [&](int mate) { return !peers.roles.contains(mate); });
  return mates;
}

bool Inquiry::liesOnOneHost(std::span<const int> ranks) const {
  return std::all_of(ranks.begin(), ranks.end(),
                     [&](int rank) { return peers.of(rank).host == peers.of(ranks.front()).host; });
}

double Inquiry::meanOf(int rank, double RankMeasure::*member) const {
  double total = 0;
  double count = 0;
  for (const auto& entry : steps) {
    if (const RankMeasure* measure = entry.second.of(rank)) {
      total += measure->*member;
      ++count;
    }
  }
  return count > 0 ? total / count : 0;
}

double Suspicion::excess() const {
  std::map<int, double> byRank;
  double most = 0;
  for (const Speedup& speedup : mend.speedups)
    most = std::max(most, byRank[speedup.rank] += speedup.nanoseconds);
  for (const Repair& repair : mend.repairs) most += repair.nanoseconds;
  return most;
}

std::vector<StepId> Suspicion::steps() const {
  std::set<StepId> ids;
  for (const Speedup& speedup : mend.speedups) ids.insert(speedup.step);
  return {ids.begin(), ids.end()};
}

std::vector<int> evenSample(std::span<const int> ranks, std::size_t limit) {
  std::vector<int> sample(std::min(ranks.size(), limit));
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = ranks[i * ranks.size() / sample.size()];
  return sample;
}

void sortByExcess(std::vector<Suspicion>& suspicions) {
  keepLargest(suspicions, suspicions.size(), &Suspicion::excess);
}

std::vector<Suspicion> mergeByHost(std::vector<Suspicion> ofRanks, const Inquiry& inquiry,
                                   const std::function<bool(int, Cause)>& canShow) {
  sortByExcess(ofRanks);
  std::map<std::pair<int, Cause>, std::vector<Suspicion>> byHost;
  for (Suspicion& suspicion : ofRanks) {
    byHost[{inquiry.peers.of(suspicion.verdict.ranks.front()).host, suspicion.verdict.cause}]
        .push_back(std::move(suspicion));
  }

  std::vector<Suspicion> merged;
  for (auto& entry : byHost) {
    std::vector<Suspicion>& group = entry.second;
    const std::vector<int> mates = inquiry.hostMates(group.front().verdict.ranks.front());
    const auto eligible = std::count_if(
        mates.begin(), mates.end(), [&](int mate) { return canShow(mate, entry.first.second); });
    // Where the cause is unknown, a far lesser stall may have another.
    const bool isLopsided = entry.first.second == Cause::Unknown && group.size() > 1 &&
                            group[1].excess() * 3 < group[0].excess();
    // A host can be slow only beside another.
    if (group.size() < 2 || isLopsided || mates.size() == inquiry.peers.roles.size() ||
        std::ssize(group) * 10 < eligible * 6) {
      std::move(group.begin(), group.end(), std::back_inserter(merged));
      continue;
    }
    // The evidence is that of the best supported rank.
    Suspicion host =
        *std::max_element(group.begin(), group.end(), [](const Suspicion& a, const Suspicion& b) {
          return a.verdict.evidence.size() < b.verdict.evidence.size();
        });
    host.verdict.kind = Kind::Host;
    host.verdict.ranks = inquiry.topology.hosts[entry.first.first].ranks;
    host.verdict.evidence.push_back(tr("{} of the host's {} ranks show the same.",
                                       "该主机 {1} 个 rank 中有 {0} 个表现相同。", group.size(),
                                       mates.size()));
    host.mend.speedups.clear();
    for (const Suspicion& member : group) {
      host.mend.speedups.insert(host.mend.speedups.end(), member.mend.speedups.begin(),
                                member.mend.speedups.end());
    }
    merged.push_back(std::move(host));
  }
  return merged;
}

}  // namespace rankscope::diagnosis
