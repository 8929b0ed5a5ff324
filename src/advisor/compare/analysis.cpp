// Looks wide, then deep: the step times of all ranks choose the pairs, whose events are then added
// up by the workers that can see them.
#include <algorithm>

#include "advisor/compare/readings.hpp"
#include "advisor/compare/tables.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::advisor {
namespace {

constexpr const char* kSurvey = "comparison_survey";
constexpr const char* kBenchmarkSurvey = "comparison_benchmark_survey";
constexpr Parts kEvents = Part::Kernels | Part::FrameworkCalls;

class Survey final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    out.toRoot(RankLoad::of(rank));
  }
  void reduce(Cluster& cluster) override {
    for (const Message& message : cluster.summaries()) loads.push_back(message.as<RankLoad>());
  }

  std::vector<RankLoad> loads;
};

Text notMade(Subject subject, const Text& reason) {
  return subject == Subject::Kernels
             ? tr("Kernels were not compared: {}.", "未比对 kernel：{}。", reason)
             : tr("Host calls were not compared: {}.", "未比对 Host API：{}。", reason);
}

std::vector<int> idsOf(std::span<const RankLoad> loads) {
  std::vector<int> ids;
  for (const RankLoad& load : loads) ids.push_back(load.rank);
  return ids;
}

/// A survey reads no events, so all ranks are taken to have them until a chosen one has none.
std::vector<RankLoad> withAssumedEvents(std::vector<RankLoad> loads) {
  for (RankLoad& load : loads) {
    if (!load.present.hasAny(kEvents)) load.present |= kEvents;
  }
  return loads;
}

class Compare final : public Analysis {
 public:
  explicit Compare(const Settings& settings)
      : settings_(settings),
        benchmark_(benchmarkOf(settings)),
        choices_(DetailChoices::of(settings.options)),
        readings_(*this, settings, benchmark_) {
    if (choices_.kernels || !choices_.apis) subjects_.push_back(Subject::Kernels);
    if (choices_.apis || !choices_.kernels) subjects_.push_back(Subject::Calls);
  }

  void reduce(Cluster& cluster) override {
    const std::vector<RankLoad>& loads = cluster.finding(kSurvey).result<Survey>().loads;
    const std::vector<Pairing> pairings =
        benchmark_ ? pairWithBenchmark(cluster, loads) : pairWithFewReads(cluster, loads);
    for (const Pairing& pairing : pairings) {
      if (!shows(pairing.subject)) continue;
      const RankTotals& target = readings_.ofTarget(pairing).totals;
      const RankTotals& other = readings_.ofBenchmark(pairing).totals;
      const Grouping grouping = pairing.subject == Subject::Kernels
                                    ? commonGrouping(cluster, target, other)
                                    : readings_.grouping;
      result.made.push_back(compareSides({pairing, isOneDump(), grouping, target, other}));
    }
    std::ranges::stable_sort(result.made, {},
                             [](const Comparison& each) { return each.pairing.subject; });
    if (!pairings.empty()) addDetails(pairings.front());
  }

  Comparisons result;

 private:
  bool isOneDump() const { return !settings_.options.has("benchmark_profiling_path"); }

  /// The others only choose the ranks for the details.
  bool shows(Subject subject) const {
    return subject == Subject::Kernels ? choices_.kernels : choices_.apis;
  }

  void addDetails(const Pairing& pairing) {
    const Reading& target = readings_.ofTarget(pairing);
    const Reading& other = readings_.ofBenchmark(pairing);
    if (!target.detail || !other.detail) return;
    Details details = compareInDetail(*other.detail, *target.detail, choices_);
    details.title = titleOf(tr("In detail", "详细比对"), pairing, isOneDump());
    details.basePath = other.path;
    details.comparisonPath = target.path;
    result.details = std::move(details);
  }

