#include <cmath>
#include <set>

#include "diagnosis/judge/compute_times.hpp"
#include "diagnosis/judge/dropped_clocks.hpp"
#include "diagnosis/judge/kernel_comparison.hpp"
#include "diagnosis/judge/suspects.hpp"
#include "rankscope/ranking.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kFirstLooks = 12;
constexpr std::size_t kCandidatesJudged = 512;
/// Other stages run the same kernels amid other traffic, so a little slower proves less.
constexpr double kSlowAcrossStages = 1.06;
constexpr double kSlowInFewKernels = 1.08;
constexpr double kLeastComparedShare = 0.005;
constexpr double kLeastShare = 0.01;
constexpr double kLeastShareOfOneStep = 0.02;

/// The share of its kernel time that a rank loses by being slow, beside a peer with other work.
double lostToSlowness(const KernelComparison& comparison, bool sameStage) {
  if (!comparison.hasShapes)
    return comparison.commonSlowdown >= kSlowAcrossStages ? 1 - 1 / comparison.commonSlowdown : 0;
  // A few shared kernels may be off by noise.
  const double least = comparison.comparedShare < 0.3 ? kSlowInFewKernels
                       : sameStage                    ? kSlowCompute
                                                      : kSlowAcrossStages;
  const double overall = std::min(comparison.slowdown, comparison.typicalSlowdown * 1.02);
  const double inTypes = comparison.lostInSlowTypes / comparison.suspectTotal;
  return std::max(overall >= least ? 1 - 1 / overall : 0,
                  inTypes >= kSlowAcrossStages - 1 ? inTypes : 0);
}

