#include "advisor/report_builder.hpp"

#include <algorithm>
#include <set>

#include "advisor/digest.hpp"
#include "advisor/findings.hpp"
#include "advisor/merging.hpp"
#include "diagnosis/verdict.hpp"
#include "rankscope/statistics.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::advisor {
namespace {

/// One check over all ranks.
struct Tallied {
  std::vector<Skip> skips;
  std::vector<Standing> standings;
  std::map<int, CheckDigest> hits;  ///< of the ranks that fired
  std::vector<Message> summaries;
  std::vector<Sighting> concluded;
  std::set<int> fired;
  bool hasLoss = false;
};

/// A sighting whose hit is yet to be fetched.
struct Draft {
  std::size_t check = 0;
  Cohort cohort;
  std::optional<std::size_t> loss;
};

void addSkip(std::vector<Skip>& skips, const Notice& obstacle, int rank) {
  auto skip = std::ranges::find(skips, obstacle.cause, &Skip::reason);
  if (skip == skips.end()) skip = skips.insert(skip, {{}, obstacle.cause, obstacle.remedy});
  skip->ranks.push_back(rank);
}

/// A fault shows best where it costs most. A shared loss may differ by stage: the costliest first.
std::vector<Cohort> witnessesOf(const Loss& loss, std::span<const Standing> standings,
                                Tolerance tolerance) {
  if (loss.isFault) return {asOne(standings)};
  std::vector<Cohort> cohorts = mergeRanks(standings, tolerance);
  std::ranges::stable_sort(cohorts, std::greater(), [&](const Cohort& cohort) {
    return std::ranges::find(standings, cohort.shownRank, &Standing::rank)->stakeUs;
  });
  return cohorts;
}

CheckStatus statusOf(const CheckInfo& info, Tallied tallied) {
  CheckStatus status{.name = info.name,
                     .dimension = info.dimension,
                     .title = info.title,
                     .firedRanks = {tallied.fired.begin(), tallied.fired.end()},
                     .skips = std::move(tallied.skips)};
  for (const Standing& standing : tallied.standings) {
    if (!tallied.fired.contains(standing.rank)) status.cleanRanks.push_back(standing.rank);
  }
  if (!status.cleanRanks.empty())
    status.state = status.skips.empty() ? CheckState::Clean : CheckState::Partial;
  if (!tallied.fired.empty() || tallied.hasLoss) status.state = CheckState::Fired;
  return status;
}

class ReportBuilder final : private JobView {
 public:
  ReportBuilder(const Checklist& checks, const Cluster& cluster, std::optional<StepId> onlyStep)
      : checks_(checks),
        cluster_(cluster),
        onlyStep_(onlyStep),
        findings_(topologyOf(cluster), checks.reportRules()),
        tallies_(checks.size()) {}

  Report build(const FetchHits& fetch) {
    readDigests();
    for (current_ = 0; current_ < checks_.size(); ++current_) conclude();
    std::vector<Draft> drafts;
    for (std::size_t check = 0; check < checks_.size(); ++check) {
      creditLosses(check);
      placeConcluded(check);
      draftSightings(check, drafts);
    }
    completeSightings(drafts, fetch);
    for (std::size_t check = 0; check < checks_.size(); ++check)
      report_.checks.push_back(statusOf(checks_.info(check), std::move(tallies_[check])));
    report_.findings = std::move(findings_).finish(stepUs_);
    // Where the time goes comes before how ranks and links differ in it.
    std::stable_partition(report_.overviews.begin(), report_.overviews.end(),
                          [](const Overview& each) { return each.check == kBreakdown; });
    return std::move(report_);
  }

 private:
  const Cluster& cluster() const override { return cluster_; }
  std::span<const Message> summaries() const override { return tallies_[current_].summaries; }