  /// Reads the ranks of `pairings`, and says whether they have what they were chosen for.
  bool read(Cluster& cluster, std::span<const Pairing> pairings, std::span<const RankLoad> loads,
            std::span<const RankLoad> others) {
    if (pairings.empty()) return true;
    const auto hasDatabase = [](std::span<const RankLoad> all, const Side& side) {
      return std::ranges::find(all, side.rank, &RankLoad::rank)->hasDatabase;
    };
    std::optional<Convention> details;
    if (!settings_.options.flag(kBrief)) {
      details = hasDatabase(loads, pairings[0].target) && hasDatabase(others, pairings[0].benchmark)
                    ? Convention::Databases
                    : Convention::Traces;
    }
    readings_.read(cluster, pairings, details);
    return std::ranges::all_of(pairings,
                               [&](const Pairing& each) { return readings_.hasSubjectOf(each); });
  }

  /// The survey sees a rank's events only if another analysis had them read.
  std::vector<RankLoad> withKnownEvents(Cluster& cluster, std::vector<RankLoad> loads) const {
    std::vector<int> unread;
    for (const RankLoad& load : loads) {
      if (!load.present.hasAny(kEvents)) unread.push_back(load.rank);
    }
    for (auto& [rank, load] : surveyAgain_.run(cluster, unread, kEvents | Part::StepTimes))
      *std::ranges::lower_bound(loads, rank, {}, &RankLoad::rank) = std::move(load);
    return loads;
  }

  std::vector<Pairing> pairWithFewReads(Cluster& cluster, const std::vector<RankLoad>& loads) {
    std::vector<Pairing> pairings = pairAmongThemselves(cluster, withAssumedEvents(loads));
    if (read(cluster, pairings, loads, loads)) return pairings;
    result.notMade.clear();
    pairings = pairAmongThemselves(cluster, withKnownEvents(cluster, loads));
    read(cluster, pairings, loads, loads);
    return pairings;
  }

  std::vector<Pairing> pairAmongThemselves(const Cluster& cluster,
                                           std::span<const RankLoad> loads) {
    std::map<int, int> stageOf;
    for (const auto& [rank, placement] : topologyOf(cluster).placements) {
      stageOf[rank] = placement.stage;
    }
    const double minSpread = settings_.options.real("min_spread");
    std::vector<Pairing> pairings;
    for (const Subject subject : subjects_) {
      std::vector<Pairing> found = pairWithinStages(loads, stageOf, subject, minSpread);
      // Free time is short and noisy, so that nearly every stage has a spread in it.
      if (subject == Subject::Calls && !found.empty()) found.resize(1);
      pairings.insert(pairings.end(), found.begin(), found.end());
      if (!found.empty() || !shows(subject)) continue;
      const bool isClose = !pairWithinStages(loads, stageOf, subject, 0).empty();
      result.notMade.push_back(notMade(
          subject,
          isClose ? tr("the ranks of each stage are within {:g}% of each other",
                       "同一流水线阶段内各 rank 的差异小于 {:g}%", 100 * minSpread)
                  : tr("no two ranks of one stage recorded them and differ; -bp names a benchmark",
                       "同一流水线阶段内没有两个 rank 记录了该数据且耗时不同；可用 -bp 指定基准")));
    }
    return pairings;
  }

  std::vector<Pairing> pairWithBenchmark(Cluster& cluster, const std::vector<RankLoad>& surveyed) {
    std::vector<RankLoad> loads = withAssumedEvents(surveyed);
    std::vector<RankLoad> others = withAssumedEvents(surveyBenchmark(cluster, kSurvey));
    checkMatch(cluster, loads, others, matchRanks(loads, others));
    // A GPU's kernels have other names than an NPU's, but the operators are the same.
    if (loads.front().isGpu != others.front().isGpu && !settings_.options.has("group_by")) {
      readings_.grouping = Grouping::Operator;
    }
    const std::vector<Twins> twins = twinsOf(loads, others);
    if (twins.size() > 1) result.rankByRank = rankByRank(twins);

    std::vector<Pairing> pairings = worstPairs(twins);
    if (!read(cluster, pairings, loads, others) && twins.size() > 1) {
      loads = withKnownEvents(cluster, surveyed);
      others = surveyBenchmark(cluster, kBenchmarkSurvey);
      pairings = worstPairs(twinsOf(loads, others));
      read(cluster, pairings, loads, others);
    }
    std::erase_if(pairings, [&](const Pairing& each) { return !readings_.hasSubjectOf(each); });
    for (const Subject subject : subjects_) {
      if (!shows(subject) || std::ranges::count(pairings, subject, &Pairing::subject) > 0) continue;
      result.notMade.push_back(notMade(
          subject, tr("no rank recorded them on both sides", "没有 rank 在两边都记录了该数据")));
    }
    return pairings;
  }

