#include "diagnosis/judge/compute_times.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/order_statistics.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the step.
constexpr double kLeastExcess = 0.01;
constexpr double kLeastNoise = 0.005;
constexpr double kDeviations = 3.5;
constexpr std::size_t kSampledPeers = 61;

/// The median of those near the fast end, which the fastest hosts set if the ranks have several.
double healthyLevel(std::map<int, std::vector<double>>& byHost) {
  std::vector<double> all;
  std::vector<double> hosts;
  for (auto& entry : byHost) {
    all.insert(all.end(), entry.second.begin(), entry.second.end());
    hosts.push_back(lowerMedian(entry.second));
  }
  const double fast = std::min(lowerQuartile(all), lowerQuartile(hosts));
  std::erase_if(all, [&](double value) { return value > fast * kSlowCompute; });
  return median(std::move(all));
}

}  // namespace

ComputeTimes::ComputeTimes(const Inquiry& inquiry) : inquiry_(inquiry) {
  for (const auto& [step, report] : inquiry.steps) {
    std::map<int, std::map<int, std::vector<double>>> cohorts;
    std::map<int, std::map<int, std::vector<double>>> teams;
    for (const RankMeasure& measure : report.ranks) {
      if (measure.computing <= 0) continue;
      const Role& role = inquiry.peers.of(measure.rank);
      cohorts[role.cohort][role.host].push_back(measure.computing);
      teams[role.team][role.host].push_back(measure.computing);
    }
    for (auto& [cohort, byHost] : cohorts) usualByCohort_[{step, cohort}] = healthyLevel(byHost);
    for (auto& [team, byHost] : teams) usualByTeam_[{step, team}] = healthyLevel(byHost);
  }
  for (const auto& entry : inquiry.peers.roles) {
    if (auto found = examine(entry.first)) candidates_.push_back(std::move(*found));
  }
  std::stable_sort(
      candidates_.begin(), candidates_.end(), [](const LongCompute& a, const LongCompute& b) {
        return std::pair(a.withinTeam, a.excess()) > std::pair(b.withinTeam, b.excess());
      });
  for (std::size_t i = 0; i < candidates_.size(); ++i) candidateByRank_[candidates_[i].rank] = i;
}

const LongCompute* ComputeTimes::candidate(int rank) const {
  const auto found = candidateByRank_.find(rank);
  return found == candidateByRank_.end() ? nullptr : &candidates_[found->second];
}

double ComputeTimes::usual(int rank, StepId step, bool withinTeam) const {
  const Role& role = inquiry_.peers.of(rank);
  const auto& levels = withinTeam ? usualByTeam_ : usualByCohort_;
  const auto found = levels.find({step, withinTeam ? role.team : role.cohort});
  return found == levels.end() ? 0 : found->second;
}

std::optional<LongCompute> ComputeTimes::examine(int rank) const {
  for (const bool withinTeam : {true, false}) {
    std::map<StepId, double> slowdowns;
    double worst = 0;
    for (const auto& [step, report] : inquiry_.steps) {
      const RankMeasure* measure = report.of(rank);
      if (measure == nullptr || measure->computing <= 0) continue;
      const double level = usual(rank, step, withinTeam);
      slowdowns[step] = measure->computing / level - 1;
      if (measure->computing - level >= kLeastExcess * report.period)
        worst = std::max(worst, slowdowns[step]);
    }
    if (1 + worst < kSlowCompute) continue;

    LongCompute found{.rank = rank, .withinTeam = withinTeam};
    for (const auto& [step, slowdown] : slowdowns) {
      if (slowdown < std::min(worst / 2, kSlowCompute - 1)) continue;
      found.steps.push_back(step);
      found.own += inquiry_.steps.at(step).of(rank)->computing;
      found.usual += usual(rank, step, withinTeam);
    }
    found.own /= static_cast<double>(found.steps.size());
    found.usual /= static_cast<double>(found.steps.size());
    return found;
  }
  return std::nullopt;
}

