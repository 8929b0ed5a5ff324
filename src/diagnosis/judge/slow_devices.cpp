// Chooses whose kernels to read: few ranks can be, so each must tell about many.
#include <algorithm>
#include <set>

#include "diagnosis/judge/compute_judge.hpp"
#include "diagnosis/judge/dropped_clocks.hpp"
#include "diagnosis/judge/kernel_comparison.hpp"
#include "diagnosis/judge/suspects.hpp"
#include "rankscope/ranking.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kFirstLooks = 12;
constexpr std::size_t kCandidatesJudged = 512;

class SlowDevices {
 public:
  explicit SlowDevices(Inquiry& inquiry)
      : inquiry_(inquiry), times_(inquiry), judge_(inquiry, times_) {}

  std::vector<Suspicion> find() {
    lookAtCandidates();
    compareStages();
    lookAtHostMates();
    judgeTheRest();

    std::vector<int> others;
    for (const LongCompute& suspect : times_.candidates()) {
      if (!found_.contains(suspect.rank)) others.push_back(suspect.rank);
    }
    std::vector<Suspicion> ofRanks = findDroppedClocks(std::move(others), inquiry_);
    for (auto& entry : found_) ofRanks.push_back(std::move(entry.second));
    std::vector<Suspicion> merged =
        mergeByHost(std::move(ofRanks), inquiry_, [](int, Cause) { return true; });
    checkClocks(merged, inquiry_);
    return merged;
  }

 private:
  /// Keeps what it suspects. True if the kernels show `rank` to be healthy.
  bool clearByKernels(int rank, int peer) {
    ComputeJudge::Ruling ruling = judge_.byKernels(rank, peer);
    if (ruling.suspicion) found_[rank] = std::move(*ruling.suspicion);
    return ruling.isHealthy;
  }

  /// One of each team that is slow together, and two of a host.
  void lookAtCandidates() {
    std::vector<std::pair<int, int>> pairs;
    std::vector<int> ranks;
    std::set<int> teams;
    std::map<int, int> perHost;
    for (const LongCompute& suspect : times_.candidates()) {
      if (pairs.size() == kFirstLooks) break;
      const Role& role = inquiry_.peers.of(suspect.rank);
      if (!suspect.withinTeam && !teams.insert(role.team).second) continue;
      if (inquiry_.topology.hosts.size() > kFirstLooks / 2 && ++perHost[role.host] > 2) continue;
      if (const auto peer = times_.healthyPeer(suspect.rank, suspect.withinTeam)) {
        pairs.emplace_back(suspect.rank, *peer);
        ranks.insert(ranks.end(), {suspect.rank, *peer});
      }
    }
    inquiry_.kernels.fetch(ranks);
    for (const auto& [rank, peer] : pairs) {
      if (!clearByKernels(rank, peer)) continue;
      cleared_.insert(rank);
      if (!times_.candidate(rank)->withinTeam) clearedTeams_.insert(inquiry_.peers.of(rank).team);
    }
  }

  /// A stage that lies on one host has no peer on another, but other stages run the same kernels.
  void compareStages() {
    const auto& cohorts = inquiry_.peers.cohorts;
    if (cohorts.size() < 2 || std::none_of(cohorts.begin(), cohorts.end(), [&](const auto& c) {
          return inquiry_.liesOnOneHost(c);
        })) {
      return;
    }
    std::vector<int> fastest = fastestPipeline();
    inquiry_.kernels.fetch(fastest);
    std::erase_if(fastest, [&](int rank) { return inquiry_.kernels.of(rank).empty(); });
    std::vector<std::pair<double, int>> paces;
    for (const int rank : fastest) {
      const auto comparison =
          compareKernels(inquiry_.kernels.of(rank), inquiry_.kernels.of(fastest.front()),
                         inquiry_.stepIds(), false);
      if (!comparison || (!comparison->hasShapes && !dataIsEven())) continue;
      paces.emplace_back(
          comparison->hasShapes ? comparison->typicalSlowdown : comparison->commonSlowdown, rank);
    }
    if (paces.size() < 2) return;
    std::sort(paces.begin(), paces.end());
    stagePeer_ = paces[(paces.size() - 1) / 4].second;
    for (const auto& [pace, rank] : paces) {
      if (rank != stagePeer_ && inquiry_.liesOnOneHost(cohorts[inquiry_.peers.of(rank).cohort])) {
        clearByKernels(rank, *stagePeer_);
      }
    }
  }

