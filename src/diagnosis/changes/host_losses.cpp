// Hosts that dispatch more slowly, pause for longer, or synchronise more often. The time that they
// block in a synchronisation or a barrier is waiting, and counts as none of these.
#include <algorithm>
#include <cmath>

#include "diagnosis/changes/deviation.hpp"
#include "diagnosis/changes/losses.hpp"
#include "diagnosis/features/paces.hpp"
#include "diagnosis/judge/host_series.hpp"
#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::pair<IdleCause, Cause> kPauses[] = {{IdleCause::Gc, Cause::Gc},
                                                   {IdleCause::Dataloader, Cause::Dataloader},
                                                   {IdleCause::Allocator, Cause::Allocator},
                                                   {IdleCause::Compile, Cause::Compile},
                                                   {IdleCause::HostCall, Cause::HostCall}};

struct HostPair {
  const HostSnapshot* own;
  const HostSnapshot* twin;

  /// That shortens those pauses to the twin's.
  double scaleOf(IdleCause pause) const {
    return std::min(1.0, twin->paused(pause).time / std::max(own->paused(pause).time, 1.0));
  }

  /// As logarithms of ratios.
  double callExcess() const {
    std::vector<std::pair<double, double>> ratios;
    for (const auto& [name, calls] : own->calls) {
      const auto other = twin->calls.find(name);
      if (other != twin->calls.end() && calls.time > 0 && other->second.time > 0)
        ratios.emplace_back(calls.mean() - other->second.mean(), calls.count);
    }
    return callPaceOf(ratios);
  }
  /// Other launches than the twin's take other times.
  double launchExcess(double tolerance) const {
    const bool areAlike = twin->perLaunch > 0 && own->perLaunch > 0 &&
                          std::abs(own->launches / twin->launches - 1) < tolerance;
    return areAlike ? std::log(own->perLaunch / twin->perLaunch) : callExcess();
  }
};

Text activityOf(IdleCause pause, const std::string& call) {
  if (pause == IdleCause::Gc) return tr("collecting garbage", "垃圾回收");
  if (pause == IdleCause::Dataloader) return tr("in the dataloader", "数据加载");
  const Text in = call.empty() ? Text() : tr(" ({})", "（{}）", call);
  if (pause == IdleCause::Allocator) return tr("in the allocator", "内存分配") + in;
  return (pause == IdleCause::Compile ? tr("compiling operators", "算子编译")
                                      : tr("in long calls", "长耗时调用")) +
         in;
}

class HostComparison {
 public:
  HostComparison(const Contrast& contrast, const Job& job)
      : contrast_(contrast), job_(job), rules_(contrast.rules["host"]) {
    const auto hostOf = [&](int rank) -> const auto& {
      return contrast.other.ranks.at(rank).host;
    };
    for (const auto& [rank, own] : contrast.own.ranks) {
      if (!own.host) continue;
      if (const auto twin = contrast.twinOf(rank, [&](int r) { return hostOf(r).has_value(); }))
        pairs_[rank] = {&*own.host, &hostOf(*twin).value()};
    }
  }

  Losses find() && {
    findDispatch();
    for (const auto& [pause, cause] : kPauses) findPause(pause, cause);
    findSyncs();
    return std::move(losses_);
  }

 private:
  /// Time between calls is the host's too. But a host that is far ahead blocks on its full queue,
  /// so that its time for a launch is the device's: it counts only if the device is starved.
  double dispatchExcess(const HostPair& pair) const {
    const double calls = pair.callExcess();
    const double launches =
        contrast_.hasSameSizes ? pair.launchExcess(contrast_.rules["work"].number()) : calls;
    const bool starves = pair.own->starved - pair.twin->starved >
                         contrast_.rules["least_cost"].number() * contrast_.own.step / 2;
    return launches > calls / 2 && (starves || calls > launches / 2) ? launches : calls;
  }

  /// A host that is taken off its core has long calls too: any that it happened to be in.
  bool hasCallsOfItsPace(int rank) const {
    const HostSnapshot& own = *pairs_.at(rank).own;
    return paces_.contains(rank) && own.paused(IdleCause::HostCall).time <
                                        own.launches * own.perLaunch * (1 - 1 / paces_.at(rank));
  }

