#include "advisor/report_builder.hpp"

#include <algorithm>
#include <set>

#include "advisor/digest.hpp"
#include "advisor/merging.hpp"
#include "rankscope/statistics.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::advisor {
namespace {

/// One check over all ranks.
struct Tallied {
  CheckStatus status;
  std::vector<Standing> standings;
  std::map<int, std::vector<StepId>> steps;  ///< of the ranks that fired
  std::vector<Message> summaries;
};

/// A finding whose hit is yet to be fetched.
struct Draft {
  std::size_t check = 0;
  Cohort cohort;
  std::vector<StepId> steps;
};

void addSkip(CheckStatus& status, const Notice& obstacle, int rank) {
  auto skip = std::ranges::find(status.skips, obstacle.cause, &Skip::reason);
  if (skip == status.skips.end())
    skip = status.skips.insert(skip, {{}, obstacle.cause, obstacle.remedy});
  skip->ranks.push_back(rank);
}

class ReportBuilder final : private JobView {
 public:
  ReportBuilder(const Checklist& checks, const Cluster& cluster, std::optional<StepId> onlyStep)
      : checks_(checks),
        cluster_(cluster),
        onlyStep_(onlyStep),
        topology_(topologyOf(cluster)),
        tallies_(checks.size()) {}

  Report build(const FetchHits& fetch) {
    readDigests();
    std::vector<Draft> drafts;
    for (current_ = 0; current_ < checks_.size(); ++current_) {
      conclude();
      draftFindings(drafts);
      report_.checks.push_back(finishStatus());
    }
    completeFindings(drafts, fetch);
    std::ranges::stable_sort(report_.findings, std::greater(), &Advice::stakeUs);
    // Where the time goes comes before how ranks and links differ in it.
    std::stable_partition(report_.overviews.begin(), report_.overviews.end(),
                          [](const Overview& each) { return each.check == "time_breakdown"; });
    return std::move(report_);
  }

 private:
  const Cluster& cluster() const override { return cluster_; }
  std::span<const Message> summaries() const override { return tallies_[current_].summaries; }
  std::size_t stepCount(int rank) const override {
    return std::max<std::size_t>(1, stepsOf({}, rank).size());
  }

  void fire(std::vector<int> ranks, int shownRank, Hit hit) override {
    std::vector<int>& fired = tallies_[current_].status.firedRanks;
    fired.insert(fired.end(), ranks.begin(), ranks.end());
    std::vector<StepId> steps = stepsOf(hit.found.steps, shownRank);
    addFinding({current_, {std::move(ranks), shownRank}, std::move(steps)}, std::move(hit));
  }

  void show(Text summary, Evidence evidence) override {
    report_.overviews.push_back(
        {checks_.info(current_).name, std::move(summary), std::move(evidence)});
  }

  int stageOf(int rank) const {
    const auto found = topology_.placements.find(rank);
    return found == topology_.placements.end() ? -1 : found->second.stage;
  }

  std::vector<StepId> stepsOf(const std::vector<StepId>& struck, int rank) const {
    if (onlyStep_) return {*onlyStep_};
    const RankInfo* info = cluster_.rankInfo(rank);
    return struck.empty() && info != nullptr ? info->steps : struck;
  }

  double usPerStep(double stakeNs, int rank) const { return stakeNs / 1000 / stepCount(rank); }

  void readDigests() {
    std::vector<double> stepTimes;
    for (const Message& message : cluster_.summaries()) {
      auto digest = message.as<RankDigest>();
      if (digest.stepNs > 0) stepTimes.push_back(digest.stepNs / 1000);
      for (std::size_t check = 0; check < checks_.size(); ++check) {
        addDigest(tallies_[check], std::move(digest.checks[check]), message.rank);
      }
    }
    stepUs_ = median(std::move(stepTimes));
  }

  void addDigest(Tallied& tallied, CheckDigest digest, int rank) const {
    if (digest.obstacle) return addSkip(tallied.status, *digest.obstacle, rank);
    tallied.standings.push_back({rank, stageOf(rank), digest.fired, std::move(digest.kind),
                                 usPerStep(digest.stakeNs, rank)});
    if (digest.fired) tallied.steps[rank] = stepsOf(digest.steps, rank);
    if (!digest.summary.empty()) {
      tallied.summaries.push_back({.rank = rank, .bytes = std::move(digest.summary)});
    }
  }

  void conclude() {
    Tallied& tallied = tallies_[current_];
    if (tallied.standings.empty()) return;
    try {
      checks_[current_].conclude(*this);
    } catch (const Inapplicable& obstacle) {
      for (const Standing& standing : std::exchange(tallied.standings, {})) {
        addSkip(tallied.status, toNotice(obstacle, Severity::Note), standing.rank);
      }
    }
  }

