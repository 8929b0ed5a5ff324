#include "diagnosis/judge/idle_times.hpp"

#include <set>

#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the step, and of the peers' idle time.
constexpr double kLeastExcess = 0.018;
constexpr double kLeastGrowth = 0.15;
constexpr std::size_t kSampledPeers = 13;

std::vector<int> sampleOf(const std::vector<int>& ranks, const auto& isWanted) {
  std::vector<int> sample = evenSample(ranks, 4 * kSampledPeers + 1);
  std::erase_if(sample, [&](int rank) { return !isWanted(rank); });
  const std::size_t stride = sample.size() / kSampledPeers + 1;
  std::size_t index = 0;
  std::erase_if(sample, [&](int) { return index++ % stride != 0; });
  return sample;
}

}  // namespace

IdleTimes::IdleTimes(const Inquiry& inquiry) : inquiry_(inquiry) {
  for (const auto& [rank, role] : inquiry.peers.roles) {
    byCohortAndLane_[{role.cohort, role.lane}].push_back(rank);
    allRanks_.push_back(rank);
  }
  for (const int rank : allRanks_) {
    const std::vector<int> peers = peersOf(rank);
    std::vector<StepId> struck;
    double worst = 0;
    for (const auto& [step, report] : inquiry.steps) {
      const RankMeasure* own = report.of(rank);
      if (own == nullptr || peers.empty()) continue;
      const double usual = usualIdle(peers, step);
      worst = std::max(worst, own->idle - usual);
      if (own->idle - usual > std::max(kLeastExcess * report.period, kLeastGrowth * usual))
        struck.push_back(step);
    }
    worstStalls_.emplace_back(worst, rank);
    if (!struck.empty()) candidates_.push_back(measure(rank, struck));
  }
  std::stable_sort(candidates_.begin(), candidates_.end(),
                   [](const LongIdle& a, const LongIdle& b) { return a.excess() > b.excess(); });
}

double IdleTimes::usualIdle(std::span<const int> peers, StepId step) const {
  std::vector<double> values;
  for (const int peer : peers) {
    if (const RankMeasure* measure = inquiry_.steps.at(step).of(peer))
      values.push_back(measure->idle);
  }
  return values.empty() ? inquiry_.steps.at(step).period : lowerMedian(values);
}

LongIdle IdleTimes::measure(int rank, std::span<const StepId> steps) const {
  const std::vector<int> peers = peersOf(rank);
  LongIdle found{rank};
  for (const StepId step : steps) {
    const RankMeasure* own = inquiry_.steps.at(step).of(rank);
    if (own == nullptr) continue;
    const double usual = usualIdle(peers, step);
    found.excesses[step] = std::max(0.0, own->idle - usual);
    found.own += own->idle;
    found.usual += usual;
  }
  const auto count = static_cast<double>(std::max<std::size_t>(1, found.excesses.size()));
  found.own /= count;
  found.usual /= count;
  return found;
}

std::vector<int> IdleTimes::peersOf(int rank) const {
  const Role& own = inquiry_.peers.of(rank);
  const std::vector<int>& equals = byCohortAndLane_.at({own.cohort, own.lane});
  const auto isElsewhere = [&](int peer) { return inquiry_.peers.of(peer).host != own.host; };
  const auto isOther = [&](int peer) { return peer != rank; };
  std::vector<int> near = sampleOf(equals, isElsewhere);
  if (!near.empty()) return near;
  near = sampleOf(equals.size() > 1 ? equals : inquiry_.peers.cohorts[own.cohort], isOther);

  // A whole stage on one slow host shows only beside other stages.
  std::vector<int> far = sampleOf(allRanks_, [&](int peer) {
    return isElsewhere(peer) && inquiry_.peers.of(peer).lane == own.lane;
  });
  if (near.empty() || far.empty())
    return !near.empty() ? near : !far.empty() ? far : sampleOf(allRanks_, isOther);
  // Its own stage is the better measure, unless another of those ranks idles too.
  double ownExcess = 0;
  std::map<int, double> excesses;
  for (const auto& [step, report] : inquiry_.steps) {
    const double usual = usualIdle(far, step);
    if (const RankMeasure* measure = report.of(rank)) ownExcess += measure->idle - usual;
    for (const int peer : near) {
      if (const RankMeasure* measure = report.of(peer)) excesses[peer] += measure->idle - usual;
    }
  }
  const bool sharesIt = std::any_of(excesses.begin(), excesses.end(), [&](const auto& entry) {
    return entry.second > ownExcess / 3;
  });
  return sharesIt ? far : near;
}

bool IdleTimes::hasTrueEquals(int rank) const {
  const std::vector<int> peers = peersOf(rank);
  const Role& own = inquiry_.peers.of(rank);
  return std::all_of(peers.begin(), peers.end(), [&](int peer) {
    const Role& role = inquiry_.peers.of(peer);
    return role.cohort == own.cohort && (role.lane == own.lane || own.lane > 0);
  });
}

bool IdleTimes::othersStallToo(const LongIdle& suspect) const {
  // One other may be a second fault.
  constexpr std::size_t kFewestTakingTurns = 3;
  const int host = inquiry_.peers.of(suspect.rank).host;
  const bool isOnlyHost = inquiry_.topology.hosts.size() == 1;
  std::set<int> stalling;
  for (const auto& [stall, rank] : worstStalls_) {
    if (rank == suspect.rank || stall < (suspect.own - suspect.usual) / 2) continue;
    const int other = inquiry_.peers.of(rank).host;
    if (isOnlyHost || other != host) stalling.insert(isOnlyHost ? rank : other);
  }
  return stalling.size() >= kFewestTakingTurns;
}

}  // namespace rankscope::diagnosis
