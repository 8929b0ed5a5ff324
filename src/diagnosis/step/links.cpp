#include "diagnosis/step/links.hpp"

#include <cmath>
#include <map>

#include "diagnosis/step/graph.hpp"
#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// Smaller ops are bound by latency, and say nothing of a link unless compared with their like.
constexpr double kLargeOpMb = 4;
/// Of the step: traffic that takes less cannot matter.
constexpr double kNegligible = 0.0005;
/// By which factor the rates of healthy RDMA links differ from one kind of traffic to another.
constexpr double kWidestFamilies = 2.2;

struct Traffic {
  const LinkUse* use;
  int source;
  int destination;
  Index group;

  bool isLarge() const { return use->bestMegabytes >= kLargeOpMb; }
};

/// Milliseconds per megabyte that healthy links reach.
struct Norm {
  double rate = 0;
  double bestRate = 0;  ///< of their fastest ops
  bool isOfSeveral = false;
};

Norm normOf(std::span<const Traffic* const> alike) {
  std::vector<double> rates;
  std::vector<double> bestRates;
  bool isOfSeveral = false;
  const auto endsOf = [](const Traffic* traffic) {
    return std::minmax({traffic->source, traffic->destination});
  };
  for (const Traffic* traffic : alike) {
    rates.push_back(std::log(traffic->use->milliseconds / traffic->use->megabytes));
    if (traffic->use->bestBandwidth > 0)
      bestRates.push_back(-std::log(traffic->use->bestBandwidth));
    isOfSeveral = isOfSeveral || endsOf(traffic) != endsOf(alike.front());
  }
  return {std::exp(fastEndOf(std::move(rates)).centre),
          std::exp(fastEndOf(std::move(bestRates)).centre), isOfSeveral};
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

/// A switch between two stages slows all their links alike. But any large op should come near the
/// pace of the others, even if two share a port; only an all-to-all shares it among many.
bool areAllSlow(const Traffic& traffic, const Norm& amongAlike, const Norm& ofLarge) {
  return traffic.use->family != OpKind::AllToAll && traffic.use->transport == Transport::Rdma &&
         traffic.isLarge() && amongAlike.rate > kWidestFamilies * ofLarge.rate;
}

int doubleOctaves(double megabytes) {
  return static_cast<int>(std::lround(std::log2(std::clamp(megabytes, 1e-6, 1e12)) / 2));
}

}  // namespace

std::vector<LinkMeasure> measureLinks(const Graph& graph, const Peers& peers) {
  const std::vector<Traffic> all = trafficOf(graph, peers);
  std::map<std::tuple<Transport, OpKind, std::size_t, int, std::string_view>,
           std::vector<const Traffic*>>
      classes;
  std::map<Transport, std::vector<const Traffic*>> large;
  for (const Traffic& traffic : all) {
    const LinkUse& use = *traffic.use;
    const Group& group = peers.groups[traffic.group];
    classes[{use.transport, use.family, group.members.size(), doubleOctaves(use.megabytes),
             group.role}]
        .push_back(&traffic);
    if (traffic.isLarge()) large[use.transport].push_back(&traffic);
  }
  std::map<Transport, Norm> largeNorms;
  for (const auto& [transport, traffic] : large) largeNorms[transport] = normOf(traffic);
  std::vector<Norm> norms;
  for (const auto& [key, traffic] : classes) {
    const Norm& norm = norms.emplace_back(normOf(traffic));
    // If all large ops cross a slow switch, smaller ones show what a link can do at least.
    Norm& ofLarge = largeNorms[Transport::Rdma];
    if (std::get<Transport>(key) == Transport::Rdma && norm.isOfSeveral &&
        traffic.front()->use->megabytes >= kTellingMb && kWidestFamilies * norm.rate < ofLarge.rate)
      ofLarge = norm;
  }

  const double leastMs = kNegligible * msFromNs(graph.tracks.front().span.length());
  std::vector<LinkMeasure> measures;
  auto ofClass = norms.begin();
  for (const auto& entry : classes) {
    const Norm amongAlike = *ofClass++;
    for (const Traffic* traffic : entry.second) {
      const LinkUse& use = *traffic->use;
      const bool hasLike =
          amongAlike.isOfSeveral && !areAllSlow(*traffic, amongAlike, largeNorms[use.transport]);
      Norm norm = !hasLike && traffic->isLarge() ? largeNorms[use.transport] : amongAlike;
      if (!norm.isOfSeveral && traffic->isLarge() && use.transport == Transport::Rdma) {
        norm = {1 / use.bestBandwidth, 1 / use.bestBandwidth};
      } else if (!norm.isOfSeveral) {
        continue;
      }
      if (traffic->destination < 0 || (use.milliseconds < leastMs && use.megabytes < kTellingMb))
        continue;
      measures.push_back(
          {traffic->source, traffic->destination, traffic->group, use.family, use.transport,
           use.megabytes > 1.5 * use.bestMegabytes, hasLike, traffic->isLarge(), false,
           static_cast<float>(use.megabytes), static_cast<float>(use.milliseconds),
           static_cast<float>(use.megabytes * norm.rate), static_cast<float>(use.worstMilliseconds),
           use.bestBandwidth > 0 ? static_cast<float>(1 / (use.bestBandwidth * norm.bestRate))
                                 : 0});
    }
  }
  return measures;
}

}  // namespace rankscope::diagnosis
