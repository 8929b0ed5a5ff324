#include "diagnosis/judge/suspect.hpp"

#include <algorithm>
#include <cmath>

namespace rankscope::diagnosis {

Suspects mergeByHost(Suspects ofRanks, const Job& job,
                     const std::function<bool(int, Cause)>& canShow) {
  std::ranges::stable_sort(ofRanks, std::greater(), &Suspect::delay);
  std::map<std::pair<int, Cause>, Suspects> byHost;
  for (Suspect& suspect : ofRanks)
    byHost[{job.peers.of(suspect.verdict.ranks.front()).host, suspect.verdict.cause}].push_back(
        std::move(suspect));

  Suspects merged;
  for (auto& [key, members] : byHost) {
    const Cause cause = key.second;
    const std::vector<int> mates = job.hostMates(members.front().verdict.ranks.front());
    auto eligible =
        std::ranges::count_if(mates, [&](int mate) { return !canShow || canShow(mate, cause); });
    // One that is far slower than the rest of its host has a fault of its own.
    if (members.size() > 1 &&
        members[0].delay > job.rules["outliers"]["stands_apart"].number() * members[1].delay) {
      merged.push_back(std::move(members.front()));
      members.erase(members.begin());
      --eligible;
    }
    // A host can be slow only beside another.
    if (members.size() < 2 || mates.size() == job.peers.roles.size() ||
        static_cast<double>(members.size()) <
            job.rules["hosts"]["most_ranks"].number() * static_cast<double>(eligible)) {
      std::ranges::move(members, std::back_inserter(merged));
      continue;
    }
    Suspect& host = merged.emplace_back(members.front());
    host.verdict.kind = Kind::Host;
    host.verdict.shownRank = host.verdict.ranks.front();
    host.verdict.ranks = job.topology.hosts[key.first].ranks;
    host.verdict.evidence.push_back(tr("{} of the host's {} ranks show the same.",
                                       "该主机 {1} 个 rank 中有 {0} 个表现相同。", members.size(),
                                       mates.size()));
    for (const Suspect& member : std::span(members).subspan(1)) host.edit += member.edit;
  }
  return merged;
}

std::optional<int> healthyPeerOf(int rank, const std::set<int>& accused, const Job& job,
                                 const std::function<bool(int)>& wasRead) {
  const Role& own = job.peers.of(rank);
  std::optional<int> best;
  std::tuple<bool, bool, bool, bool> bestLikeness;
  for (const auto& [other, role] : job.peers.roles) {
    if (other == rank || accused.contains(other)) continue;
    const std::tuple likeness(wasRead(other), role.cohort == own.cohort, role.team == own.team,
                              role.lane == own.lane);
    if (!best || likeness > bestLikeness) std::tie(best, bestLikeness) = std::pair(other, likeness);
  }
  return best;
}

std::vector<Outlier> culpritsAmong(const std::vector<Series>& all, const Limits& limits) {
  std::vector<Outlier> outliers = findOutliers(all, limits);
  std::erase_if(outliers, [](const Outlier& outlier) { return outlier.takesTurns; });
  return outliers;
}

bool strikesOnlyFirst(const Outlier& outlier) {
  return outlier.excess.size() > 1 && std::all_of(outlier.excess.begin() + 1, outlier.excess.end(),
                                                  [](double e) { return e <= 0; });
}

double whenStruck(const Outlier& outlier, std::span<const double> values) {
  std::vector<double> struck;
  for (std::size_t step = 0; step < values.size(); ++step)
    struck.push_back(outlier.excess[step] > 0 ? values[step] : NAN);
  return meanOfKnown(struck);
}

}  // namespace rankscope::diagnosis