  void fire(std::vector<int> ranks, int shownRank, Hit hit) override {
    Tallied& tallied = tallies_[current_];
    tallied.fired.insert(ranks.begin(), ranks.end());
    Sighting sighting{.check = &checks_.info(current_),
                      .ranks = std::move(ranks),
                      .shownRank = shownRank,
                      .steps = stepsOf(hit.found.steps, shownRank),
                      .stakeUs = usPerStep(hit.stakeNs, shownRank)};
    sighting.hit = std::move(hit);
    tallied.concluded.push_back(std::move(sighting));
  }

  void adopt(Loss loss) override {
    Tallied& tallied = tallies_[current_];
    tallied.fired.insert(loss.ranks.begin(), loss.ranks.end());
    tallied.hasLoss = true;
    if (!loss.ranks.empty()) loss.steps = stepsOf(loss.steps, loss.ranks.front());
    findings_.adopt(checks_.info(current_), std::move(loss));
  }

  void skip(std::span<const int> ranks, const Text& reason) override {
    Tallied& tallied = tallies_[current_];
    std::erase_if(tallied.standings, [&](const Standing& standing) {
      if (!std::ranges::binary_search(ranks, standing.rank)) return false;
      addSkip(tallied.skips, {.cause = reason}, standing.rank);
      return true;
    });
  }

  void show(Text summary, Evidence evidence) override {
    report_.overviews.push_back(
        {checks_.info(current_).name, std::move(summary), std::move(evidence)});
  }

  std::vector<StepId> stepsOf(const std::vector<StepId>& struck, int rank) const {
    if (onlyStep_) return {*onlyStep_};
    const RankInfo* info = cluster_.rankInfo(rank);
    return struck.empty() && info != nullptr ? info->steps : struck;
  }

  double usPerStep(double stakeNs, int rank) const {
    return stakeNs / 1000 / std::max<std::size_t>(1, stepsOf({}, rank).size());
  }

  void readDigests() {
    std::vector<double> stepTimes;
    for (const Message& message : cluster_.summaries()) {
      auto digest = message.as<RankDigest>();
      if (digest.stepNs > 0) stepTimes.push_back(digest.stepNs / 1000);
      for (std::size_t check = 0; check < checks_.size(); ++check) {
        addDigest(tallies_[check], std::move(digest.checks[check]), message.rank);
      }
    }
    stepUs_ = diagnosis::diagnosisOf(cluster_).stepUs;
    if (stepUs_ <= 0) stepUs_ = median(std::move(stepTimes));
  }

  void addDigest(Tallied& tallied, CheckDigest digest, int rank) const {
    if (digest.obstacle) return addSkip(tallied.skips, *digest.obstacle, rank);
    tallied.standings.push_back({rank, findings_.stageOf(rank), digest.fired,
                                 std::move(digest.kind), usPerStep(digest.stakeNs, rank)});
    if (!digest.summary.empty()) {
      tallied.summaries.push_back({.rank = rank, .bytes = std::move(digest.summary)});
    }
    if (!digest.fired) return;
    tallied.fired.insert(rank);
    tallied.hits.emplace(rank, std::move(digest));
  }

  void conclude() {
    Tallied& tallied = tallies_[current_];
    if (tallied.standings.empty()) return;
    try {
      checks_[current_].conclude(*this);
    } catch (const Inapplicable& obstacle) {
      for (const Standing& standing : std::exchange(tallied.standings, {})) {
        addSkip(tallied.skips, toNotice(obstacle, Severity::Note), standing.rank);
      }
    }
  }

  /// A check is not clean beside a loss of its subject, though its own thresholds let it pass.
  void creditLosses(std::size_t check) {
    const CheckInfo& info = checks_.info(check);
    Tallied& tallied = tallies_[check];
    if (info.subject.empty() || tallied.standings.empty()) return;
    const std::span<const Loss> losses = findings_.losses();
    for (std::size_t loss = 0; loss < losses.size(); ++loss) {
      if (losses[loss].subject != info.subject) continue;
      findings_.credit(loss, info);
      tallied.fired.insert(losses[loss].ranks.begin(), losses[loss].ranks.end());
      tallied.hasLoss = true;
    }
  }

