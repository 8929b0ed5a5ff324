// A host that stops dispatching for longer than its peers do: to collect garbage, load data,
// allocate, compile, or in some other call.
#include <algorithm>
#include <cmath>

#include "diagnosis/judge/host_series.hpp"
#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// In the order of `Cause`.
constexpr std::pair<IdleCause, Cause> kCauses[] = {
    {IdleCause::Gc, Cause::Gc},
    {IdleCause::Dataloader, Cause::Dataloader},
    {IdleCause::Allocator, Cause::Allocator},
    {IdleCause::Compile, Cause::Compile},
    {IdleCause::HostCall, Cause::HostCall},
    {IdleCause::Unknown, Cause::Unknown},
};

bool readsData(int rank, const Job& job) {
  return meanOfKnown(ofHost(rank, job, [](const HostStep& step) {
           return step.paused(IdleCause::Dataloader);
         })) > 0;
}

class PauseRule {
 public:
  PauseRule(const Job& job, const Paces& paces, IdleCause pause, Cause cause)
      : job_(job), rules_(job.rules["host_pause"]), paces_(paces), pause_(pause), cause_(cause) {}

  void find(Suspects& suspects) const {
    const std::vector<Series> all = series();
    Limits limits = limitsOfPause();
    // The only rank that reads data has nothing to be compared with but those that read none.
    limits.isRelative =
        pause_ == IdleCause::Dataloader && all.size() == 1 && job_.peers.roles.size() > 1;
    if (limits.isRelative) limits.least = limits.leastOnce = rules_["lone_reader"].number();
    std::vector<Outlier> outliers = culpritsAmong(all, limits);

    std::set<int> accused;
    for (const Outlier& outlier : outliers) accused.insert(outlier.id);
    if (mayTakeTurns(accused, job_)) return;
    std::erase_if(outliers, [&](const Outlier& outlier) {
      return isCommon(outlier, all, accused) || isYoungCollection(outlier, all, accused);
    });
    for (const Outlier& outlier : outliers) {
      if (pause_ == IdleCause::Unknown &&
          (mayBeWaiting(outlier.id, accused) || mayBePreemptions(outlier, accused)))
        continue;
      if (!isAssorted() || !comesWithTheLane(outlier.id, accused))
        suspects.push_back(accuse(outlier, accused));
    }
  }

 private:
  /// Such calls differ from stage to stage.
  bool isAssorted() const { return pause_ == IdleCause::HostCall || pause_ == IdleCause::Unknown; }

  Limits limitsOfPause() const {
    const bool isSilence = pause_ == IdleCause::Unknown;
    const Rule& own = rules_[isSilence ? "silence" : "pause"];
    const auto shortestOf = [&](const Rule& rule) {
      return static_cast<double>(rule["shortest_once_us"].duration()) / job_.meanPeriod;
    };
    Limits limits = limitsOf(own, job_.rules);
    // In a long capture, a short pause costs enough only if it recurs.
    if (isAssorted() || std::ssize(job_.steps) < rules_["long_capture"].whole())
      limits.leastOnce = std::max(limits.leastOnce, shortestOf(own));
    if (isSilence) limits.least = std::max(limits.least, shortestOf(rules_["pause"]));
    if (job_.steps.size() == 1) limits.least = limits.leastOnce;
    return limits;
  }

  std::vector<double> pausesOf(int rank) const {
    return ofHost(rank, job_, [&](const HostStep& step) { return step.paused(pause_); });
  }

  std::vector<Series> series() const {
    std::vector<Series> all;
    for (const auto& entry : job_.hosts) {
      const int rank = entry.first;
      if (job_.hostOf(rank) == nullptr ||
          (pause_ == IdleCause::Dataloader && !readsData(rank, job_)))
        continue;
      const Role& role = job_.peers.of(rank);
      Series& own =
          all.emplace_back(Series{rank, isAssorted() ? role.cohort : 0, role.host, pausesOf(rank)});
      // A slow host's pauses are long for the same reason as its calls.
      const double pace = paces_.contains(rank) ? meanOfKnown(paces_.at(rank)) : 0;
      const bool isSlow = pace > std::log1p(job_.rules["slow_dispatch"]["pace"]["least"].number());
      for (double& value : own.values) value /= job_.meanPeriod * (isSlow ? std::exp(pace) : 1);
      if (pause_ == IdleCause::HostCall && job_.peers.cohorts[role.cohort].size() == 1)
        measureAgainstItself(own);
    }
    if (holdsStartUp(all)) {
      for (Series& own : all) own.values.front() = NAN;
    }
    return all;
  }