  /// A rank of each stage: of one data-parallel replica if the stages are whole, so that they got
  /// the same sequences; else each stage's fastest.
  std::vector<int> fastestPipeline() const {
    const auto& cohorts = inquiry_.peers.cohorts;
    const bool areWhole = std::all_of(cohorts.begin(), cohorts.end(), [&](const auto& c) {
      return c.size() == cohorts.front().size();
    });
    std::vector<int> ranks;
    std::vector<double> loads;
    for (const std::vector<int>& cohort : cohorts) {
      if (!areWhole) loads.clear();
      loads.resize(cohort.size());
      for (std::size_t i = 0; i < cohort.size(); ++i)
        loads[i] += inquiry_.meanOf(cohort[i], &RankMeasure::computing);
      ranks.push_back(cohort[std::min_element(loads.begin(), loads.end()) - loads.begin()]);
    }
    const auto least = std::min_element(loads.begin(), loads.end()) - loads.begin();
    for (std::size_t i = 0; areWhole && i < cohorts.size(); ++i) ranks[i] = cohorts[i][least];
    return ranks;
  }

  bool dataIsEven() const {
    const std::vector<LongCompute>& candidates = times_.candidates();
    return std::all_of(candidates.begin(), candidates.end(),
                       [](const LongCompute& slow) { return slow.withinTeam; });
  }

  /// Step times show the mates of a slow rank to be slow too, unless their work or peers differ.
  void lookAtHostMates() {
    std::map<int, int> peerByMate;
    for (const auto& [rank, suspicion] : found_) {
      const LongCompute* lead = times_.candidate(rank);
      const bool timesTell = lead != nullptr && suspicion.mend.speedups.front().peersDoTheSame;
      for (const int mate : inquiry_.hostMates(rank)) {
        if (found_.contains(mate)) continue;
        const bool hasPeer =
            !inquiry_.liesOnOneHost(inquiry_.peers.cohorts[inquiry_.peers.of(mate).cohort]);
        const LongCompute* slow = times_.candidate(mate);
        if (timesTell && slow != nullptr && slow->withinTeam == lead->withinTeam &&
            times_.standsOut(*slow)) {
          confirmedByMate_.insert(mate);
        } else if (!timesTell || !lead->withinTeam) {
          peerByMate.emplace(
              mate, hasPeer ? times_.healthyPeer(mate, false).value_or(*suspicion.verdict.peer)
                            : stagePeer_.value_or(*suspicion.verdict.peer));
        }
      }
    }
    std::vector<int> ranks;
    for (const auto& [mate, peer] : peerByMate) ranks.insert(ranks.end(), {mate, peer});
    inquiry_.kernels.fetch(ranks);
    for (const auto& [mate, peer] : peerByMate) {
      if (clearByKernels(mate, peer)) cleared_.insert(mate);
    }
  }

  void judgeTheRest() {
    for (const LongCompute& suspect : leading(times_.candidates(), kCandidatesJudged)) {
      if (found_.contains(suspect.rank) || cleared_.contains(suspect.rank)) continue;
      const bool isConfirmed = confirmedByMate_.contains(suspect.rank);
      if (!isConfirmed && !suspect.withinTeam &&
          clearedTeams_.contains(inquiry_.peers.of(suspect.rank).team))
        continue;
      if (!isConfirmed && (!times_.standsOut(suspect) || judge_.looksLikeMoreWork(suspect)))
        continue;
      Suspicion& suspicion = found_[suspect.rank] =
          judge_.accuse(suspect, times_.healthyPeer(suspect.rank, suspect.withinTeam));
      if (isConfirmed) continue;
      const bool hasFewPeers =
          inquiry_.peers.cohorts[inquiry_.peers.of(suspect.rank).cohort].size() < 4;
      suspicion.verdict.confidence =
          inquiry_.steps.size() < 2 || hasFewPeers ? Confidence::Low : Confidence::Medium;
    }
  }

  Inquiry& inquiry_;
  ComputeTimes times_;
  ComputeJudge judge_;
  std::map<int, Suspicion> found_;
  std::set<int> cleared_;
  std::set<int> clearedTeams_;
  std::set<int> confirmedByMate_;
  std::optional<int> stagePeer_;  ///< of a stage whose kernels run at the usual pace
};

}  // namespace

std::vector<Suspicion> findSlowDevices(Inquiry& inquiry) {
  return SlowDevices(inquiry).find();
}

}  // namespace rankscope::diagnosis