  void place(Sighting sighting, std::optional<std::size_t> loss) {
    for (std::string& name : sighting.hit.kernelsToTune) {
      if (std::ranges::count(report_.kernelsToTune, name) > 0) continue;
      report_.kernelsToTune.push_back(std::move(name));
    }
    if (loss) return findings_.support(*loss, std::move(sighting));
    findings_.add(std::move(sighting));
  }

  void placeConcluded(std::size_t check) {
    for (Sighting& sighting : tallies_[check].concluded) {
      const auto loss =
          findings_.lossShownBy(*sighting.check, sighting.hit.signOf, sighting.shownRank);
      place(std::move(sighting), loss);
    }
  }

  /// One for each loss that the check's hits show, and one for each cohort of the other ranks.
  void draftSightings(std::size_t check, std::vector<Draft>& drafts) const {
    const Tallied& tallied = tallies_[check];
    std::map<std::size_t, std::vector<Standing>> byLoss;
    std::vector<Standing> others;
    for (Standing standing : tallied.standings) {
      std::optional<std::size_t> loss;
      if (standing.fired) {
        standing.isAtFault = findings_.isAtFault(standing.rank);
        loss = findings_.lossShownBy(checks_.info(check), tallied.hits.at(standing.rank).signOf,
                                     standing.rank);
      }
      (loss ? byLoss[*loss] : others).push_back(std::move(standing));
    }
    const ReportRules& rules = checks_.reportRules();
    const Tolerance tolerance{rules.outlierFactor, rules.outlierShare * stepUs_};
    for (const auto& [loss, standings] : byLoss) {
      for (Cohort& cohort : witnessesOf(findings_.losses()[loss], standings, tolerance))
        drafts.push_back({check, std::move(cohort), loss});
    }
    for (Cohort& cohort : mergeRanks(others, tolerance))
      drafts.push_back({check, std::move(cohort), std::nullopt});
  }

  void completeSightings(std::vector<Draft>& drafts, const FetchHits& fetch) {
    std::vector<HitKey> keys;
    keys.reserve(drafts.size());
    for (const Draft& draft : drafts) keys.emplace_back(draft.cohort.shownRank, draft.check);
    std::map<HitKey, Hit> hits = fetch(keys);
    for (auto& [check, cohort, loss] : drafts) {
      const auto hit = hits.find({cohort.shownRank, check});
      if (hit == hits.end()) {
        throw Error(tr("rank {} gave another result when it was read again",
                       "再次读取 rank {} 时结果发生变化", cohort.shownRank),
                    tr("run again once its files are no longer being written",
                       "请等其文件写入完毕后重新运行"));
      }
      std::set<StepId> steps;
      for (const int rank : cohort.ranks) {
        for (const StepId step : stepsOf(tallies_[check].hits.at(rank).steps, rank))
          steps.insert(step);
      }
      place({.check = &checks_.info(check),
             .ranks = std::move(cohort.ranks),
             .shownRank = cohort.shownRank,
             .steps = {steps.begin(), steps.end()},
             .distinction = std::move(cohort.distinction),
             .stakeUs = usPerStep(hit->second.stakeNs, cohort.shownRank),
             .hit = std::move(hit->second)},
            loss);
    }
  }

  const Checklist& checks_;
  const Cluster& cluster_;
  std::optional<StepId> onlyStep_;
  FindingList findings_;
  std::vector<Tallied> tallies_;
  std::size_t current_ = 0;
  double stepUs_ = 0;  ///< the diagnosis's; without device data, the median rank's on its host
  Report report_;
};

}  // namespace

Report buildReport(const Checklist& checks, const Cluster& cluster, std::optional<StepId> onlyStep,
                   const FetchHits& fetch) {
  return ReportBuilder(checks, cluster, onlyStep).build(fetch);
}

}  // namespace rankscope::advisor