  /// A rank that is alone in its stage has only its other steps to show which calls belong there.
  static void measureAgainstItself(Series& own) {
    constexpr int kLoneRanks = -1;
    double least = NAN;
    for (const double value : own.values) least = std::fmin(least, value);
    for (double& value : own.values) value -= least;
    own.peers = kLoneRanks;
  }

  /// In a capture's first step, most ranks may still allocate, compile and fill their queues.
  bool holdsStartUp(const std::vector<Series>& all) const {
    if (job_.steps.size() < 2 || pause_ == IdleCause::Gc) return false;
    const auto slow = std::ranges::count_if(all, [&](const Series& own) {
      return own.values[0] > 2 * meanOfKnown(std::span(own.values).subspan(1)) +
                                 rules_["pause"]["least"].number() / 3;
    });
    return slow > 1 && 2 * slow > std::ssize(all);
  }

  /// Pauses that come to many ranks in turn may come to one in most of a few steps.
  bool isCommon(const Outlier& outlier, const std::vector<Series>& all,
                const std::set<int>& accused) const {
    const Series& own = *std::ranges::find(all, outlier.id, &Series::id);
    double others = 0;
    double alike = 0;
    for (const Series& series : all) {
      if (series.peers != own.peers || accused.contains(series.id)) continue;
      ++others;
      alike += meanOfKnown(series.values) > rules_["comparable"].number() * meanOfKnown(own.values)
                   ? 1
                   : 0;
    }
    return alike > 1 && alike >= rules_["common"].number() * others;
  }

  /// Young collections come to every rank, and by chance to some in most steps. So a short one must
  /// recur, and be far longer than those of others.
  bool isYoungCollection(const Outlier& outlier, const std::vector<Series>& all,
                         const std::set<int>& accused) const {
    const Series& own = *std::ranges::find(all, outlier.id, &Series::id);
    const double length = whenStruck(outlier, own.values);
    if (pause_ != IdleCause::Gc ||
        length * job_.meanPeriod >=
            static_cast<double>(rules_["pause"]["shortest_once_us"].duration()))
      return false;
    std::vector<double> others;
    for (const Series& series : all) {
      if (series.cluster != own.cluster || !accused.contains(series.id))
        std::ranges::copy_if(series.values, std::back_inserter(others),
                             [](double v) { return v > 0; });
    }
    const bool isRare = std::ssize(job_.steps) < rules_["long_capture"].whole() &&
                        std::ranges::count_if(outlier.excess, [](double e) { return e > 0; }) <
                            rules_["recurring"].whole();
    return isRare || length < rules_["beyond_young"].number() * lowerMedian(others);
  }

  /// A silence with no call to show for it is waiting if most ranks have it, or if the device idles
  /// no more for it.
  bool mayBeWaiting(int rank, const std::set<int>& accused) const {
    const std::optional<int> peer =
        healthyPeerOf(rank, accused, job_, [](int /*rank*/) { return true; });
    return 2 * accused.size() >= job_.peers.cohorts[job_.peers.of(rank).cohort].size() ||
           (peer &&
            job_.meanOf(rank, &RankMeasure::idle) <= job_.meanOf(*peer, &RankMeasure::idle));
  }

  /// Short silences come to every host, and are counted on some and not on others. They are a fault
  /// only if the device idles for most of them beyond the idlest healthy one of its stage.
  bool mayBePreemptions(const Outlier& outlier, const std::set<int>& accused) const {
    if (whenStruck(outlier, outlier.excess) * job_.meanPeriod >=
        static_cast<double>(rules_["silence"]["shortest_once_us"].duration()))
      return false;
    double idlest = 0;
    for (const int other : job_.peers.cohorts[job_.peers.of(outlier.id).cohort]) {
      if (!accused.contains(other))
        idlest = std::max(idlest, job_.meanOf(other, &RankMeasure::idle));
    }
    return job_.meanOf(outlier.id, &RankMeasure::idle) - idlest <
           meanOfKnown(outlier.excess) * job_.meanPeriod / 2;
  }

