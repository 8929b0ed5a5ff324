#include "diagnosis/judge/rings.hpp"

#include <algorithm>
#include <map>

#include "model/disjoint_sets.hpp"
#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

void forEachOfRing(auto& links, const auto& visit) {
  for (auto& ofStep : links) {
    for (auto& use : ofStep) {
      if (isOfRing(use)) visit(use);
    }
  }
}

double expectedRateOf(const LinkMeasure& use) {
  return use.megabytes / use.expectedMilliseconds;
}

}  // namespace

bool isOfRing(const LinkMeasure& use) {
  return use.transport == Transport::Rdma && use.isLarge && use.expectedMilliseconds > 0 &&
         use.family != OpKind::AllToAll && !isPointToPoint(use.family);
}

LinksByStep linksOf(const Job& job, double least) {
  LinksByStep links;
  for (const auto& entry : job.steps) links.push_back(entry.second.links);
  std::map<std::pair<Index, OpKind>, double> best;
  forEachOfRing(links, [&](const LinkMeasure& use) {
    double& rate = best[{use.group, use.family}];
    rate = std::max(rate, expectedRateOf(use));
  });
  forEachOfRing(links, [&](LinkMeasure& use) {
    const double rate = best.at({use.group, use.family});
    if (rate > (1 + least) * expectedRateOf(use)) expectRate(rate, use);
  });
  return links;
}

double rateOfRings(const LinksByStep& links) {
  double megabytes = 0;
  double milliseconds = 0;
  forEachOfRing(links, [&](const LinkMeasure& use) {
    megabytes += use.megabytes;
    milliseconds += use.expectedMilliseconds;
  });
  return milliseconds > 0 ? megabytes / milliseconds : 0;
}

std::optional<SlowerRings> slowerRingsOf(const LinksByStep& links, double least) {
  std::map<Index, double> rates;
  SlowerRings slower;
  forEachOfRing(links, [&](const LinkMeasure& use) {
    rates[use.group] = std::max(rates[use.group], expectedRateOf(use));
    slower.bestRate = std::max(slower.bestRate, expectedRateOf(use));
  });
  forEachOfRing(links, [&](const LinkMeasure& use) {
    if ((1 + least) * rates.at(use.group) >= slower.bestRate) return;
    slower.ranks.insert(use.source);
    slower.rate = std::max(slower.rate, rates.at(use.group));
  });
  return slower.ranks.empty() ? std::nullopt : std::optional(slower);
}

std::vector<Hop> hopsOf(const LinksByStep& links, const Peers& peers, std::size_t fewestLinks) {
  std::map<std::pair<int, int>, std::pair<Hop, std::vector<double>>> byHosts;
  forEachOfRing(links, [&](const LinkMeasure& use) {
    if (!peers.roles.contains(use.destination)) return;
    auto& [hop, slowdowns] =
        byHosts[std::minmax(peers.of(use.source).host, peers.of(use.destination).host)];
    hop.links.insert(std::minmax(use.source, use.destination));
    slowdowns.push_back(use.milliseconds / use.expectedMilliseconds);
  });
  std::vector<Hop> hops;
  for (auto& entry : byHosts) {
    auto& [hop, slowdowns] = entry.second;
    hop.slowdown = lowerMedian(slowdowns);
    if (hop.links.size() >= fewestLinks) hops.push_back(std::move(hop));
  }
  std::ranges::stable_sort(hops, std::greater(), &Hop::slowdown);
  return hops;
}

double shareHeldBack(const LinksByStep& links, const std::set<LinkEnds>& slow) {
  std::map<Index, std::set<LinkEnds>> byGroup;
  forEachOfRing(links, [&](const LinkMeasure& use) {
    byGroup[use.group].insert(std::minmax(use.source, use.destination));
  });
  double all = 0;
  double held = 0;
  for (const auto& [group, own] : byGroup) {
    DisjointSets rings;
    for (const auto& [low, high] : own) rings.join(low, high);
    std::set<int> struck;
    for (const LinkEnds& ends : own) {
      if (slow.contains(ends)) struck.insert(rings.find(ends.first));
    }
    all += static_cast<double>(own.size());
    held += static_cast<double>(std::ranges::count_if(
        own, [&](const LinkEnds& ends) { return struck.contains(rings.find(ends.first)); }));
  }
  return all > 0 ? held / all : 0;
}

void expectRate(double rate, LinkMeasure& use) {
  if (!isOfRing(use) || rate <= expectedRateOf(use)) return;
  use.bestSlowdown *= static_cast<float>(rate / expectedRateOf(use));
  use.expectedMilliseconds = static_cast<float>(use.megabytes / rate);
  use.likeAreSlow = true;
}

}  // namespace rankscope::diagnosis