  std::vector<Twins> twinsOf(std::span<const RankLoad> loads,
                             std::span<const RankLoad> others) const {
    std::vector<Twins> twins = matchRanks(loads, others);
    if (isOneDump() && benchmark_->step == settings_.step) {
      std::erase_if(twins,
                    [](const Twins& each) { return each.target->rank == each.benchmark->rank; });
    }
    return twins;
  }

  /// The pair that loses most comes first, and gets the details.
  std::vector<Pairing> worstPairs(std::span<const Twins> twins) const {
    std::vector<Pairing> pairings;
    double most = 0;
    for (const Subject subject : subjects_) {
      const Twins* worst = worstOf(twins, subject);
      if (worst == nullptr) continue;
      pairings.insert(worst->lost(subject) > most ? pairings.begin() : pairings.end(),
                      {subject,
                       {worst->target->rank, settings_.step},
                       {worst->benchmark->rank, benchmark_->step}});
      most = std::max(most, worst->lost(subject));
    }
    return pairings;
  }

  /// Under a key that only one side records, no row would meet its counterpart.
  Grouping commonGrouping(Cluster& cluster, const RankTotals& target,
                          const RankTotals& other) const {
    if (readings_.grouping == Grouping::Operator || target.hasKernelTypes == other.hasKernelTypes) {
      return readings_.grouping;
    }
    cluster.notify(
        {.severity = Severity::Note,
         .cause = tr("only one side has kernel types and shapes, so kernels are "
                     "compared by name",
                     "只有一方记录了 kernel 类型和 shape，因此按名称比对"),
         .remedy = tr("profile both at Level1 or above", "请对两边都使用 Level1 或更高级别采集")});
    return Grouping::BareName;
  }

  std::vector<RankLoad> surveyBenchmark(Cluster& cluster, const char* survey) const {
    try {
      return cluster.analyseOther(*benchmark_, survey).result<Survey>().loads;
    } catch (const ResourceError&) {
      throw;
    } catch (const Error& failure) {
      throw UsageError(failure.cause(), failure.remedy(), failure.file());
    }
  }

  void checkMatch(Cluster& cluster, std::span<const RankLoad> loads,
                  std::span<const RankLoad> others, std::span<const Twins> twins) const {
    if (twins.size() == loads.size()) return;
    const Text cause =
        tr("the benchmark has ranks {}, and the target {}", "基准的 rank 为 {}，目标的 rank 为 {}",
           rankRanges(idsOf(others)), rankRanges(idsOf(loads)));
    if (twins.empty()) {
      throw UsageError(cause, tr("choose one with --benchmark_rank", "请用 --benchmark_rank 指定"));
    }
    cluster.notify(
        {.file = benchmark_->input,
         .cause = cause + tr(": those in both are compared", "：仅比对两边都有的 rank")});
  }

  Settings settings_;
  std::optional<Settings> benchmark_;
  DetailChoices choices_;
  Readings readings_;
  Revisit<RankLoad()> surveyAgain_{
      *this, [](const RankProfile& rank, WorkerEmitter& /*out*/) { return RankLoad::of(rank); }};
  std::vector<Subject> subjects_;
};

std::vector<OptionSpec> allOptions() {
  std::vector<OptionSpec> options = benchmarkOptions();
  options.insert(options.end(), selectionOptions().begin(), selectionOptions().end());
  options.insert(options.end(), detailOptions().begin(), detailOptions().end());
  return options;
}

const Registration<Survey> survey({.name = kSurvey, .wants = Part::StepTimes});
const Registration<Survey> benchmarkSurvey({.name = kBenchmarkSurvey,
                                            .wants = kEvents | Part::StepTimes});
const Registration<Compare> compare({.name = kComparison,
                                     .options = allOptions(),
                                     .after = {kSurvey, kTopology}});

}  // namespace

const Comparisons& comparisonsOf(const Finding& finding) {
  return finding.result<Compare>().result;
}

}  // namespace rankscope::advisor
