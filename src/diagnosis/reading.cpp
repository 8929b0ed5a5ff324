#include "diagnosis/reading.hpp"

#include <algorithm>
#include <cmath>

#include "diagnosis/judge/outliers.hpp"
#include "model/event_files.hpp"

namespace rankscope::diagnosis {
namespace {

/// Not every rank's dump may have events.
constexpr std::size_t kRanksTried = 3;

/// Sets of ranks that compute equally long in every step, each in the order of their compute time
/// from the middle outward.
std::vector<std::vector<int>> findLookalikes(std::vector<int> ranks, const Job& job) {
  const double tolerance = job.rules["reading"]["same_time"].number();
  std::map<int, std::vector<double>> times;
  for (const int rank : ranks) times[rank] = job.byStep(rank, &RankMeasure::computing);
  std::ranges::stable_sort(ranks, {}, [&](int rank) { return meanOfKnown(times[rank]); });
  std::rotate(ranks.begin(), ranks.begin() + (std::ssize(ranks) - 1) / 2, ranks.end());
  std::vector<std::vector<int>> sets;
  for (const int rank : ranks) {
    const auto same = std::ranges::find_if(sets, [&](const std::vector<int>& set) {
      return std::ranges::equal(times[rank], times[set.front()], [&](double own, double other) {
        return std::isnan(own) || std::abs(own - other) <= tolerance * other;
      });
    });
    (same == sets.end() ? sets.emplace_back() : *same).push_back(rank);
  }
  return sets;
}

void readOneOfEach(const std::vector<std::vector<int>>& sets, Parts more, Job& job) {
  const auto readIn = [&](const std::vector<int>& set) {
    return std::ranges::find_if(set, [&](int rank) { return job.kernelsOf(rank) != nullptr; });
  };
  for (std::size_t attempt = 0; attempt < kRanksTried; ++attempt) {
    std::vector<int> ranks;
    for (const std::vector<int>& set : sets) {
      if (attempt < set.size() && readIn(set) == set.end()) ranks.push_back(set[attempt]);
    }
    job.read(ranks, more);
  }
  for (const std::vector<int>& set : sets) {
    const auto read = readIn(set);
    for (const int rank : set) {
      if (read != set.end()) job.lookalikes[rank] = job.kernelsOf(rank) != nullptr ? rank : *read;
    }
  }
}

double shareOf(double RankMeasure::*member, std::span<const int> ranks, const Job& job) {
  double total = 0;
  for (const int rank : ranks) total += job.meanOf(rank, member);
  return total / static_cast<double>(ranks.size()) / job.meanPeriod;
}

bool idlesMuch(const Job& job) {
  return std::ranges::any_of(job.peers.cohorts, [&](const std::vector<int>& cohort) {
    return shareOf(&RankMeasure::idle, cohort, job) > job.rules["reading"]["idle_share"].number();
  });
}

/// Work is uneven where ranks of several teams differ in their own ways. Equal times may then be a
/// slow device with little work, except among ranks that get the same data.
std::vector<std::vector<int>> lookalikesIn(const std::vector<int>& cohort, const Job& job) {
  std::vector<std::vector<int>> sets = findLookalikes(cohort, job);
  const std::size_t most = std::ranges::max(sets, {}, &std::vector<int>::size).size();
  if (sets.size() <= 2 || 4 * most >= 3 * cohort.size()) return sets;
  std::map<int, std::vector<int>> teams;
  for (const int rank : cohort)
    teams[job.peers.hasExperts ? rank : job.peers.of(rank).team].push_back(rank);
  sets.clear();
  for (auto& entry : teams)
    std::ranges::move(findLookalikes(std::move(entry.second), job), std::back_inserter(sets));
  return sets;
}

std::vector<int> idleSuspects(const Job& job) {
  std::vector<Series> inStage;
  std::vector<Series> inJob;
  for (const auto& [rank, role] : job.peers.roles) {
    Series idle{rank, role.cohort, rank, job.byStep(rank, &RankMeasure::idle)};
    for (double& value : idle.values) value /= job.meanPeriod;
    inStage.push_back(idle);
    idle.peers = 0;
    inJob.push_back(std::move(idle));
  }
  Limits limits = limitsOf(job.rules["reading"]["idle"], job.rules);
  limits.deviations /= 2;
  limits.perTest /= 2;
  std::vector<int> suspects;
  for (const Outlier& outlier : findOutliers(inStage, limits)) suspects.push_back(outlier.id);
  // A stage that lies on one host has its peers in other stages.
  for (const Outlier& outlier :
       findOutliers(inJob, limitsOf(job.rules["reading"]["idle_across_stages"], job.rules))) {
    if (job.liesOnOneHost(job.peers.cohorts[job.peers.of(outlier.id).cohort]))
      suspects.push_back(outlier.id);
  }
  return suspects;
}

/// Ranks in the suspects' places on other hosts, which includes those that read data, and some of
/// their own stage.
std::vector<int> referencesFor(const std::vector<int>& suspects, const Job& job) {
  const std::set<int> isSuspect(suspects.begin(), suspects.end());
  const auto count = static_cast<std::size_t>(job.rules["reading"]["references"].whole(1));
  std::set<std::pair<int, bool>> places;
  for (const int rank : suspects)
    places.emplace(job.peers.of(rank).cohort, job.peers.of(rank).lane == 0);
  std::vector<int> references;
  const auto sample = [&](std::size_t limit, const auto& selects) {
    std::vector<int> ranks;
    for (const auto& [rank, role] : job.peers.roles) {
      if (!isSuspect.contains(rank) && selects(role)) ranks.push_back(rank);
    }
    std::ranges::copy(evenSample(ranks, limit), std::back_inserter(references));
  };
  const int last = static_cast<int>(job.peers.cohorts.size()) - 1;
  for (const auto& place : places) {
    sample(count / 2, [&](const Role& r) { return std::pair(r.cohort, r.lane == 0) == place; });
    sample(count / 3, [&](const Role& r) { return r.cohort == place.first; });
  }
  if (!places.empty()) {
    sample(count / 2,
           [&](const Role& r) { return r.lane == 0 && (r.cohort == 0 || r.cohort == last); });
    sample(count / 2, [](const Role& /*role*/) { return true; });
  }
  return references;
}

/// Of the step, on the rank where it is largest.
double mostOf(const Job& job, const auto& timeOf) {
  double most = 0;
  for (const auto& [rank, host] : job.hosts) {
    double total = 0;
    for (const StepId id : job.stepIds)
      total += host.steps.contains(id) ? timeOf(host.steps.at(id)) : 0;
    most = std::max(most, total / static_cast<double>(job.steps.size()) / job.meanPeriod);
  }
  return most;
}

/// Whether the host calls of `rank` are dear to read, and even a slow host would launch its kernels
/// in less than `share` of the step.
bool isFarFromHostLimit(int rank, double share, const Job& job) {
  const Rule& rules = job.rules["reading"];
  const auto bytes = eventSourceOf(job.cluster, rank).value_or(EventSource()).bytes;
  const KernelFeatures* kernels = job.kernelsOf(rank);
  if (kernels == nullptr || static_cast<double>(bytes) < 1e6 * rules["dear_mb"].number())
    return false;
  const double slowestLaunch = static_cast<double>(rules["slowest_launch_us"].duration());
  return std::ranges::all_of(kernels->steps, [&](const auto& entry) {
    double launches = 0;
    for (const KindTiming& row : entry.second.timings)
      launches += static_cast<double>(row.timing.count);
    return launches * slowestLaunch < share * job.meanPeriod;
  });
}

bool anyHasHost(const Job& job) {
  return std::ranges::any_of(job.hosts,
                             [](const auto& entry) { return !entry.second.steps.empty(); });
}

/// The best lender has host calls, is healthy, does the same work and has the same place in its
/// team.
void chooseLenders(const std::set<int>& suspects, Job& job) {
  job.lenders.clear();
  for (const std::vector<int>& cohort : job.peers.cohorts) {
    std::map<std::pair<int, bool>, int> withHost;
    for (const int rank : cohort) {
      if (job.hostOf(rank) != nullptr && job.lookalikes.contains(rank) && !suspects.contains(rank))
        withHost.try_emplace({job.peers.of(rank).team, job.peers.of(rank).lane == 0}, rank);
    }
    for (const int rank : cohort) {
      if (!job.lookalikes.contains(rank) || job.kernelsOf(rank) != nullptr) continue;
      const Role& role = job.peers.of(rank);
      int& lender = job.lenders[rank] = job.lookalikes.at(rank);
      for (const int team : {job.peers.of(lender).team, role.team}) {
        if (const auto found = withHost.find({team, role.lane == 0}); found != withHost.end())
          lender = found->second;
      }
    }
  }
}

}  // namespace

void readKernels(Job& job) {
  std::vector<std::vector<int>> probes;
  std::vector<std::vector<int>> sets;
  std::size_t contested = 0;
  for (const std::vector<int>& cohort : job.peers.cohorts) {
    const std::vector<std::vector<int>> own = lookalikesIn(cohort, job);
    // Where a stage is split in two, one side is a suspect and the other its peer.
    if (own.size() == 2) {
      probes.insert(probes.end(), own.begin(), own.end());
      contested += 2;
    } else {
      probes.push_back(std::ranges::max(own, {}, &std::vector<int>::size));
    }
    sets.insert(sets.end(), own.begin(), own.end());
  }
  Parts more = idlesMuch(job) ? kHostParts : Parts();
  // Those will need their clocks, which cost less than half as much as a second reading.
  if (2 * contested >= probes.size()) more |= Part::Frequencies;
  readOneOfEach(probes, more, job);
  if (job.recountIfMisled()) return readKernels(job);
  // Dumps of summaries alone are not opened again one by one.
  const bool anyHasKernels = !job.lookalikes.empty();
  if (anyHasKernels || sets.size() <= kRanksTried * job.peers.cohorts.size())
    readOneOfEach(sets, {}, job);
}

void readHosts(Job& job) {
  const std::vector<int> suspects = idleSuspects(job);
  std::vector<int> first = evenSample(suspects, kRanksTried);
  if (idlesMuch(job)) {
    for (const std::vector<int>& cohort : job.peers.cohorts) {
      // The first rank of a team may read the data for all.
      first.push_back(cohort.front());
      if (job.lookalikes.contains(cohort.back())) first.push_back(job.lookalikes.at(cohort.back()));
    }
  }
  job.read(first, kHostParts);
  if (!anyHasHost(job)) return;
  job.read(suspects, kHostParts);
  job.read(referencesFor(suspects, job), kHostParts);
  const double evenedOut = mostOf(job, [](const HostStep& step) {
    return step.idleFor(IdleCause::Barrier) +
           std::min(step.idleFor(IdleCause::Unknown), step.paused(IdleCause::Unknown));
  });
  if (evenedOut > job.rules["reading"]["barrier_share"].number()) job.read(job.ranks(), kHostParts);
}

void readForBudget(Job& job) {
  std::vector<int> ranks;
  double stalled = 0;
  for (const std::vector<int>& cohort : job.peers.cohorts) {
    const auto read =
        std::ranges::find_if(cohort, [&](int rank) { return job.kernelsOf(rank) != nullptr; });
    if (read == cohort.end()) continue;
    ranks.push_back(*read);
    for (const auto& [id, step] : job.kernelsOf(*read)->steps)
      stalled += job.steps.contains(id) ? step.stalled / static_cast<double>(job.steps.size()) : 0;
  }
  if (stalled > job.rules["reading"]["stall_share"].number() * job.meanPeriod)
    job.read(ranks, kHostParts);

  // Each rank has such pauses at its own moments, which a borrowed timeline shows only by its ops,
  // and not by those that run in the background.
  const double paused = mostOf(job, [](const HostStep& step) {
    return step.paused(IdleCause::Allocator) + step.paused(IdleCause::Gc);
  });
  const std::vector<int> all = job.ranks();
  const Rule& rules = job.rules["reading"];
  if (paused > rules["stall_share"].number() &&
      shareOf(&RankMeasure::overlapped, all, job) > rules["least_overlap"].number())
    job.read(evenSample(all, rules["sample"].whole(1)), kHostParts);
}

void readForPrices(Job& job, const std::set<int>& suspects, double excess) {
  const Rule& rules = job.rules["reading"];
  const std::vector<int> all = job.ranks();
  const std::vector<int> sample = evenSample(all, rules["sample"].whole(1));
  if (!suspects.empty() && !job.lookalikes.empty()) {
    const double limitShare = rules["host_share"].number() * (1 - excess / job.meanPeriod);
    // While all wait for a far slower rank, no device idles, however near the hosts' limit is.
    const bool mayHideLimit = excess > rules["hiding_share"].number() * job.meanPeriod &&
                              !isFarFromHostLimit(*suspects.begin(), limitShare, job);
    if (mayHideLimit && !anyHasHost(job)) job.read(std::array{*suspects.begin()}, kHostParts);
    const double hostShare = mostOf(job, [&](const HostStep& step) { return step.dispatchTime; });
    if ((mayHideLimit || idlesMuch(job)) && hostShare > limitShare) {
      job.read(std::vector(suspects.begin(), suspects.end()), kHostParts);
      job.read(sample, kHostParts);
    } else if (shareOf(&RankMeasure::overlapped, all, job) > rules["overlap_share"].number()) {
      job.read(sample);
    }
  }
  chooseLenders(suspects, job);
}

}  // namespace rankscope::diagnosis