  void draftFindings(std::vector<Draft>& drafts) const {
    const Tallied& tallied = tallies_[current_];
    const ReportRules& rules = checks_.reportRules();
    for (Cohort& cohort :
         mergeRanks(tallied.standings, {rules.outlierFactor, rules.outlierShare * stepUs_})) {
      std::set<StepId> steps;
      for (const int rank : cohort.ranks) {
        steps.insert(tallied.steps.at(rank).begin(), tallied.steps.at(rank).end());
      }
      drafts.push_back({current_, std::move(cohort), {steps.begin(), steps.end()}});
    }
  }

  CheckStatus finishStatus() {
    Tallied& tallied = tallies_[current_];
    CheckStatus status = std::move(tallied.status);
    const CheckInfo& info = checks_.info(current_);
    status.name = info.name;
    status.dimension = info.dimension;
    status.title = info.title;

    std::set<int> fired(status.firedRanks.begin(), status.firedRanks.end());
    for (const Standing& standing : tallied.standings) {
      if (standing.fired) fired.insert(standing.rank);
      if (!fired.contains(standing.rank)) status.cleanRanks.push_back(standing.rank);
    }
    status.firedRanks.assign(fired.begin(), fired.end());
    if (!status.cleanRanks.empty()) status.state = CheckState::Clean;
    if (!fired.empty()) status.state = CheckState::Fired;
    return status;
  }

  void completeFindings(std::vector<Draft>& drafts, const FetchHits& fetch) {
    std::vector<HitKey> keys;
    keys.reserve(drafts.size());
    for (const Draft& draft : drafts) keys.emplace_back(draft.cohort.shownRank, draft.check);
    std::map<HitKey, Hit> hits = fetch(keys);
    for (std::size_t i = 0; i < drafts.size(); ++i) {
      const auto hit = hits.find(keys[i]);
      if (hit == hits.end()) {
        throw Error(tr("rank {} gave another result when it was read again",
                       "再次读取 rank {} 时结果发生变化", keys[i].first),
                    tr("run again once its files are no longer being written",
                       "请等其文件写入完毕后重新运行"));
      }
      addFinding(std::move(drafts[i]), std::move(hit->second));
    }
  }

  void addFinding(Draft draft, Hit hit) {
    for (std::string& name : hit.kernelsToTune) {
      if (std::ranges::count(report_.kernelsToTune, name) > 0) continue;
      report_.kernelsToTune.push_back(std::move(name));
    }
    std::set<int> stages;
    for (const int rank : draft.cohort.ranks) stages.insert(stageOf(rank));
    stages.erase(-1);

    const CheckInfo& info = checks_.info(draft.check);
    const double stakeUs = usPerStep(hit.stakeNs, draft.cohort.shownRank);
    const double share = stepUs_ > 0 ? std::min(1.0, stakeUs / stepUs_) : 0;
    report_.findings.push_back({.check = info.name,
                                .dimension = info.dimension,
                                .title = info.title,
                                .problem = std::move(hit.problem),
                                .remedies = std::move(hit.remedies),
                                .ranks = std::move(draft.cohort.ranks),
                                .steps = std::move(draft.steps),
                                .shownRank = draft.cohort.shownRank,
                                .stages = {stages.begin(), stages.end()},
                                .distinction = std::move(draft.cohort.distinction),
                                .count = hit.found.count,
                                .flaggedUs = usFromNs(hit.found.time),
                                .totalUs = usFromNs(hit.examined),
                                .stakeUs = stakeUs,
                                .stakeShare = share,
                                .priority = priorityOf(share),
                                .evidence = std::move(hit.evidence)});
  }

  Priority priorityOf(double share) const {
    if (share >= checks_.reportRules().highShare) return Priority::High;
    return share >= checks_.reportRules().mediumShare ? Priority::Medium : Priority::Low;
  }

  const Checklist& checks_;
  const Cluster& cluster_;
  std::optional<StepId> onlyStep_;
  const Topology& topology_;
  std::vector<Tallied> tallies_;
  std::size_t current_ = 0;
  double stepUs_ = 0;  ///< of the median rank, so that priority follows the order of the findings
  Report report_;
};

}  // namespace

Report buildReport(const Checklist& checks, const Cluster& cluster, std::optional<StepId> onlyStep,
                   const FetchHits& fetch) {
  return ReportBuilder(checks, cluster, onlyStep).build(fetch);
}

}  // namespace rankscope::advisor
