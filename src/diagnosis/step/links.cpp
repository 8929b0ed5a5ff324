#include "diagnosis/step/links.hpp"

#include <cmath>
#include <map>
#include <set>

#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr double kSlowRatio = 1.2;
constexpr double kSlowDeviations = 3.5;
/// Against links that carry other traffic, or against the link's own best op.
constexpr double kSlowRatioAmongUnlike = 1.6;
/// Smaller ops are bound by latency, and say nothing of a link unless compared with their like.
constexpr double kLargeOpMb = 4;

struct Traffic {
  const LinkUse* use;
  int source;
  int destination;
  Index group;

  Ends ends() const { return std::minmax({source, destination}); }
  double msPerMb() const { return use->milliseconds / use->megabytes; }
  bool isLarge() const { return use->bestMegabytes >= kLargeOpMb; }
};

/// Milliseconds per megabyte that links reach, with each link counted once.
struct Norm {
  double rate = 0;
  double bestRate = 0;  ///< of their fastest ops
  double limit = 0;     ///< above which a rate is slow
  int links = 0;
};

Norm normOf(std::span<const Traffic* const> alike, double slowRatio) {
  std::map<Ends, std::vector<double>> ratesByLink;
  std::vector<double> bestRates;
  for (const Traffic* traffic : alike) {
    ratesByLink[traffic->ends()].push_back(traffic->msPerMb());
    if (traffic->use->bestBandwidth > 0) bestRates.push_back(1 / traffic->use->bestBandwidth);
  }
  std::vector<double> rates;
  rates.reserve(ratesByLink.size());
  for (auto& entry : ratesByLink) rates.push_back(lowerMedian(entry.second));
  Norm norm{lowerMedian(rates), lowerMedian(bestRates), 0, static_cast<int>(rates.size())};
  // From the fast half, which slow links cannot widen; scaled to a standard deviation.
  const double spread = 1.48 * (norm.rate - lowerQuartile(rates));
  norm.limit = std::max(norm.rate * slowRatio, norm.rate + kSlowDeviations * spread);
  return norm;
}

std::vector<Traffic> trafficOf(const Graph& graph, const Peers& peers) {
  std::vector<Traffic> all;
  for (const Track& track : graph.tracks) {
    for (const LinkUse& use : track.links) {
      const Index group = track.groups[use.group];
      if (group == kNone) continue;
      const int destination = globalRankOf(use.destination, peers.groups[group].globalRanks);
      // An end without a name still counts as a link of its own.
      all.push_back({&use, track.rank,
                     destination >= 0 ? destination : -1 - std::abs(use.destination % 65536),
                     group});
    }
  }
  return all;
}

int octaves(double megabytes, double width) {
  return static_cast<int>(std::lround(std::log2(std::clamp(megabytes, 1e-6, 1e12)) / width));
}

}  // namespace

std::vector<SlowUse> findSlowLinks(const Graph& graph, const Peers& peers) {
  const std::vector<Traffic> all = trafficOf(graph, peers);
  std::map<std::tuple<Transport, OpKind, std::size_t, std::string_view, int, int>,
           std::vector<const Traffic*>>
      classes;
  std::map<Transport, std::vector<const Traffic*>> large;
  for (const Traffic& traffic : all) {
    const LinkUse& use = *traffic.use;
    const Group& group = peers.groups[traffic.group];
    classes[{use.transport, use.family, group.members.size(), group.role, octaves(use.megabytes, 2),
             octaves(use.bestMegabytes, 2)}]
        .push_back(&traffic);
    if (traffic.isLarge()) large[use.transport].push_back(&traffic);
  }
  std::map<Transport, Norm> largeNorms;
  for (const auto& [transport, traffic] : large)
    largeNorms[transport] = normOf(traffic, kSlowRatioAmongUnlike);

  std::vector<SlowUse> slow;
  std::set<Ends> reachedFullSpeed;
  for (const auto& entry : classes) {
    const Norm amongAlike = normOf(entry.second, kSlowRatio);
    for (const Traffic* traffic : entry.second) {
      const LinkUse& use = *traffic->use;
      Norm norm = amongAlike;
      if (norm.links < 2 && traffic->isLarge()) norm = largeNorms[use.transport];
      if (norm.links < 2 && use.transport == Transport::Rdma && traffic->isLarge()) {
        norm = {1 / use.bestBandwidth, 1 / use.bestBandwidth,
                kSlowRatioAmongUnlike / use.bestBandwidth, 1};
      }
      const bool isSlow = traffic->msPerMb() > norm.limit;
      if ((isSlow || traffic->isLarge()) &&
          use.bestBandwidth * norm.bestRate * std::sqrt(kSlowRatio) > 1) {
        reachedFullSpeed.insert({traffic->source, traffic->destination});
      }
      if (!isSlow || traffic->destination < 0) continue;
      slow.push_back({traffic->source, traffic->destination, traffic->group, use.family,
                      use.transport, use.megabytes, use.milliseconds, use.megabytes * norm.rate,
                      use.worstMilliseconds, use.megabytes > 1.5 * use.bestMegabytes, false,
                      norm.links});
    }
  }
  for (SlowUse& use : slow)
    use.someRanAtFullSpeed = reachedFullSpeed.contains({use.source, use.destination});
  return slow;
}

}  // namespace rankscope::diagnosis
