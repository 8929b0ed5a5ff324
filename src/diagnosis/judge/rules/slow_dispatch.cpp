// A host that takes longer for the same calls, or for the same launches, and starves its device.
#include <algorithm>
#include <cmath>

#include "diagnosis/judge/host_series.hpp"

namespace rankscope::diagnosis {
namespace {

double timePerLaunch(const HostStep& step) {
  return step.launches > 0 && step.dispatchTime > 0 ? std::log(step.dispatchTime / step.launches)
                                                    : NAN;
}

Suspect accuse(const Outlier& slow, const Outlier* byCalls, const std::set<int>& accused,
               const Job& job) {
  Suspect suspect{{.cause = Cause::Dispatch, .ranks = {slow.id}}};
  Verdict& verdict = suspect.verdict;
  verdict.peer =
      healthyPeerOf(slow.id, accused, job, [&](int rank) { return job.hostOf(rank) != nullptr; });
  suspect.leastCost = job.rules["slow_dispatch"]["least_cost"].number();
  const auto loading = [](const HostStep& step) { return step.paused(IdleCause::Dataloader); };
  double usualLoading = INFINITY;
  for (const auto& entry : job.hosts) {
    const double other = meanOfKnown(ofHost(entry.first, job, loading));
    if (other > 0 && !accused.contains(entry.first)) usualLoading = std::min(usualLoading, other);
  }
  const double ownLoading = meanOfKnown(ofHost(slow.id, job, loading));
  const std::vector<double> busy =
      ofHost(slow.id, job, [](const HostStep& step) { return step.dispatchTime; });
  const std::vector<double> perLaunch = ofHost(slow.id, job, timePerLaunch);
  const std::vector<double> ofPeer =
      verdict.peer ? ofHost(*verdict.peer, job, timePerLaunch) : perLaunch;
  for (std::size_t step = 0; step < busy.size(); ++step) {
    if (!(slow.excess[step] > 0)) continue;
    // All that the host does is slow, its stalls and its part in loading data too.
    // The pace of its calls leaves out most of what it loses in bursts.
    const bool hasTwin = byCalls == &slow && verdict.peer &&
                         job.peers.of(*verdict.peer).cohort == job.peers.of(slow.id).cohort;
    Scales scales{.dispatch = std::exp(-std::fmax(slow.excess[step],
                                                  hasTwin ? perLaunch[step] - ofPeer[step] : NAN))};
    if (!std::isnan(perLaunch[step]))
      scales.perLaunch = std::exp(perLaunch[step]) * scales.dispatch;
    for (const IdleCause cause : {IdleCause::Unknown, IdleCause::HostCall, IdleCause::Gc})
      scales.pause(cause) = scales.dispatch;
    scales.pause(IdleCause::Dataloader) =
        std::isinf(usualLoading) ? scales.dispatch
                                 : std::clamp(usualLoading / ownLoading, scales.dispatch, 1.0);
    suspect.edit.steps[job.stepIds[step]].ranks.push_back({slow.id, scales});
    suspect.delay += busy[step] * (1 - scales.dispatch) / static_cast<double>(busy.size());
  }
  verdict.evidence.push_back(describeIdle(slow, verdict.peer, job));
  if (byCalls != nullptr) {
    verdict.evidence.push_back(tr("The same host calls take {:.2f} times as long as on its peers.",
                                  "相同的主机侧调用耗时是同类 rank 的 {:.2f} 倍。",
                                  std::exp(whenStruck(*byCalls, byCalls->excess))));
  } else {
    verdict.confidence = Confidence::Medium;
  }
  if (byCalls != &slow) {
    verdict.evidence.push_back(tr(
        "Its host needs {:.0f} µs for each launch, and its peers' {:.0f} µs.",
        "其主机每次下发耗时 {:.0f} µs，同类 rank 为 {:.0f} µs。",
        std::exp(whenStruck(slow, perLaunch)) / 1e3, std::exp(whenStruck(slow, slow.usual)) / 1e3));
  }
  const double beyondJitter = std::log1p(job.rules["slow_dispatch"]["pace"]["least_once"].number());
  if (whenStruck(slow, slow.excess) > beyondJitter) suspect.heldUp = idleBeyondPeer(suspect, job);
  return suspect;
}

/// A host that waits in a call that was not recorded seems slow too, but its device is not starved.
/// And a few short stalls raise the time for a launch, above all in few steps.
bool standsWithoutCalls(const Outlier& slow, const Limits& limits, const Job& job) {
  const auto meanOf = [&](const std::function<double(const HostStep&)>& valueOf) {
    return meanOfKnown(ofHost(slow.id, job, valueOf));
  };
  const double starved =
      meanOf([](const HostStep& step) { return step.idleFor(IdleCause::Dispatch); });
  if (!slow.isLasting ||
      starved < job.rules["slow_dispatch"]["least_cost"].number() * job.meanPeriod)
    return false;
  const double excess = whenStruck(slow, slow.excess);
  if (job.steps.size() > 2) return excess >= limits.most;
  const double lost =
      meanOf([](const HostStep& step) { return step.dispatchTime; }) * (1 - std::exp(-excess));
  return excess >= limits.leastOnce &&
         lost >=
             static_cast<double>(job.rules["host_pause"]["silence"]["shortest_once_us"].duration());
}

Suspects findSlowHosts(const Job& job) {
  std::vector<Series> calls;
  for (auto& [rank, values] : callPacesOf(job))
    calls.push_back({rank, 0, job.peers.of(rank).host, std::move(values)});
  std::vector<Series> launches;
  for (const auto& entry : job.hosts) {
    const Role& role = job.peers.of(entry.first);
    if (job.hostOf(entry.first) != nullptr)
      launches.push_back({entry.first, 2 * role.cohort + (role.lane == 0 ? 1 : 0), role.host,
                          ofHost(entry.first, job, timePerLaunch)});
  }
  Limits limits = limitsOf(job.rules["slow_dispatch"]["pace"], job.rules).ofPaces();
  limits.drifts = true;
  // One peer shows no spread.
  if (job.peers.roles.size() == 2) limits.least = limits.most;
  std::vector<Outlier> byCalls = culpritsAmong(calls, limits);
  std::vector<Outlier> byLaunches = culpritsAmong(launches, limits);
  std::set<int> accused;
  for (const Outlier& outlier : byCalls) accused.insert(outlier.id);
  // Where the launches stand out, the calls need only bear that out.
  for (const Outlier& outlier : byLaunches) {
    const auto own = std::ranges::find(calls, outlier.id, &Series::id);
    if (own == calls.end() || whenStruck(outlier, own->values) <= limits.most ||
        !accused.insert(outlier.id).second)
      continue;
    Outlier& confirming = byCalls.emplace_back(outlier);
    for (std::size_t step = 0; step < outlier.excess.size(); ++step)
      confirming.excess[step] = outlier.excess[step] > 0 ? own->values[step] : 0;
  }
  std::erase_if(byLaunches, [&](const Outlier& outlier) {
    return !accused.contains(outlier.id) && !standsWithoutCalls(outlier, limits, job);
  });
  for (const Outlier& outlier : byLaunches) accused.insert(outlier.id);

  Suspects suspects;
  for (const int rank : accused) {
    const auto call = std::ranges::find(byCalls, rank, &Outlier::id);
    const auto launch = std::ranges::find(byLaunches, rank, &Outlier::id);
    suspects.push_back(accuse(launch != byLaunches.end() ? *launch : *call,
                              call != byCalls.end() ? &*call : nullptr, accused, job));
  }
  return suspects;
}

}  // namespace

Suspects slowDispatch(Job& job) {
  Suspects suspects = mergeByHost(withHostMates(job, [&] { return findSlowHosts(job); }), job);
  // One process falls behind now and then for as long as a young collection takes.
  const std::size_t passing = std::max<std::size_t>(3, job.steps.size() / 4);
  const auto shortest =
      static_cast<double>(job.rules["host_pause"]["pause"]["shortest_once_us"].duration());
  std::erase_if(suspects, [&](const Suspect& suspect) {
    const std::size_t struck = suspect.edit.steps.size();
    return suspect.verdict.kind == Kind::Rank && struck <= passing &&
           2 * struck <= job.steps.size() &&
           suspect.delay * static_cast<double>(job.steps.size()) <
               shortest * static_cast<double>(struck);
  });
  return suspects;
}

}  // namespace rankscope::diagnosis