  /// Each start of a process may give it a better or a worse core. So a few ranks of a host count
  /// only if they stand out in their own run too, or by far.
  std::set<int> withoutJitter(const std::set<int>& slower) const {
    if (2 * slower.size() > pairs_.size()) return slower;
    const double far = std::log1p(
        job_.rules["slow_dispatch"]["pace"][job_.steps.size() < 3 ? "least_once" : "most"]
            .number());
    std::map<int, int> votes;
    for (const auto& entry : pairs_)
      votes[job_.peers.of(entry.first).host] += slower.contains(entry.first) ? 1 : -1;
    std::set<int> kept;
    for (const int rank : slower) {
      if (contrast_.own.accuses(rank, {Cause::Dispatch}) ||
          votes.at(job_.peers.of(rank).host) > 1 || pairs_.at(rank).callExcess() > far)
        kept.insert(rank);
    }
    return kept;
  }

  void findDispatch() {
    std::map<int, double> excess;
    for (const auto& [rank, pair] : pairs_) excess[rank] = dispatchExcess(pair);
    Thresholds least = Thresholds::of(rules_["pace"]);
    // In another layout, calls of one name hold other calls. And one step is mostly its luck.
    if (!contrast_.hasSameSizes || job_.steps.size() < 2) least.shared = least.alone;
    // What sets the ranks of one run apart from their twins moves all of a host's together, too.
    std::vector<double> all(excess.size());
    std::ranges::transform(excess, all.begin(), [](const auto& entry) { return entry.second; });
    least.shared +=
        std::min(rules_["apart"].number() * robustDeviation(std::move(all)), least.alone);
    const std::set<int> slower = withoutJitter(changedAmong(excess, least));
    if (slower.empty()) return;
    Loss loss{Cause::Dispatch};
    std::map<int, Scales> scales;
    double own = 0;
    double other = 0;
    std::vector<double> calls;
    std::vector<double> ratios;
    for (const int rank : slower) {
      const HostPair& pair = pairs_.at(rank);
      paces_[rank] = std::exp(excess[rank]);
      scales[rank].dispatch = 1 / paces_[rank];
      // All that a slow host does is slow.
      scales[rank].pause(IdleCause::Unknown) = scales[rank].dispatch;
      scales[rank].pause(IdleCause::HostCall) =
          hasCallsOfItsPace(rank) ? pair.scaleOf(IdleCause::HostCall) : scales[rank].dispatch;
      own += pair.own->perLaunch / std::ssize(slower);
      other += pair.twin->perLaunch / std::ssize(slower);
      calls.push_back(std::exp(pair.callExcess()));
      ratios.push_back(paces_[rank]);
    }
    for (const auto& [rank, each] : withUnread(scales))
      loss.edit.inEveryStep.push_back({rank, each});

    const auto shown = [&](std::span<const double> values) {
      return contrast_.isBaseline ? 1 / meanOfKnown(values) : meanOfKnown(values);
    };
    loss.summary = tr("Hosts take {:.2f} times as long to dispatch work {}.",
                      "{1}主机侧下发耗时变为 {0:.2f} 倍。", shown(ratios),
                      contrast_.where(slower, pairs_.size()));
    loss.evidence.push_back(tr("The same host calls take {:.2f} times as long.",
                               "相同的主机侧调用耗时变为 {:.2f} 倍。", shown(calls)));
    if (const auto [before, now] = contrast_.inOrder(own, other); before > 0 && now > 0) {
      loss.evidence.push_back(tr("A launch needs {:.0f} µs of the host, against {:.0f} µs.",
                                 "每次下发占用主机 {:.0f} µs，基线为 {:.0f} µs。", now / 1e3,
                                 before / 1e3));
    }
    losses_.push_back(std::move(loss));
  }

  /// Ranks that were not read go with one of their host that was, else with the majority.
  std::map<int, Scales> withUnread(std::map<int, Scales> scales) const {
    std::map<int, Scales> byHost;
    std::vector<Scales> all;
    for (const auto& entry : pairs_) {
      const auto own = scales.find(entry.first);
      all.push_back(own == scales.end() ? Scales() : own->second);
      const auto [kept, isNew] = byHost.try_emplace(job_.peers.of(entry.first).host, all.back());
      if (all.back().dispatch > kept->second.dispatch) kept->second = all.back();
    }
    std::ranges::stable_sort(all, {}, &Scales::dispatch);
    for (const auto& [rank, role] : job_.peers.roles) {
      if (pairs_.contains(rank)) continue;
      scales[rank] = byHost.contains(role.host) ? byHost.at(role.host) : all[all.size() / 2];
    }
    return scales;
  }