/// Beside the cohort, its own team and host are no measure: they may share its fault.
std::vector<int> ComputeTimes::comparableTo(const LongCompute& suspect) const {
  const Role& own = inquiry_.peers.of(suspect.rank);
  const std::vector<int>& cohort = inquiry_.peers.cohorts[own.cohort];
  const bool skipsHost = !suspect.withinTeam && !inquiry_.liesOnOneHost(cohort);
  std::vector<int> others;
  for (const int rank : evenSample(cohort, kSampledPeers)) {
    const Role& role = inquiry_.peers.of(rank);
    if (rank != suspect.rank && (suspect.withinTeam || role.team != own.team) &&
        !(skipsHost && role.host == own.host)) {
      others.push_back(rank);
    }
  }
  return others;
}

bool ComputeTimes::standsOut(const LongCompute& suspect) const {
  const auto logTime = [&](int rank, StepId step) -> std::optional<double> {
    const RankMeasure* measure = inquiry_.steps.at(step).of(rank);
    if (measure == nullptr || measure->computing <= 0) return std::nullopt;
    return std::log(measure->computing / (suspect.withinTeam ? usual(rank, step, true) : 1));
  };
  const std::vector<int> others = comparableTo(suspect);
  std::vector<double> residuals;
  std::map<int, std::vector<double>> byRank;
  double effect = 0;
  for (const auto& entry : inquiry_.steps) {
    std::vector<double> values;
    for (const int rank : others) {
      if (const auto value = logTime(rank, entry.first))
        byRank[rank].push_back(values.emplace_back(*value));
    }
    if (values.empty()) continue;
    const double centre = lowerMedian(values);
    for (const double value : values) residuals.push_back(value - centre);
    if (std::ranges::binary_search(suspect.steps, entry.first)) {
      effect += (*logTime(suspect.rank, entry.first) - centre) /
                static_cast<double>(suspect.steps.size());
    }
  }
  double noise = std::max(kLeastNoise, robustDeviation(residuals));

  // A few teams say little of the spread, but uneven work also changes from step to step.
  constexpr std::size_t kEnoughTeams = 6;
  std::set<int> teams;
  for (const int rank : others) teams.insert(inquiry_.peers.of(rank).team);
  if (teams.size() < kEnoughTeams) {
    std::vector<double> swings;
    swings.reserve(byRank.size());
    for (const auto& entry : byRank)
      swings.push_back(summarize(entry.second).sampleDeviation().value_or(0));
    noise = std::max(noise, lowerMedian(swings));
  }

  const bool persists = suspect.steps.size() == inquiry_.steps.size();
  const auto tests =
      static_cast<double>(inquiry_.peers.roles.size() * (persists ? 1 : inquiry_.steps.size()));
  const double deviations = std::max(kDeviations, std::sqrt(2 * std::log(tests)) + 1.5);
  return effect >= std::log(kSlowCompute) * 0.9 &&
         effect * (persists ? std::sqrt(static_cast<double>(suspect.steps.size())) : 1) >=
             deviations * noise;
}

std::optional<int> ComputeTimes::healthyPeer(int rank, bool withinTeam) const {
  const Role& own = inquiry_.peers.of(rank);
  const auto distanceOf = [&](int peer) {
    double distance = 0;
    for (const auto& [step, report] : inquiry_.steps) {
      const RankMeasure* measure = report.of(peer);
      distance +=
          measure ? std::abs(measure->computing - usual(peer, step, withinTeam)) : report.period;
    }
    return distance;
  };
  std::optional<std::tuple<bool, bool, double, int>> best;
  for (const int peer : inquiry_.peers.cohorts[own.cohort]) {
    const Role& role = inquiry_.peers.of(peer);
    if (peer == rank || (role.team == own.team) != withinTeam) continue;
    const LongCompute* slow = candidate(peer);
    const std::tuple key(slow != nullptr && slow->withinTeam == withinTeam, role.host == own.host,
                         distanceOf(peer), peer);
    if (!best || key < *best) best = key;
  }
  return best ? std::optional(std::get<3>(*best)) : std::nullopt;
}

}  // namespace rankscope::diagnosis