  /// The first rank of every team does some things for the others.
  bool comesWithTheLane(int rank, const std::set<int>& accused) const {
    const Role& own = job_.peers.of(rank);
    std::size_t alike = 0;
    for (const int other : job_.peers.cohorts[own.cohort]) {
      if (job_.hostOf(other) == nullptr) continue;
      if (accused.contains(other) != (job_.peers.of(other).lane == own.lane)) return false;
      alike += accused.contains(other) ? 1 : 0;
    }
    return alike > 1;
  }

  Suspect accuse(const Outlier& outlier, const std::set<int>& accused) const {
    const int rank = outlier.id;
    Suspect suspect{{.cause = cause_, .ranks = {rank}}};
    Verdict& verdict = suspect.verdict;
    verdict.peer = healthyPeerOf(rank, accused, job_, [&](int other) {
      return job_.hostOf(other) != nullptr &&
             (pause_ != IdleCause::Dataloader || readsData(other, job_));
    });
    suspect.leastCost = rules_["least_cost"].number();
    const std::vector<double> paused = pausesOf(rank);
    for (std::size_t step = 0; step < paused.size(); ++step) {
      if (!(outlier.excess[step] > 0)) continue;
      Scales scales;
      scales.pause(pause_) = outlier.usual[step] / (outlier.usual[step] + outlier.excess[step]);
      suspect.edit.steps[job_.stepIds[step]].ranks.push_back({rank, scales});
      suspect.delay +=
          paused[step] * (1 - scales.pause(pause_)) / static_cast<double>(paused.size());
    }
    const auto [call, share] = job_.hostOf(rank)->mainCall(pause_);
    const bool isNamed = !call.empty() && (!isAssorted() || share >= rules_["main_call"].number());
    if (isNamed && pause_ != IdleCause::Dataloader) verdict.call = call;
    if (isAssorted() && !isNamed)
      verdict.cause = pause_ == IdleCause::Unknown ? Cause::Unknown : Cause::Dispatch;
    if (outlier.others == 0 || (isAssorted() && !isNamed)) verdict.confidence = Confidence::Medium;
    suspect.heldUp = idleBeyondPeer(suspect, job_);
    // Any call takes long once in a while.
    const bool isOnce = suspect.edit.steps.size() == 1 && paused.size() > 2;
    suspect.isProven = suspect.heldUp > suspect.delay / 2 && !isAssorted() && !isOnce;
    const Text activity = pause_ == IdleCause::Gc ? tr("collecting garbage", "垃圾回收")
                          : pause_ == IdleCause::Dataloader ? tr("in the dataloader", "数据加载")
                          : isNamed                         ? tr("in {}", "调用 {} ", call)
                                    : tr("without launching anything", "停止下发");
    verdict.evidence = {describeIdle(outlier, verdict.peer, job_),
                        tr("Its host spends {:.1f} ms a step {}; its peers spend {:.1f} ms.",
                           "其主机侧每迭代{1}耗时 {0:.1f} ms，同类 rank 为 {2:.1f} ms。",
                           msFromNs(whenStruck(outlier, paused)), activity,
                           msFromNs(whenStruck(outlier, outlier.usual) * job_.meanPeriod))};
    return suspect;
  }

  const Job& job_;
  const Rule& rules_;
  const Paces& paces_;
  IdleCause pause_;
  Cause cause_;
};

}  // namespace

Suspects hostPause(Job& job, const Suspects& slowHosts) {
  Suspects suspects = withHostMates(job, [&] {
    const Paces paces = callPacesOf(job);
    Suspects found;
    for (const auto& [pause, cause] : kCauses) PauseRule(job, paces, pause, cause).find(found);
    return found;
  });
  // A host that is short of CPU time stalls in whatever it was calling.
  std::erase_if(suspects, [&](const Suspect& suspect) {
    const Verdict& verdict = suspect.verdict;
    return (verdict.cause == Cause::HostCall || verdict.cause == Cause::Dispatch ||
            verdict.cause == Cause::Unknown) &&
           std::ranges::any_of(slowHosts, [&](const Suspect& slow) {
             return slow.verdict.confidence == Confidence::High &&
                    std::ranges::count(slow.verdict.ranks, verdict.ranks.front()) > 0;
           });
  });
  return mergeByHost(std::move(suspects), job, [&](int rank, Cause cause) {
    return cause != Cause::Dataloader || readsData(rank, job);
  });
}

}  // namespace rankscope::diagnosis