  /// What the rank would spend in a step with the other run's pauses, at its own pace.
  double usualOf(int rank, IdleCause pause) const {
    return pairs_.at(rank).twin->paused(pause).time * (paces_.contains(rank) ? paces_.at(rank) : 1);
  }

  /// Short pauses come and go. Those of a few ranks count if they outlast all in the other run, and
  /// those of many if they have grown in sum.
  std::set<int> pausingMore(IdleCause pause) const {
    double own = 0;
    double usual = 0;
    double most = 0;
    double count = 0;
    std::size_t pausing = 0;
    for (const auto& [rank, pair] : pairs_) {
      own += pair.own->paused(pause).time;
      count += pair.own->paused(pause).count * std::ssize(job_.steps);
      pausing += pair.own->paused(pause).count > 0 ? 1 : 0;
      usual += usualOf(rank, pause);
      most = std::max(most, usualOf(rank, pause));
    }
    const double factor = rules_["pause_factor"].number();
    const double least = contrast_.rules["least_cost"].number() * contrast_.own.step / 4;
    // Python's young collections come to every rank now and then, and only many show a change.
    const bool haveGrown = own > factor * usual &&
                           (count >= std::ssize(pairs_) * std::ssize(job_.steps) ||
                            (count >= rules_["many_pauses"].number() && own > 2 * factor * usual));
    const Cause cause = pause == IdleCause::Gc ? Cause::Gc : Cause::HostCall;
    // And any call may be the one in which a thread loses its core.
    const bool mayBeChance = pause == IdleCause::Gc
                                 ? !haveGrown
                                 : pause == IdleCause::HostCall && 2 * pausing <= pairs_.size();
    const auto shortest = static_cast<double>(
        job_.rules["host_pause"][pause == IdleCause::Gc ? "pause" : "silence"]["shortest_once_us"]
            .duration());
    std::set<int> ranks;
    for (const auto& [rank, pair] : pairs_) {
      const Amount& paused = pair.own->paused(pause);
      const double limit = own > factor * usual ? usualOf(rank, pause) : factor * most;
      const bool isChance =
          mayBeChance && paused.mean() < shortest && !contrast_.own.accuses(rank, {cause});
      const bool isOfDispatch = pause == IdleCause::HostCall && hasCallsOfItsPace(rank);
      if (paused.time > limit + least && !isChance && !isOfDispatch) ranks.insert(rank);
    }
    return ranks;
  }

