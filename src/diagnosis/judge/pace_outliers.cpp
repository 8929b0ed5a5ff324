#include "diagnosis/judge/pace_outliers.hpp"

#include <algorithm>
#include <cmath>

#include "rankscope/statistics.hpp"

namespace rankscope::diagnosis {
namespace {

class PaceTests {
 public:
  PaceTests(const Job& job, const DevicePaces& paces)
      : job_(job), rules_(job.rules["slow_device"]), paces_(paces) {
    for (const auto& [rank, role] : job.peers.roles) batches_[role.batch].push_back(rank);
  }

  /// For a pace that does not depend on the data.
  void acrossTheJob(Measure measure, const Paces& paces, const char* limits) {
    for (const Outlier& outlier :
         culpritsAmong(seriesOf(paces, nullptr, &Role::host), limitsNamed(limits)))
      found.try_emplace(outlier.id, SlowPace{measure, outlier});
  }

  /// For one that does: a team shares its data, and other teams may have more or less.
  void amongLoads(Measure measure, const Paces& paces, const char* limits,
                  int Role::*peers = &Role::cohort) {
    const auto keep = [&](const Outlier& outlier, bool mayBeWork) {
      // Step times count as computing what fused kernels wait for ranks that are starting up.
      if (measure != Measure::Computing ||
          !(looksLikeExperts(outlier) || strikesOnlyFirst(outlier)))
        found.try_emplace(outlier.id, SlowPace{measure, outlier, mayBeWork});
    };
    for (Outlier& outlier :
         culpritsAmong(seriesOf(paces, &Role::team, nullptr), limitsNamed("pace"))) {
      if (outlastsItsTeam(outlier)) keep(outlier, false);
    }
    Limits loose = limitsNamed(limits);
    loose.followsData = true;
    const std::vector<Outlier> outliers = culpritsAmong(seriesOf(paces, peers, &Role::team), loose);
    if (measure == Measure::Attention && followsPacking(paces, outliers)) return;
    for (const Outlier& outlier : outliers) {
      const bool hasNoSpread = outlier.others < 2 || job_.steps.size() < 2;
      if ((measure == Measure::Attention && hasNoSpread) || batchIsAlike(outlier, paces) ||
          movesMore(outlier) || hasLongerSequences(outlier))
        continue;
      if (peers != nullptr ||
          job_.liesOnOneHost(job_.peers.cohorts[job_.peers.of(outlier.id).cohort]))
        keep(outlier, true);
    }
  }

  std::map<int, SlowPace> found;

 private:
  Limits limitsNamed(const char* name) const {
    return limitsOf(rules_[name], job_.rules).ofPaces();
  }

  std::vector<Series> seriesOf(const Paces& paces, int Role::*peers, int Role::*cluster) const {
    std::vector<Series> series;
    for (const auto& [rank, values] : paces) {
      const Role& role = job_.peers.of(rank);
      series.push_back({rank, peers != nullptr ? role.*peers : 0,
                        cluster != nullptr ? role.*cluster : rank, values});
    }
    return series;
  }

  /// A team is too small to show the noise of a few kernels. But it does the same work, so that a
  /// slow member must compute for longer.
  bool outlastsItsTeam(const Outlier& outlier) const {
    const auto timeOf = [&](int rank) {
      return whenStruck(outlier, job_.byStep(rank, &RankMeasure::computing));
    };
    const Role& own = job_.peers.of(outlier.id);
    return std::ranges::any_of(batches_.at(own.batch), [&](int mate) {
      return job_.peers.of(mate).team == own.team &&
             timeOf(outlier.id) > (1 + rules_["beyond_team"].number()) * timeOf(mate);
    });
  }

  /// A fault does not strike exactly the ranks that share their data, unless they are a host.
  bool batchIsAlike(const Outlier& outlier, const Paces& paces) const {
    const auto isSlowToo = [&](int other) {
      if (!paces.contains(other)) return false;
      std::vector<double> others;
      for (const int peer :
           evenSample(job_.peers.cohorts[job_.peers.of(other).cohort], kPeersSampled)) {
        if (paces.contains(peer)) others.push_back(whenStruck(outlier, paces.at(peer)));
      }
      const double usual =
          job_.peers.of(other).cohort == job_.peers.of(outlier.id).cohort || others.empty()
              ? whenStruck(outlier, outlier.usual)
              : std::ranges::min(others);
      return whenStruck(outlier, paces.at(other)) - usual > whenStruck(outlier, outlier.excess) / 2;
    };
    const std::vector<int>& batch = batches_.at(job_.peers.of(outlier.id).batch);
    if (batch.size() < 2 || !std::ranges::all_of(batch, isSlowToo)) return false;
    return !job_.liesOnOneHost(batch) ||
           !std::ranges::all_of(job_.hostMates(outlier.id), isSlowToo);
  }