class SlowDevices {
 public:
  explicit SlowDevices(Inquiry& inquiry) : inquiry_(inquiry), times_(inquiry) {
    for (const auto& entry : inquiry.steps) allSteps_.push_back(entry.first);
  }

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
  enum class Finding : std::uint8_t { Slow, Healthy, Undecided };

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
      if (judgeByKernels(rank, peer) != Finding::Healthy) continue;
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
      const auto comparison = compareKernels(
          inquiry_.kernels.of(rank), inquiry_.kernels.of(fastest.front()), allSteps_, false);
      if (!comparison || (!comparison->hasShapes && !dataIsEven())) continue;
      paces.emplace_back(
          comparison->hasShapes ? comparison->typicalSlowdown : comparison->commonSlowdown, rank);
    }
    if (paces.size() < 2) return;
    std::sort(paces.begin(), paces.end());
    stagePeer_ = paces[(paces.size() - 1) / 4].second;
    for (const auto& [pace, rank] : paces) {
      if (rank != stagePeer_ && inquiry_.liesOnOneHost(cohorts[inquiry_.peers.of(rank).cohort])) {
        judgeByKernels(rank, *stagePeer_);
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
      if (judgeByKernels(mate, peer) == Finding::Healthy) cleared_.insert(mate);
    }
  }

  void judgeTheRest() {
    const std::vector<LongCompute>& candidates = times_.candidates();
    for (const LongCompute& suspect : leading(candidates, kCandidatesJudged)) {
      if (found_.contains(suspect.rank) || cleared_.contains(suspect.rank)) continue;
      const bool isConfirmed = confirmedByMate_.contains(suspect.rank);
      if (!isConfirmed && !suspect.withinTeam &&
          clearedTeams_.contains(inquiry_.peers.of(suspect.rank).team))
        continue;
      if (!isConfirmed && (!times_.standsOut(suspect) || looksLikeMoreWork(suspect))) continue;
      Suspicion& suspicion = accuse(suspect, times_.healthyPeer(suspect.rank, suspect.withinTeam));
      if (isConfirmed) continue;
      const bool hasFewPeers =
          inquiry_.peers.cohorts[inquiry_.peers.of(suspect.rank).cohort].size() < 4;
      suspicion.verdict.confidence =
          inquiry_.steps.size() < 2 || hasFewPeers ? Confidence::Low : Confidence::Medium;
    }
  }

  /// What tells more work from a slow device where kernels cannot be compared.
  bool looksLikeMoreWork(const LongCompute& suspect) const {
    const RankMeasure& first = *inquiry_.steps.at(suspect.steps.front()).of(suspect.rank);
    double evenness = 0;
    for (const StepId step : suspect.steps) {
      evenness += inquiry_.steps.at(step).of(suspect.rank)->evenness /
                  static_cast<double>(suspect.steps.size());
    }
    // A busy expert slows only the stretches between its all-to-alls.
    const bool isUneven = evenness > 0 && evenness < 0.7;
    if (inquiry_.peers.hasExperts && isUneven) return true;
    if (suspect.withinTeam) return false;

    // A fault does not strike exactly the ranks that share their data, unless they are a host.
    const std::vector<int> mates = inquiry_.hostMates(suspect.rank);
    const int team = inquiry_.peers.of(suspect.rank).team;
    const auto inTeam = std::count_if(
        mates.begin(), mates.end(), [&](int mate) { return inquiry_.peers.of(mate).team == team; });
    const auto slow = std::count_if(mates.begin(), mates.end(),
                                    [&](int mate) { return times_.candidate(mate) != nullptr; });
    if (inTeam > 1 && slow * 10 < std::ssize(mates) * 6) return true;

    // Longer sequences make larger messages, and differ from one microbatch to the next.
    const auto peer = times_.healthyPeer(suspect.rank, false);
    const RankMeasure* other = peer ? inquiry_.steps.at(suspect.steps.front()).of(*peer) : nullptr;
    const bool movesMore = other != nullptr && other->megabytes > 0 &&
                           std::abs(first.megabytes / other->megabytes - 1) > 0.002;
    return isUneven && (movesMore || suspect.steps.size() < 3);
  }

  Finding judgeByKernels(int rank, int peer) {
    const Role& role = inquiry_.peers.of(rank);
    const bool sameData = role.team == inquiry_.peers.of(peer).team;
    const bool sameStage = role.cohort == inquiry_.peers.of(peer).cohort;
    const KernelLook& own = inquiry_.kernels.of(rank);
    const KernelLook& other = inquiry_.kernels.of(peer);
    const auto overall = compareKernels(own, other, allSteps_, sameData);
    if (!overall || (!overall->hasShapes && !sameData && sameStage) ||
        (overall->comparedShare < kLeastComparedShare && overall->lostInSlowTypes <= 0)) {
      return Finding::Undecided;
    }
    const LongCompute* suspect = times_.candidate(rank);
    if (sameStage && overall->doesTheSameWork()) {
      return suspect == nullptr ? Finding::Healthy : judgeSameWork(*suspect, peer, sameData);
    }

    LongCompute slower{.rank = rank};
    std::vector<Speedup> speedups;
    for (const StepId step : allSteps_) {
      const auto comparison = compareKernels(own, other, {&step, 1}, sameData);
      const RankMeasure* measure = inquiry_.steps.at(step).of(rank);
      if (!comparison || measure == nullptr) continue;
      const double lost = lostToSlowness(*comparison, sameStage);
      if (lost <= 0) continue;
      slower.steps.push_back(step);
      speedups.push_back({.rank = rank,
                          .step = step,
                          .nanoseconds = measure->computing * lost,
                          .peersDoTheSame = false});
    }
    if (speedups.empty()) return Finding::Healthy;
    Suspicion& suspicion = found_[rank] = suspicionOf(slower, peer);
    suspicion.mend.speedups = std::move(speedups);
    addKernelEvidence(suspicion, *compareKernels(own, other, slower.steps, sameData));
    return Finding::Slow;
  }

  Finding judgeSameWork(const LongCompute& suspect, int peer, bool sameData) {
    const auto comparison = compareKernels(inquiry_.kernels.of(suspect.rank),
                                           inquiry_.kernels.of(peer), suspect.steps, sameData);
    if (!comparison) return Finding::Undecided;
    const double lost =
        comparison->suspectTotal * comparison->comparedShare * (1 - 1 / comparison->slowdown);
    const bool isSlower = comparison->slowdown >= kSlowCompute * 0.99 ||
                          (comparison->slowdown > 1.02 && lost > (suspect.own - suspect.usual) / 3);
    // Packed sequences change attention's time but not its shapes. They do not favour one rank.
    const bool attentionStaysSlow =
        comparison->attentionExcess > (suspect.own - suspect.usual) / 2 &&
        suspect.steps.size() == allSteps_.size() && allSteps_.size() > 1;
    if (!isSlower && !attentionStaysSlow) return Finding::Healthy;
    const bool expertsBlurTimes = inquiry_.peers.hasExperts &&
                                  comparison->typicalSlowdown >= kSlowCompute &&
                                  (sameData || suspect.steps.size() == allSteps_.size());
    if (!times_.standsOut(suspect) && !expertsBlurTimes) return Finding::Healthy;
    addKernelEvidence(accuse(suspect, peer), *comparison);
    return Finding::Slow;
  }

  Suspicion suspicionOf(const LongCompute& suspect, std::optional<int> peer) const {
    return {{.cause = Cause::Compute, .ranks = {suspect.rank}, .peer = peer},
            {},
            suspect.steps.size() < allSteps_.size() ? kLeastShareOfOneStep : kLeastShare};
  }

  Suspicion& accuse(const LongCompute& suspect, std::optional<int> peer) {
    Suspicion& suspicion = found_[suspect.rank] = suspicionOf(suspect, peer);
    for (const StepId step : suspect.steps) {
      const StepReport& report = inquiry_.steps.at(step);
      const RankMeasure& measure = *report.of(suspect.rank);
      const double excess =
          measure.computing - times_.usual(suspect.rank, step, suspect.withinTeam);
      suspicion.mend.speedups.push_back(
          {.rank = suspect.rank, .step = step, .nanoseconds = excess});
    }
    suspicion.verdict.evidence.push_back(
        tr("Rank {} computes for {:.1f} ms a step, its peers for {:.1f} ms.",
           "rank {} 每迭代计算 {:.1f} ms，同类 rank 为 {:.1f} ms。", suspect.rank,
           msFromNs(suspect.own), msFromNs(suspect.usual)));
    return suspicion;
  }

  static void addKernelEvidence(Suspicion& suspicion, const KernelComparison& comparison) {
    Verdict& verdict = suspicion.verdict;
    verdict.evidence.push_back(
        tr("The same kernels take {:.2f} times as long on rank {} as on rank {}.",
           "相同算子在 rank {1} 上的耗时是 rank {2} 的 {0:.2f} 倍。", comparison.slowdown,
           verdict.ranks.front(), *verdict.peer));
    for (Text& line : describeSlowKernels(comparison)) verdict.evidence.push_back(std::move(line));
  }

  Inquiry& inquiry_;
  ComputeTimes times_;
  std::vector<StepId> allSteps_;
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
