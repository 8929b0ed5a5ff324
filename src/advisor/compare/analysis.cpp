// Looks wide, then deep: the step times of all ranks choose the pairs, whose events are then added
// up by the workers that can see them.
#include <algorithm>
#include <set>

#include "advisor/compare/tables.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::advisor {
namespace {

constexpr const char* kSurvey = "comparison_survey";
constexpr const char* kBenchmarkSurvey = "comparison_benchmark_survey";
constexpr const char* kBenchmarkTotals = "comparison_totals";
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

/// Run on one rank of the benchmark.
class BenchmarkTotals final : public Analysis {
 public:
  explicit BenchmarkTotals(const Settings& settings)
      : grouping_(groupingNamed(settings.options.text("group_by"))), step_(settings.step) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    out.toRoot(totalsOf(rank, grouping_, step_));
  }
  void reduce(Cluster& cluster) override { totals = cluster.summaries().front().as<RankTotals>(); }

  RankTotals totals;

 private:
  Grouping grouping_;
  std::optional<StepId> step_;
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

/// Whether `side` has kernels, but only `other` has their types.
bool lacksTypesOf(std::span<const RankLoad> side, std::span<const RankLoad> other) {
  return std::ranges::any_of(side,
                             [](const RankLoad& load) { return load.has(Subject::Kernels); }) &&
         std::ranges::none_of(side, &RankLoad::hasKernelTypes) &&
         std::ranges::any_of(other, &RankLoad::hasKernelTypes);
}

class Compare final : public Analysis {
 public:
  explicit Compare(const Settings& settings)
      : settings_(settings),
        benchmark_(benchmarkOf(settings)),
        groupBy_(settings.options.text("group_by")) {
    const std::string subject = settings.options.text("subject");
    if (subject != "apis") subjects_.push_back(Subject::Kernels);
    if (subject != "kernels") subjects_.push_back(Subject::Calls);
  }

  void revisit(const RankProfile& rank, std::string_view request,
               WorkerEmitter& out) const override {
    if (request.empty()) return out.toRoot(RankLoad::of(rank));
    const auto [grouping, sides] = unpack<TotalsRequest>(request);
    for (const Side& side : sides) {
      if (side.rank == rank.info.rank)
        out.toRoot(std::pair(side, totalsOf(rank, grouping, side.step)));
    }
  }

  void reduce(Cluster& cluster) override {
    const std::vector<RankLoad>& loads = cluster.finding(kSurvey).result<Survey>().loads;
    const std::vector<Pairing> pairings =
        benchmark_ ? pairWithBenchmark(cluster, withKnownEvents(cluster, loads))
                   : pairWithFewReads(cluster, loads);
    readOwnTotals(cluster, pairings);
    for (const Pairing& pairing : pairings) {
      const RankTotals& other =
          benchmark_ ? benchmarkTotals(cluster, pairing.benchmark) : ownTotals_[pairing.benchmark];
      result.made.push_back(compareSides(
          {pairing, isOneDump(), groupingNamed(groupBy_), ownTotals_[pairing.target], other}));
    }
  }

  Comparisons result;

 private:
  using TotalsRequest = std::pair<Grouping, std::vector<Side>>;

  bool isOneDump() const { return !settings_.options.has("benchmark_profiling_path"); }

  /// The survey sees a rank's events only if another analysis had them read.
  static std::vector<RankLoad> withKnownEvents(Cluster& cluster, std::vector<RankLoad> loads) {
    std::vector<int> unread;
    for (const RankLoad& load : loads) {
      if (!load.present.hasAny(kEvents)) unread.push_back(load.rank);
    }
    for (const Message& reply : cluster.revisit(unread, kEvents | Part::StepTimes)) {
      *std::ranges::lower_bound(loads, reply.rank, {}, &RankLoad::rank) = reply.as<RankLoad>();
    }
    return loads;
  }

