#include "diagnosis/budget/sample.hpp"

#include <algorithm>
#include <numeric>

namespace rankscope::diagnosis {
namespace {

constexpr auto kUnknown = static_cast<std::size_t>(IdleCause::Unknown);
constexpr auto kBarrier = static_cast<std::size_t>(IdleCause::Barrier);
constexpr int kAny = -1;

/// In nanoseconds.
IdleMix idleTimeOf(int rank, const HostFeatures& host, const Job& job) {
  IdleMix idle{.hasLaunches = host.hasLaunches()};
  for (std::size_t cause = 0; cause < kIdleCauseCount; ++cause)
    idle.shares[cause] = meanOverSteps(host, job, [&](auto& step) { return step.idle[cause]; });
  const double unnamedBarriers =
      job.meanOf(rank, &RankMeasure::hiddenWait) - std::exchange(idle.shares[kBarrier], 0);
  idle.shares[kUnknown] -= std::clamp(unnamedBarriers, 0.0, idle.shares[kUnknown]);
  return idle;
}

void normalise(IdleMix& mix) {
  if (std::ranges::max(mix.shares) <= 0) mix.shares[kUnknown] = 1;
  const double total = std::accumulate(mix.shares.begin(), mix.shares.end(), 0.0);
  for (double& share : mix.shares) share /= total;
}

std::array<std::pair<int, int>, 3> placesOf(const Role& role) {
  return {{{role.cohort, role.lane == 0 ? 1 : 0}, {role.cohort, kAny}, {kAny, kAny}}};
}

std::set<int> ranksOf(const Suspects& suspects, bool ofHosts) {
  std::set<int> ranks;
  for (const Suspect& suspect : suspects) {
    const Verdict& verdict = suspect.verdict;
    if (verdict.kind <= Kind::Host && verdict.isOfHost() == ofHosts)
      ranks.insert(verdict.ranks.begin(), verdict.ranks.end());
  }
  return ranks;
}

}  // namespace

Sample::Sample(const Job& job, const Suspects& suspects) : job_(job) {
  const std::set<int> slowDevices = ranksOf(suspects, false);
  for (std::vector<int> ranks : job.peers.cohorts) {
    std::erase_if(ranks, [&](int rank) { return job.kernelsOf(rank) == nullptr; });
    const auto isSlow = [&](int rank) { return slowDevices.contains(rank); };
    if (!std::ranges::all_of(ranks, isSlow)) std::erase_if(ranks, isSlow);
    std::ranges::stable_sort(ranks, {},
                             [&](int rank) { return job.meanOf(rank, &RankMeasure::computing); });
    typical_.push_back(ranks.empty() ? std::nullopt : std::optional(ranks[(ranks.size() - 1) / 2]));
  }

  const std::set<int> slowHosts = ranksOf(suspects, true);
  ofPlaces_[{kAny, kAny}] = {};
  for (const auto& [rank, role] : job.peers.roles) {
    const HostFeatures* host = job.hostOf(rank);
    if (host == nullptr) continue;
    const IdleMix& own = own_[rank] = idleTimeOf(rank, *host, job);
    if (slowHosts.contains(rank)) continue;
    healthyHosts_.push_back(rank);
    for (const auto& place : placesOf(role)) {
      IdleMix& sum = ofPlaces_[place];
      std::ranges::transform(sum.shares, own.shares, sum.shares.begin(), std::plus());
      sum.hasLaunches = sum.hasLaunches || own.hasLaunches;
    }
  }
  for (auto& entry : own_) normalise(entry.second);
  for (auto& entry : ofPlaces_) normalise(entry.second);
}

const IdleMix& Sample::idleOf(int rank) const {
  if (own_.contains(rank)) return own_.at(rank);
  const auto places = placesOf(job_.peers.of(rank));
  return ofPlaces_.at(
      *std::ranges::find_if(places, [&](const auto& place) { return ofPlaces_.contains(place); }));
}

const KernelFeatures* Sample::kernelsFor(int rank) const {
  if (const KernelFeatures* own = job_.kernelsOf(rank)) return own;
  if (job_.lookalikes.contains(rank)) return job_.kernelsOf(job_.lookalikes.at(rank));
  const std::optional<int> typical = typicalOf(job_.peers.of(rank).cohort);
  return typical ? job_.kernelsOf(*typical) : nullptr;
}

double meanOverSteps(const HostFeatures& host, const Job& job,
                     const std::function<double(const HostStep&)>& timeOf) {
  std::vector<double> times;
  for (const StepId id : job.stepIds) {
    if (host.steps.contains(id)) times.push_back(timeOf(host.steps.at(id)));
  }
  return meanOfKnown(times);
}

std::vector<KindTotal> totalsOf(const KernelFeatures& kernels, const Job& job) {
  std::vector<KindTotal> totals(kernels.kinds.size());
  const auto steps = static_cast<double>(
      std::ranges::count_if(job.stepIds, [&](StepId id) { return kernels.steps.contains(id); }));
  for (const StepId id : job.stepIds) {
    if (!kernels.steps.contains(id)) continue;
    for (const KindTiming& row : kernels.steps.at(id).timings) {
      KindTotal& total = totals[row.kind];
      total.count += static_cast<double>(row.timing.count) / steps;
      total.time += static_cast<double>(row.timing.total) / steps;
      total.exposed += row.exposed / steps;
    }
  }
  return totals;
}

}  // namespace rankscope::diagnosis
