// Chooses whose host calls to read: few ranks can be, so each must tell about its whole host.
#include <algorithm>
#include <set>

#include "diagnosis/judge/idle_judge.hpp"
#include "diagnosis/judge/suspects.hpp"
#include "rankscope/ranking.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kFirstLooks = 6;
constexpr std::size_t kCandidatesJudged = 256;

class StarvedDevices {
 public:
  explicit StarvedDevices(Inquiry& inquiry)
      : inquiry_(inquiry), times_(inquiry), judge_(inquiry, times_) {}

  std::vector<Suspicion> find() {
    lookAtCandidates();
    lookAtHostMates();
    for (const LongIdle& suspect : leading(times_.candidates(), kCandidatesJudged)) {
      if (!decided_.contains(suspect.rank) &&
          !hostsSeen_.contains(inquiry_.peers.of(suspect.rank).host))
        keep(judge_.byTimes(suspect));
    }

    // Without host calls, the pattern that some ranks of a host show stands for the others.
    std::map<int, Cause> causeByHost;
    for (const auto& [rank, suspicion] : found_) {
      if (suspicion.verdict.cause != Cause::Unknown && !decided_.contains(rank))
        causeByHost.emplace(inquiry_.peers.of(rank).host, suspicion.verdict.cause);
    }
    std::vector<Suspicion> ofRanks;
    for (auto& [rank, suspicion] : found_) {
      const auto shared = causeByHost.find(inquiry_.peers.of(rank).host);
      if (suspicion.verdict.cause == Cause::Unknown && shared != causeByHost.end())
        suspicion.verdict.cause = shared->second;
      ofRanks.push_back(std::move(suspicion));
    }
    // A host that runs ahead hides stalls, which only its calls would show.
    const auto canShow = [&](int rank, Cause cause) {
      return cause != Cause::Unknown && (cause != Cause::Dataloader || judge_.readsData(rank));
    };
    std::vector<Suspicion> merged = mergeByHost(std::move(ofRanks), inquiry_, canShow);
    for (Suspicion& suspicion : merged) {
      if (suspicion.verdict.kind == Kind::Host) mendOtherMates(suspicion);
    }
    return merged;
  }

 private:
  /// Mending a host also ends the idle time of its ranks where that was too little to accuse.
  void mendOtherMates(Suspicion& host) {
    const std::vector<StepId> steps = host.steps();
    std::set<std::pair<int, StepId>> mended;
    for (const Speedup& speedup : host.mend.speedups) mended.emplace(speedup.rank, speedup.step);
    for (const int mate : inquiry_.hostMates(mended.begin()->first)) {
      std::vector<StepId> left = steps;
      std::erase_if(left, [&](StepId step) { return mended.contains({mate, step}); });
      judge_.addSpeedups(times_.measure(mate, left), host.mend);
    }
  }

  /// The worst of each host first.
  void lookAtCandidates() {
    std::vector<const LongIdle*> chosen;
    std::map<int, std::size_t> perHost;
    const std::size_t mostPerHost =
        std::max<std::size_t>(1, kFirstLooks / inquiry_.topology.hosts.size());
    std::vector<int> ranks;
    for (const LongIdle& suspect : times_.candidates()) {
      if (chosen.size() == kFirstLooks) break;
      if (++perHost[inquiry_.peers.of(suspect.rank).host] > mostPerHost) continue;
      chosen.push_back(&suspect);
      ranks.insert(ranks.end(), {suspect.rank, judge_.peerOf(suspect.rank)});
    }
    inquiry_.hosts.fetch(ranks);
    for (const LongIdle* suspect : chosen) judgeByCalls(*suspect, judge_.peerOf(suspect->rank));
  }

  /// A mate that has time to spare shows a fault of its host in its calls alone.
  void lookAtHostMates() {
    std::map<int, const Suspicion*> leadByMate;
    for (const auto& [rank, suspicion] : found_) {
      if (!decided_.contains(rank)) continue;
      const std::vector<int> mates = inquiry_.hostMates(rank);
      for (const int mate : mates) {
        if (!decided_.contains(mate)) leadByMate.emplace(mate, &suspicion);
      }
    }
    std::vector<int> ranks;
    ranks.reserve(leadByMate.size());
    for (const auto& entry : leadByMate) ranks.push_back(entry.first);
    inquiry_.hosts.fetch(ranks);
    for (const auto& [mate, lead] : leadByMate) {
      if (mate == lead->verdict.peer) continue;
      const auto own = std::ranges::find(times_.candidates(), mate, &LongIdle::rank);
      if (own != times_.candidates().end()) {
        judgeByCalls(*own, *lead->verdict.peer);
      } else {
        keep(judge_.asMateOf(times_.measure(mate, lead->steps()), *lead));
      }
    }
  }

  void keep(std::optional<Suspicion> suspicion) {
    if (!suspicion) return;
    const int rank = suspicion->verdict.ranks.front();
    found_[rank] = std::move(*suspicion);
  }

  void judgeByCalls(const LongIdle& suspect, int peer) {
    IdleJudge::Ruling ruling = judge_.byCalls(suspect, peer);
    if (!ruling.isDecided) return;
    keep(std::move(ruling.suspicion));
    decided_.insert(suspect.rank);
    hostsSeen_.insert(inquiry_.peers.of(suspect.rank).host);
  }

  Inquiry& inquiry_;
  IdleTimes times_;
  IdleJudge judge_;
  std::map<int, Suspicion> found_;
  std::set<int> decided_;    ///< by their host calls, either way
  std::set<int> hostsSeen_;  ///< of those
};

}  // namespace

std::vector<Suspicion> findStarvedDevices(Inquiry& inquiry) {
  return StarvedDevices(inquiry).find();
}

}  // namespace rankscope::diagnosis