  void findPause(IdleCause pause, Cause cause) {
    const std::set<int> ranks = pausingMore(pause);
    if (ranks.empty()) return;
    if (pause == IdleCause::Allocator || pause == IdleCause::HostCall)
      stalling_.insert(ranks.begin(), ranks.end());
    Loss loss{cause};
    double own = 0;
    double other = 0;
    for (const int rank : ranks) {
      const std::vector<double> paused =
          ofHost(rank, job_, [&](const HostStep& step) { return step.paused(pause); });
      for (std::size_t step = 0; step < paused.size(); ++step) {
        if (!(paused[step] > usualOf(rank, pause))) continue;
        Scales scales;
        scales.pause(pause) = usualOf(rank, pause) / paused[step];
        // What a host does between such calls, as writing a checkpoint, leaves no event.
        if (pause == IdleCause::HostCall)
          scales.pause(IdleCause::Unknown) = pairs_.at(rank).scaleOf(IdleCause::Unknown);
        loss.edit.steps[job_.stepIds[step]].ranks.push_back({rank, scales});
      }
      own += pairs_.at(rank).own->paused(pause).time / std::ssize(ranks);
      other += pairs_.at(rank).twin->paused(pause).time / std::ssize(ranks);
    }
    // In ranks that were not read, the same pause is in a borrowed timeline, or a bare stall.
    for (const auto& entry : job_.peers.roles) {
      if (pairs_.contains(entry.first) || ranks.size() < 2) continue;
      Scales scales{.stalls = other / own};
      scales.pause(pause) = other / own;
      loss.edit.inEveryStep.push_back({entry.first, scales});
    }

    const int worst = std::ranges::max(
        ranks, {}, [&](int rank) { return pairs_.at(rank).own->paused(pause).time; });
    const auto [before, now] = contrast_.inOrder(own, other);
    loss.summary = tr("Hosts spend {:.1f} ms a step {} {}, against {:.1f} ms in the baseline.",
                      "{2}主机侧每迭代{1}耗时 {0:.1f} ms，基线为 {3:.1f} ms。", msFromNs(now),
                      activityOf(pause, job_.hostOf(worst)->mainCall(pause).first),
                      contrast_.where(ranks, pairs_.size()), msFromNs(before));
    const auto [countBefore, countNow] = contrast_.inOrder(pairs_.at(worst).own->paused(pause),
                                                           pairs_.at(worst).twin->paused(pause));
    loss.evidence.push_back(
        tr("Rank {} pauses {:.1f} times a step, for {:.1f} ms; in the baseline {:.1f} times, for "
           "{:.1f} ms.",
           "rank {} 每迭代停顿 {:.1f} 次，共 {:.1f} ms；基线为 {:.1f} 次，共 {:.1f} ms。", worst,
           countNow.count, msFromNs(countNow.time), countBefore.count, msFromNs(countBefore.time)));
    losses_.push_back(std::move(loss));
  }

  /// Each further synchronisation costs the host its lead. The replay can only take out all of
  /// them, so it gives a bound, which the measured steps then lower.
  void findSyncs() {
    Loss loss{Cause::HostCall};
    std::set<int> ranks;
    double own = 0;
    double other = 0;
    double allocations = 0;
    for (const auto& [rank, pair] : pairs_) {
      const double syncs = pair.own->paused(IdleCause::Sync).count;
      const double twins = pair.twin->paused(IdleCause::Sync).count;
      const bool hasSameWork =
          contrast_.hasSameSizes &&
          std::abs(pair.own->launches - pair.twin->launches) <
              contrast_.rules["work"].number() * pair.twin->launches + syncs - twins;
      if (!hasSameWork || syncs < twins + 1 || stalling_.contains(rank)) continue;
      ranks.insert(rank);
      loss.edit.inEveryStep.push_back({rank, {.syncs = false}});
      allocations += pair.own->paused(IdleCause::Allocator).count -
                     pair.twin->paused(IdleCause::Allocator).count;
      own += syncs;
      other += twins;
    }
    // A collection may cut one in two.
    if (ranks.empty() || (2 * ranks.size() <= pairs_.size() &&
                          (own - other) * std::ssize(job_.steps) < 2.0 * std::ssize(ranks)))
      return;
    const auto [before, now] = contrast_.inOrder(own, other);
    loss.summary =
        tr("Hosts wait for their devices {:.1f} times a step {}, against {:.1f} in the baseline.",
           "{1}主机侧每迭代同步等待设备 {0:.1f} 次，基线为 {2:.1f} 次。", now / std::ssize(ranks),
           contrast_.where(ranks, pairs_.size()), before / std::ssize(ranks));
    if (2 * allocations > own - other) loss.cause = Cause::Allocator;
    loss.evidence.push_back(
        loss.cause == Cause::Allocator
            ? tr("The allocator empties the device's queue before it frees memory.",
                 "内存分配器在释放内存前会清空设备的任务队列。")
            : tr("A call such as .item(), .cpu() or synchronize() empties the device's queue.",
                 ".item()、.cpu()、synchronize() 等调用会清空设备的任务队列。"));
    losses_.push_back(std::move(loss));
  }

  const Contrast& contrast_;
  const Job& job_;
  const Rule& rules_;
  std::map<int, HostPair> pairs_;  ///< of the ranks that were read
  std::map<int, double> paces_;    ///< of those that dispatch more slowly, over the other run's
  std::set<int> stalling_;         ///< in calls that synchronise too
  Losses losses_;
};

}  // namespace

Losses hostLosses(const Contrast& contrast, const Job& job) {
  return HostComparison(contrast, job).find();
}

}  // namespace rankscope::diagnosis