  /// Packed sequences change the time of attention from step to step, at equal shapes. Where other
  /// ranks show that, it says nothing of a device.
  bool followsPacking(const Paces& paces, const std::vector<Outlier>& outliers) const {
    std::set<int> slow;
    for (const Outlier& outlier : outliers) slow.insert(outlier.id);
    const double steady = limitsNamed("pace").leastOnce;
    const auto varying = std::ranges::count_if(paces, [&](const auto& entry) {
      double least = NAN;
      double most = NAN;
      for (const double pace : entry.second)
        std::tie(least, most) = std::pair(std::fmin(least, pace), std::fmax(most, pace));
      return !slow.contains(entry.first) && most - least > steady;
    });
    return static_cast<double>(varying) >
           rules_["packed_share"].number() * static_cast<double>(paces.size() - slow.size());
  }

  /// More tokens make larger messages.
  bool movesMore(const Outlier& outlier) const {
    const Role& role = job_.peers.of(outlier.id);
    const double own = whenStruck(outlier, job_.byStep(outlier.id, &RankMeasure::megabytes));
    std::vector<double> others;
    for (const int peer : evenSample(job_.peers.cohorts[role.cohort], kPeersSampled)) {
      if (job_.peers.of(peer).team != role.team)
        others.push_back(whenStruck(outlier, job_.byStep(peer, &RankMeasure::megabytes)));
    }
    const double usual = median(std::move(others));
    return usual > 0 && own > usual * (1 + rules_["same_traffic"].number());
  }

  /// They slow attention by the square of the matmuls' factor, where a fault slows both alike.
  bool hasLongerSequences(const Outlier& outlier) const {
    const auto excessOf = [&](const Paces& paces) {
      return paces.contains(outlier.id) ? whenStruck(outlier, paces.at(outlier.id)) : NAN;
    };
    const double cube = excessOf(paces_.cube);
    return !paces_.hasShapes &&
           cube > rules_["explained"].number() * whenStruck(outlier, outlier.excess) &&
           excessOf(paces_.attention) > rules_["longer_sequences"].number() * cube;
  }

  bool looksLikeExperts(const Outlier& outlier) const {
    const double evenness = whenStruck(outlier, job_.byStep(outlier.id, &RankMeasure::evenness));
    return job_.peers.hasExperts && evenness > 0 && evenness < rules_["evenness"].number();
  }

  static constexpr std::size_t kPeersSampled = 13;

  const Job& job_;
  const Rule& rules_;
  const DevicePaces& paces_;
  std::map<int, std::vector<int>> batches_;
};

std::vector<double> logarithms(std::vector<double> values, double sign) {
  for (double& value : values) value = value > 0 ? sign * std::log(value) : NAN;
  return values;
}

}  // namespace

std::vector<double> clockOf(int rank, const Job& job, double CoreClock::*member) {
  std::vector<double> values(job.steps.size(), NAN);
  const auto read = job.kernels.find(rank);
  for (std::size_t step = 0; read != job.kernels.end() && step < values.size(); ++step) {
    const auto clock = read->second.clocks.find(job.stepIds[step]);
    if (clock != read->second.clocks.end() && clock->second.*member > 0)
      values[step] = clock->second.*member;
  }
  return values;
}

std::map<int, SlowPace> findSlowPaces(const Job& job, const DevicePaces& paces) {
  Paces clocks;
  for (const auto& [rank, kernels] : job.kernels) {
    if (!kernels.clocks.empty())
      clocks[rank] = logarithms(clockOf(rank, job, &CoreClock::working), -1);
  }
  // Step times stand in for kernels in a stage where some rank's say nothing.
  Paces computing;
  for (const std::vector<int>& cohort : job.peers.cohorts) {
    if (std::ranges::all_of(cohort, [&](int rank) {
          return paces.cube.contains(rank) || paces.memory.contains(rank);
        }))
      continue;
    for (const int rank : cohort)
      computing[rank] = logarithms(job.byStep(rank, &RankMeasure::computing), 1);
  }

  PaceTests tests(job, paces);
  if (paces.hasShapes) {
    tests.acrossTheJob(Measure::Cube, paces.cube, "pace");
    tests.acrossTheJob(Measure::Memory, paces.memory, "pace");
  } else {
    tests.amongLoads(Measure::Cube, paces.cube, "load");
    tests.amongLoads(Measure::Memory, paces.memory, "load");
    tests.amongLoads(Measure::AcrossStages, paces.acrossStages, "load", nullptr);
  }
  tests.amongLoads(Measure::Computing, computing, "load");
  tests.acrossTheJob(Measure::Clock, clocks, "clock");
  tests.amongLoads(Measure::Attention, paces.attention, "attention");
  return std::move(tests.found);
}

}  // namespace rankscope::diagnosis