  /// Takes all ranks to have events, and reads them all only if a chosen one has none.
  std::vector<Pairing> pairWithFewReads(Cluster& cluster, const std::vector<RankLoad>& loads) {
    std::vector<RankLoad> assumed = loads;
    for (RankLoad& load : assumed) {
      if (!load.present.hasAny(kEvents)) load.present |= kEvents;
    }
    std::vector<Pairing> pairings = pairAmongThemselves(cluster, assumed);
    readOwnTotals(cluster, pairings);
    const auto isRecorded = [&](const Pairing& pairing) {
      return ownTotals_[pairing.target].has(pairing.subject) &&
             ownTotals_[pairing.benchmark].has(pairing.subject);
    };
    if (std::ranges::all_of(pairings, isRecorded)) return pairings;
    result.notMade.clear();
    return pairAmongThemselves(cluster, withKnownEvents(cluster, loads));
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
      if (!found.empty()) continue;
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

  std::vector<Pairing> pairWithBenchmark(Cluster& cluster, std::span<const RankLoad> loads) {
    const Finding survey = surveyBenchmark(cluster);
    const std::vector<RankLoad>& others = survey.result<Survey>().loads;
    chooseCommonGrouping(cluster, loads, others);
    std::vector<Twins> twins = matchRanks(loads, others);
    checkMatch(cluster, loads, others, twins);
    if (isOneDump() && benchmark_->step == settings_.step) {
      std::erase_if(twins,
                    [](const Twins& each) { return each.target->rank == each.benchmark->rank; });
    }
    if (twins.size() > 1) result.rankByRank = rankByRank(twins);

    std::vector<Pairing> pairings;
    for (const Subject subject : subjects_) {
      if (const Twins* worst = worstOf(twins, subject)) {
        pairings.push_back({subject,
                            {worst->target->rank, settings_.step},
                            {worst->benchmark->rank, benchmark_->step}});
      } else {
        result.notMade.push_back(notMade(
            subject, tr("no rank recorded them on both sides", "没有 rank 在两边都记录了该数据")));
      }
    }
    return pairings;
  }

  /// Under a key that only one side records, no row would meet its counterpart.
  void chooseCommonGrouping(Cluster& cluster, std::span<const RankLoad> loads,
                            std::span<const RankLoad> others) {
    if (loads.front().isGpu != others.front().isGpu) {
      if (groupBy_.empty()) groupBy_ = "op";
    } else if (groupBy_ != "op" && subjects_.front() == Subject::Kernels &&
               (lacksTypesOf(loads, others) || lacksTypesOf(others, loads))) {
      groupBy_ = kBareName;
      cluster.notify({.severity = Severity::Note,
                      .cause = tr("only one side has kernel types and shapes, so kernels are "
                                  "compared by name",
                                  "只有一方记录了 kernel 类型和 shape，因此按名称比对"),
                      .remedy = tr("profile both at Level1 or above",
                                   "请对两边都使用 Level1 或更高级别采集")});
    }
  }

  Finding surveyBenchmark(Cluster& cluster) const {
    try {
      return cluster.analyseOther(*benchmark_, kBenchmarkSurvey);
    } catch (const ResourceError&) {
      throw;
    } catch (const Error& failure) {
      throw ofBenchmark(failure);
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

  void readOwnTotals(Cluster& cluster, std::span<const Pairing> pairings) {
    std::vector<Side> sides;
    std::set<int> ranks;
    Parts parts = kEvents;
    const auto want = [&](const Side& side) {
      if (!ownTotals_.try_emplace(side).second) return;
      sides.push_back(side);
      ranks.insert(side.rank);
      if (side.step) parts |= Part::EventSteps;
    };
    for (const Pairing& pairing : pairings) {
      want(pairing.target);
      if (!benchmark_) want(pairing.benchmark);
    }
    for (const Message& reply :
         cluster.revisit(std::vector(ranks.begin(), ranks.end()), parts,
                         pack(TotalsRequest(groupingNamed(groupBy_), sides)))) {
      auto [side, totals] = reply.as<std::pair<Side, RankTotals>>();
      ownTotals_[side] = std::move(totals);
    }
  }

  const RankTotals& benchmarkTotals(Cluster& cluster, const Side& side) {
    const auto [entry, isNew] = benchmarkTotals_.try_emplace(side);
    if (!isNew) return entry->second;
    Settings oneRank = *benchmark_;
    oneRank.ranks = {side.rank};
    oneRank.options.add("group_by", groupBy_);
    const Finding finding = cluster.analyseOther(oneRank, kBenchmarkTotals);
    return entry->second = finding.result<BenchmarkTotals>().totals;
  }

  Settings settings_;
  std::optional<Settings> benchmark_;
  std::string groupBy_;
  std::vector<Subject> subjects_;
  std::map<Side, RankTotals> ownTotals_;
  std::map<Side, RankTotals> benchmarkTotals_;
};

std::vector<OptionSpec> allOptions() {
  std::vector<OptionSpec> options = benchmarkOptions();
  options.insert(options.end(), selectionOptions().begin(), selectionOptions().end());
  return options;
}

const Registration<Survey> survey({.name = kSurvey, .wants = Part::StepTimes});
const Registration<Survey> benchmarkSurvey({.name = kBenchmarkSurvey,
                                            .wants = kEvents | Part::StepTimes});
const Registration<BenchmarkTotals> totals({.name = kBenchmarkTotals, .wants = kEvents});
const Registration<Compare> compare({.name = kComparison,
                                     .options = allOptions(),
                                     .after = {kSurvey, kTopology}});

}  // namespace

const Comparisons& comparisonsOf(const Finding& finding) {
  return finding.result<Compare>().result;
}

}  // namespace rankscope::advisor
