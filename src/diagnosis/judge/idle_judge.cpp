#include "diagnosis/judge/idle_judge.hpp"

#include <algorithm>
#include <cmath>

namespace rankscope::diagnosis {
namespace {

/// Healthy hosts differ by 10%; ranks on one host by less.
constexpr double kSlowHost = 1.18;
constexpr double kSlowWithinHost = 1.1;
/// Launches also follow the pace of the work, which differs between stages.
constexpr double kSlowLaunches = 1.6;
/// A host that is further ahead of its device than this has time to spare.
constexpr double kShortLead = 200'000;
/// Of the step. Every job has short stalls.
constexpr double kLeastShareOfDispatch = 0.015;
constexpr double kLeastShareOfStall = 0.025;
constexpr double kLeastShareWithoutEquals = 0.04;

std::vector<StepId> stepsOf(const LongIdle& suspect) {
  std::vector<StepId> steps;
  for (const auto& entry : suspect.excesses) steps.push_back(entry.first);
  return steps;
}

void addCostliestCall(const HostComparison& comparison, std::vector<Text>& evidence) {
  if (comparison.costliestCall.empty()) return;
  evidence.push_back(tr("{} loses most: {:.1f} ms a step.", "{} 多耗时最多：每迭代 {:.1f} ms。",
                        comparison.costliestCall, msFromNs(comparison.costliestCallExcess)));
}

}  // namespace

void IdleJudge::addSpeedups(const LongIdle& suspect, Mend& mend) const {
  const HostLook* look = inquiry_.hosts.ifFetched(suspect.rank);
  for (const auto& [step, excess] : suspect.excesses) {
    Speedup& speedup = mend.speedups.emplace_back(Speedup{suspect.rank, step, excess});
    if (look != nullptr && look->contains(step)) speedup.stalls = look->at(step).idle;
  }
}

bool IdleJudge::readsData(int rank) {
  const HostLook& look = inquiry_.hosts.of(rank);
  return std::any_of(look.begin(), look.end(),
                     [](const auto& entry) { return !entry.second.loads.empty(); });
}

int IdleJudge::peerOf(int rank) const {
  std::vector<int> peers = times_.peersOf(rank);
  std::stable_sort(peers.begin(), peers.end(), [&](int a, int b) {
    return inquiry_.meanOf(a, &RankMeasure::idle) < inquiry_.meanOf(b, &RankMeasure::idle);
  });
  return peers[(peers.size() - 1) / 2];
}

std::optional<Suspicion> IdleJudge::asMateOf(const LongIdle& mate, const Suspicion& lead) {
  const int peer = *lead.verdict.peer;
  const auto ofLead = compareHosts(inquiry_.hosts.of(lead.verdict.ranks.front()),
                                   inquiry_.hosts.of(peer), stepsOf(mate));
  const auto own =
      compareHosts(inquiry_.hosts.of(mate.rank), inquiry_.hosts.of(peer), stepsOf(mate));
  if (!own || !ofLead) return std::nullopt;
  const Cause cause = lead.verdict.cause;
  const auto paceOf = [&](const HostComparison& comparison) {
    return ofLead->callSlowdown >= kSlowWithinHost ? comparison.callSlowdown
                                                   : comparison.launchSlowdown;
  };
  const bool shares =
      (cause == Cause::Dispatch &&
       paceOf(*own) > std::max(kSlowWithinHost, std::sqrt(paceOf(*ofLead)))) ||
      (cause == Cause::Gc && own->collections.excess() > ofLead->collections.excess() / 2) ||
      (cause == Cause::Dataloader && own->loads.excess() > ofLead->loads.excess() / 2);
  return shares ? std::optional(accuse(mate, cause, peer)) : std::nullopt;
}

IdleJudge::Ruling IdleJudge::byCalls(const LongIdle& suspect, int peer) {
  const auto compareWith = [&](int other) {
    return compareHosts(inquiry_.hosts.of(suspect.rank), inquiry_.hosts.of(other),
                        stepsOf(suspect));
  };
  const double idle = suspect.own - suspect.usual;
  auto comparison = compareWith(peer);
  if (comparison && comparison->loads.own > idle / 2 && !readsData(peer)) {
    peer = otherReader(suspect.rank).value_or(peer);
    comparison = compareWith(peer);
  }
  if (!comparison) return {.isDecided = false};
  const bool sharesHost = inquiry_.peers.of(peer).host == inquiry_.peers.of(suspect.rank).host;
  const bool isSlow =
      comparison->callSlowdown >= (sharesHost ? kSlowWithinHost : kSlowHost) ||
      comparison->launchSlowdown >=
          (times_.hasTrueEquals(suspect.rank) && !isStalled(suspect) ? kSlowHost : kSlowLaunches);
  const Stalls& loads = comparison->loads;
  const Stalls& collections = comparison->collections;
  const bool loadsLate =
      loads.excess() > idle / 2 && loads.own > 1.5 * comparison->callSlowdown * loads.peer;
  if (collections.excess() > idle / 2 && !(loadsLate && loads.excess() > collections.excess())) {
    return {accuseOfStalls(suspect, Cause::Gc, peer, collections)};
  }
  if (loadsLate) return {accuseOfStalls(suspect, Cause::Dataloader, peer, loads)};
  if (isSlow) return {accuseOfDispatch(suspect, peer, *comparison)};
  if (!comparison->hasCalls) return {.isDecided = false};
  if (loads.own < idle / 2 && times_.hasTrueEquals(suspect.rank) &&
      (isStalled(suspect) || comparison->peerLead < kShortLead)) {
    // Where the peer's host runs ahead, its own slowness is hidden in its waits, and a host
    // barely slower would seem far more idle.
    return {byTimes(suspect, &*comparison)};
  }
  return {};
}

/// Data is read at the two ends of the pipeline.
std::optional<int> IdleJudge::otherReader(int rank) {
  const Role& own = inquiry_.peers.of(rank);
  for (const bool elsewhere : {true, false}) {
    for (const std::vector<int>* cohort :
         {&inquiry_.peers.cohorts.front(), &inquiry_.peers.cohorts.back()}) {
      const auto found = std::find_if(cohort->begin(), cohort->end(), [&](int other) {
        const Role& role = inquiry_.peers.of(other);
        return other != rank && role.lane == own.lane && (role.host != own.host) == elsewhere;
      });
      if (found != cohort->end() && readsData(*found)) return *found;
    }
  }
  return std::nullopt;
}

double IdleJudge::meanOver(const LongIdle& suspect, double RankMeasure::*member) const {
  double total = 0;
  for (const auto& entry : suspect.excesses)
    total += inquiry_.steps.at(entry.first).of(suspect.rank)->*member;
  return total / static_cast<double>(suspect.excesses.size());
}

bool IdleJudge::isStalled(const LongIdle& suspect) const {
  return meanOver(suspect, &RankMeasure::stallShare) > 0.6;
}

std::optional<Suspicion> IdleJudge::byTimes(const LongIdle& suspect,
                                            const HostComparison* calls) const {
  const double idle = suspect.own - suspect.usual;
  const double work = meanOver(suspect, &RankMeasure::computing) + suspect.usual;
  const bool hasEquals = times_.hasTrueEquals(suspect.rank);
  // A host that is 10% slower cannot add more than 10% to a rank's work.
  const bool isBeyondSpread =
      idle > (hasEquals ? 0.75 : 2) * suspect.usual || (hasEquals && idle > 0.13 * work);
  if (!isBeyondSpread || times_.othersStallToo(suspect)) return std::nullopt;

  // With few ops, a stall cannot be told from a steady lag.
  constexpr Index kEnoughOps = 8;
  const bool isSteady =
      hasEquals &&
      inquiry_.steps.at(suspect.excesses.begin()->first).of(suspect.rank)->opCount >= kEnoughOps &&
      meanOver(suspect, &RankMeasure::stallShare) < 0.4 &&
      meanOver(suspect, &RankMeasure::evenness) > 0.4;
  const bool launchesLag = calls != nullptr && !isStalled(suspect) && calls->launchSlowdown > 1.03;
  Suspicion suspicion = accuse(suspect, isSteady || launchesLag ? Cause::Dispatch : Cause::Unknown,
                               peerOf(suspect.rank));
  suspicion.verdict.confidence =
      hasEquals && inquiry_.steps.size() > 1 ? Confidence::Medium : Confidence::Low;
  suspicion.leastShare =
      hasEquals || idle > 0.15 * work ? kLeastShareOfStall : kLeastShareWithoutEquals;
  std::vector<Text>& evidence = suspicion.verdict.evidence;
  if (isSteady) {
    evidence.push_back(
        tr("The idle time is spread over the whole step.", "空闲时间分布在整个迭代中。"));
  } else if (meanOver(suspect, &RankMeasure::startShare) > 0.6) {
    evidence.push_back(tr("It stalls as the step begins, as for a late dataloader.",
                          "停顿发生在迭代开始处，类似数据加载慢。"));
  } else if (isStalled(suspect)) {
    evidence.push_back(tr("It stalls once or twice, as for garbage collection.",
                          "每迭代停顿一两次，类似垃圾回收。"));
  }
  if (calls != nullptr && calls->costliestCallExcess > idle / 2) addCostliestCall(*calls, evidence);
  suspicion.caveat =
      tr("To tell for certain why a device sits idle, profile with ProfilerActivity.CPU and "
         "gc_detect_threshold, and keep the profiler database or trace_view.json.",
         "如需确定设备空闲的原因，请启用 ProfilerActivity.CPU 和 "
         "gc_detect_threshold，并保留数据库或 trace_view.json。");
  return suspicion;
}

Suspicion IdleJudge::accuse(const LongIdle& suspect, Cause cause, int peer) const {
  Suspicion suspicion{{.cause = cause, .ranks = {suspect.rank}, .peer = peer},
                      {},
                      cause == Cause::Dispatch ? kLeastShareOfDispatch : kLeastShareOfStall};
  addSpeedups(suspect, suspicion.mend);
  suspicion.verdict.evidence.push_back(
      tr("The device of rank {} sits idle for {:.1f} ms a step, its peers' for {:.1f} ms.",
         "rank {} 的设备每迭代空闲 {:.1f} ms，同类 rank 为 {:.1f} ms。", suspect.rank,
         msFromNs(suspect.own), msFromNs(suspect.usual)));
  return suspicion;
}

std::optional<Suspicion> IdleJudge::accuseOfStalls(const LongIdle& suspect, Cause cause, int peer,
                                                   const Stalls& stalls) {
  if (cause == Cause::Gc && times_.othersStallToo(suspect)) {
    inquiry_.notes.push_back(
        tr("Ranks on many hosts take turns pausing for garbage collection, and each pause holds "
           "up the "
           "rest; call gc.disable(), and gc.collect() in the same step on all ranks.",
           "多台主机上的 rank 轮流因垃圾回收而停顿并拖慢其他 rank；请调用 gc.disable()，并在所有 "
           "rank 的同一迭代调用 gc.collect()。"));
    return std::nullopt;
  }
  Suspicion suspicion = accuse(suspect, cause, peer);
  for (Speedup& speedup : suspicion.mend.speedups) {
    const IntervalSet both = IntervalSet(speedup.stalls) & IntervalSet(stalls.spans);
    speedup.stalls.assign(both.intervals().begin(), both.intervals().end());
  }
  if (cause == Cause::Dataloader && stalls.peer == 0) {
    suspicion.leastShare = kLeastShareWithoutEquals;
    suspicion.verdict.confidence = Confidence::Medium;
  }
  const Text activity = cause == Cause::Gc ? tr("collecting garbage", "垃圾回收")
                                           : tr("in the dataloader", "数据加载");
  suspicion.verdict.evidence.push_back(
      tr("Its host spends {:.1f} ms a step {}, that of rank {} {:.1f} ms.",
         "其主机侧每迭代{1}耗时 {0:.1f} ms，rank {2} 为 {3:.1f} ms。", msFromNs(stalls.own),
         activity, peer, msFromNs(stalls.peer)));
  return suspicion;
}

Suspicion IdleJudge::accuseOfDispatch(const LongIdle& suspect, int peer,
                                      const HostComparison& comparison) const {
  Suspicion suspicion = accuse(suspect, Cause::Dispatch, peer);
  std::vector<Text>& evidence = suspicion.verdict.evidence;
  evidence.push_back(
      tr("Its host calls take {:.2f} times as long as those of rank {}, and its launches are "
         "{:.2f} times as far apart.",
         "其主机侧调用耗时是 rank {1} 的 {0:.2f} 倍，下发间隔为 {2:.2f} 倍。",
         comparison.callSlowdown, peer, comparison.launchSlowdown));
  addCostliestCall(comparison, evidence);
  return suspicion;
}

}  // namespace rankscope::diagnosis
