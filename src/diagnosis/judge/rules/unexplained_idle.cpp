// Without host calls, only the amount and the shape of a device's idle time tell of its host.
#include <algorithm>

#include "diagnosis/judge/host_series.hpp"

namespace rankscope::diagnosis {
namespace {

/// Whether their hosts stay ahead of their devices.
bool peersHaveSlack(const Outlier& outlier, const Job& job) {
  return whenStruck(outlier, outlier.usual) < job.rules["reading"]["idle_share"].number();
}

/// In a job that is nearly bound by its hosts, all the idle time of a team falls on its slowest
/// host, however little that is behind, while the others wait in their ops. So a steady lag must
/// exceed that of the idlest ranks of other teams.
bool isBeyondHealthyHosts(const Outlier& outlier, const std::set<int>& accused, const Job& job) {
  const Rule& rules = job.rules["unexplained_idle"];
  const auto meanOf = [&](int rank, double RankMeasure::*member) {
    return whenStruck(outlier, job.byStep(rank, member));
  };
  const Role& own = job.peers.of(outlier.id);
  const double idle = meanOf(outlier.id, &RankMeasure::idle);
  const double usual = whenStruck(outlier, outlier.usual);
  const bool hostsHaveSlack = peersHaveSlack(outlier, job);
  std::set<int> struckTeams;
  for (const int rank : accused) struckTeams.insert(job.peers.of(rank).team);
  std::optional<double> idlest;
  for (const auto& [rank, role] : job.peers.roles) {
    if (role.cohort == own.cohort && !struckTeams.contains(role.team))
      idlest = std::max(idlest.value_or(0), meanOf(rank, &RankMeasure::idle));
  }
  if (!hostsHaveSlack && (!idlest || !outlier.isLasting || job.steps.size() < 2)) return false;
  const double reference = idlest.value_or(usual * job.meanPeriod);
  return idle - reference >
             rules[hostsHaveSlack ? "steady_share" : "steady_share_if_bound"].number() *
                 (meanOf(outlier.id, &RankMeasure::computing) + reference) ||
         idle - reference >
             rules["steady_factor"].number() *
                 std::max(reference, rules["idle_of_overlap"].number() *
                                         meanOf(outlier.id, &RankMeasure::overlapped));
}

std::optional<Suspect> accuse(const Outlier& outlier, const std::set<int>& accused, bool hasEquals,
                              Job& job) {
  const Rule& rules = job.rules["unexplained_idle"];
  const int rank = outlier.id;
  const auto meanOf = [&](int of, double RankMeasure::*member) {
    return whenStruck(outlier, job.byStep(of, member));
  };
  const std::optional<int> peer =
      healthyPeerOf(rank, accused, job, [](int /*rank*/) { return true; });
  const double excess = whenStruck(outlier, outlier.excess) * job.meanPeriod;
  const Rule& floors = job.rules["host_pause"][outlier.isLasting ? "pause" : "silence"];
  if (strikesOnlyFirst(outlier) ||
      excess < static_cast<double>(floors["shortest_once_us"].duration()))
    return std::nullopt;
  // A rank that only makes up for its lighter work waits at a barrier.
  if (hasEquals && peer &&
      meanOf(*peer, &RankMeasure::computing) - meanOf(rank, &RankMeasure::computing) > excess / 2)
    return std::nullopt;
  const bool hasFewOps = std::ranges::all_of(job.steps, [&](const auto& step) {
    return step.second.of(rank) == nullptr ||
           step.second.of(rank)->opCount < rules["enough_ops"].whole();
  });
  const bool isSteady =
      !hasFewOps && meanOf(rank, &RankMeasure::stallShare) < rules["stall_share"].number();
  // A step or two may each hold a preemption, or a collection that comes to all in turn.
  const bool mayBePassing =
      std::ranges::count_if(outlier.excess, [](double e) { return e > 0; }) <
          job.rules["host_pause"]["recurring"].whole() &&
      excess <
          static_cast<double>(job.rules["host_pause"]["silence"]["shortest_once_us"].duration());
  const bool mayBeJitter = isSteady ? !isBeyondHealthyHosts(outlier, accused, job)
                                    : !outlier.isLasting && !peersHaveSlack(outlier, job);
  if (mayBePassing || mayBeJitter) {
    job.undecidedHosts.insert(rank);
    return std::nullopt;
  }

  Suspect suspect{
      {.cause = isSteady ? Cause::Dispatch : Cause::Unknown,
       .confidence = hasEquals && job.steps.size() > 1 ? Confidence::Medium : Confidence::Low,
       .ranks = {rank},
       .peer = peer,
       .evidence = {describeIdle(outlier, peer, job)}}};
  if (!hasFewOps) {
    suspect.verdict.evidence.push_back(
        isSteady ? tr("The idle time is spread over the whole step.", "空闲时间分布在整个迭代中。")
                 : tr("It stalls once or twice a step.", "每迭代停顿一两次。"));
  }
  for (std::size_t step = 0; step < job.steps.size(); ++step) {
    if (outlier.excess[step] > 0)
      suspect.edit.steps[job.stepIds[step]].ranks.push_back(
          {rank, {}, outlier.excess[step] * job.meanPeriod});
  }
  suspect.delay = meanOfKnown(outlier.excess) * job.meanPeriod;
  suspect.leastCost = rules[outlier.isLasting ? "least_cost" : "least_cost_once"].number();
  suspect.caveat =
      tr("To tell for certain why a device sits idle, profile with ProfilerActivity.CPU and "
         "gc_detect_threshold, and keep the profiler database or trace_view.json.",
         "如需确定设备空闲的原因，请启用 ProfilerActivity.CPU 和 "
         "gc_detect_threshold，并保留数据库或 trace_view.json。");
  return suspect;
}

}  // namespace

Suspects unexplainedIdle(Job& job) {
  // The first rank of a team may read the data for all, so it is compared with other firsts.
  std::vector<Series> inPlace;
  std::vector<Series> inJob;
  for (const auto& [rank, role] : job.peers.roles) {
    std::vector<double> idle = job.byStep(rank, &RankMeasure::idle);
    for (double& value : idle) value /= job.meanPeriod;
    inPlace.push_back({rank, 2 * role.cohort + (role.lane == 0 ? 1 : 0), rank, idle});
    inJob.push_back({rank, 0, role.host, std::move(idle)});
  }
  const Rule& rules = job.rules["unexplained_idle"];
  Limits limits = limitsOf(rules["idle"], job.rules);
  limits.followsData = true;
  std::vector<Outlier> outliers = culpritsAmong(inPlace, limits);
  const std::size_t withEquals = outliers.size();
  std::set<int> accused;
  for (const Outlier& outlier : outliers) accused.insert(outlier.id);
  for (Outlier& outlier : culpritsAmong(inJob, limitsOf(rules["across_stages"], job.rules))) {
    const std::vector<int>& cohort = job.peers.cohorts[job.peers.of(outlier.id).cohort];
    if (job.liesOnOneHost(cohort) && accused.insert(outlier.id).second)
      outliers.push_back(std::move(outlier));
  }
  if (outliers.empty()) return {};
  const IdleBursts bursts(job);
  Suspects suspects;
  for (std::size_t i = 0; i < outliers.size(); ++i) {
    const HostFeatures* host = job.hostOf(outliers[i].id);
    if (host != nullptr && host->hasLaunches()) continue;
    if (mayTakeTurns(accused, job) || bursts.comeInTurn(outliers[i])) {
      job.undecidedHosts.insert(outliers[i].id);
    } else if (auto suspect = accuse(outliers[i], accused, i < withEquals, job))
      suspects.push_back(std::move(*suspect));
  }
  return mergeByHost(std::move(suspects), job);
}

}  // namespace rankscope::diagnosis
