#include "recipes/communication/late_visits.hpp"

#include <algorithm>
#include <set>

namespace rankscope::recipes {
namespace {

std::string pairKey(const Lateness& lateness) {
  return fmt::format("{} {} {}", lateness.slowRank, lateness.fastRank,
                     static_cast<int>(lateness.side));
}

Suspects onSide(Side side, Suspects suspects) {
  std::erase_if(suspects, [&](const auto& entry) { return entry.second.side != side; });
  return suspects;
}

std::vector<int> ranksOf(const Suspects& suspects, int Lateness::*role) {
  std::set<int> ranks;
  for (const auto& entry : suspects) ranks.insert(entry.second.*role);
  return {ranks.begin(), ranks.end()};
}

}  // namespace

LateVisits::LateVisits(Analysis& analysis, const Thresholds& thresholds)
    : thresholds_(thresholds),
      timelines_(analysis),
      visitSlow_(analysis, std::bind_front(&LateVisits::visitSlow, this)),
      visitFast_(analysis, std::bind_front(&LateVisits::visitFast, this)),
      explain_(timelines_, std::bind_front(&LateVisits::explain, this)) {}

/// The slow ranks tell the side, so that the fast ones need be read for that side alone.
std::map<std::size_t, Text> LateVisits::findReasons(Suspects suspects, Cluster& cluster) const {
  Reasons reasons;
  const Suspects open = onSide(Side::Unknown, suspects);
  for (const auto& reply :
       visitSlow_.run(cluster, ranksOf(open, &Lateness::slowRank), partsFor(Side::Unknown), open)) {
    for (const auto& [row, lateness] : reply.second) {
      suspects[row] = lateness;
      reasons[row] = uncomparedReason(lateness.side);
    }
  }
  std::erase_if(suspects, [](const auto& entry) { return !entry.second.isComparable(); });
  for (const Side side : {Side::Device, Side::Host}) {
    const Suspects some = onSide(side, suspects);
    visitFast_.run(cluster, ranksOf(some, &Lateness::fastRank), partsFor(side), some);
  }
  for (Reasons& ofPair : explain_.run(cluster, suspects)) {
    for (auto& [row, reason] : ofPair) reasons[row] = std::move(reason);
  }
  return reasons;
}

Suspects LateVisits::visitSlow(const RankProfile& rank, Suspects suspects,
                               WorkerEmitter& out) const {
  std::erase_if(suspects,
                [&](const auto& entry) { return entry.second.slowRank != rank.info.rank; });
  for (auto& [row, lateness] : suspects) lateness.side = sideOf(rank, lateness, thresholds_);
  sendTimelines(rank, suspects, &Lateness::slow, out);
  return suspects;
}

void LateVisits::visitFast(const RankProfile& rank, Suspects suspects, WorkerEmitter& out) const {
  std::erase_if(suspects,
                [&](const auto& entry) { return entry.second.fastRank != rank.info.rank; });
  sendTimelines(rank, suspects, &Lateness::fast, out);
}

/// Sends each pair's owner this rank's timelines, as far as its `op` in the pair's last case.
void LateVisits::sendTimelines(const RankProfile& rank, const Suspects& own, Interval Lateness::*op,
                               WorkerEmitter& out) const {
  std::map<std::string, std::pair<Side, Ns>> pairs;
  for (const auto& [row, lateness] : own) {
    if (!lateness.isComparable()) continue;
    auto& [side, until] = pairs[pairKey(lateness)];
    side = lateness.side;
    until = std::max(until, (lateness.*op).start);
  }
  for (const auto& [key, pair] : pairs)
    timelines_.send(key, timelinesOf(rank, pair.first, pair.second), out);
}

LateVisits::Reasons LateVisits::explain(const Received<Timelines>& pair, const Suspects& suspects,
                                        WorkerEmitter& /*out*/) const {
  if (pair.size() != 2) return {};  // the fast rank could not be read
  const Explainer explainer(pair.value(0), pair.value(1), thresholds_);
  Reasons reasons;
  for (const auto& [row, lateness] : suspects) {
    if (pairKey(lateness) == pair.key()) reasons[row] = explainer.reason(lateness);
  }
  return reasons;
}

}  // namespace rankscope::recipes
