#include "advisor/compare/pairing.hpp"

#include <algorithm>

namespace rankscope::advisor {
namespace {

/// The ranks of one stage in one step. Of equals, the lowest rank counts.
struct Range {
  int slowest = 0;
  int fastest = 0;
  double max = 0;
  double min = 0;
  double sum = 0;
  int count = 0;

  void add(int rank, double time) {
    if (count == 0 || time > max) std::tie(slowest, max) = std::pair(rank, time);
    if (count == 0 || time < min) std::tie(fastest, min) = std::pair(rank, time);
    sum += time;
    ++count;
  }
  double gap() const { return max - min; }
  bool spreadsBy(double share) const { return gap() > 0 && gap() >= share * sum / count; }
};

using RangesByStep = std::map<StepId, Range>;

std::map<int, RangesByStep> rangesByStage(std::span<const RankLoad> ranks,
                                          const std::map<int, int>& stageOf, Subject subject) {
  std::map<int, RangesByStep> ranges;
  for (const RankLoad& rank : ranks) {
    if (!rank.has(subject)) continue;
    const auto stage = stageOf.find(rank.rank);
    RangesByStep& steps = ranges[stage == stageOf.end() ? -1 : stage->second];
    for (const StepLoad& load : rank.steps) steps[load.step].add(rank.rank, load.of(subject));
  }
  return ranges;
}

}  // namespace

RankLoad RankLoad::of(const RankProfile& profile) {
  RankLoad load{profile.info.rank, profile.info.producer == Producer::Gpu, profile.info.present};
  load.hasDatabase = !profile.info.database.empty();
  for (const StepTime& time : profile.mainStepTimes()) {
    load.steps.push_back({time.step, time.computing.value_or(0), time.notOverlapped.value_or(0),
                          time.free.value_or(0)});
  }
  return load;
}

bool RankLoad::has(Subject subject) const {
  return present.has(subject == Subject::Kernels ? Part::Kernels : Part::FrameworkCalls);
}

StepLoad RankLoad::mean() const {
  StepLoad mean;
  for (const StepLoad& load : steps) {
    mean.computing += load.computing / steps.size();
    mean.communication += load.communication / steps.size();
    mean.free += load.free / steps.size();
  }
  return mean;
}

std::vector<Pairing> pairWithinStages(std::span<const RankLoad> ranks,
                                      const std::map<int, int>& stageOf, Subject subject,
                                      double minSpread) {
  std::multimap<double, Pairing, std::greater<>> byGap;
  for (auto& [stage, steps] : rangesByStage(ranks, stageOf, subject)) {
    std::erase_if(steps, [&](const auto& entry) { return !entry.second.spreadsBy(minSpread); });
    if (steps.empty()) continue;
    const auto& [id, range] =
        *std::ranges::max_element(steps, {}, [](const auto& entry) { return entry.second.gap(); });
    Pairing pairing{subject, {range.slowest}, {range.fastest}};
    if (id != kNoStep) pairing.target.step = pairing.benchmark.step = id;
    if (stage >= 0) pairing.stage = stage;
    byGap.emplace(range.gap(), pairing);
  }
  std::vector<Pairing> pairings;
  for (const auto& entry : byGap) pairings.push_back(entry.second);
  return pairings;
}

std::vector<Twins> matchRanks(std::span<const RankLoad> target,
                              std::span<const RankLoad> benchmark) {
  std::vector<Twins> twins;
  for (const RankLoad& rank : target) {
    const auto same = std::ranges::lower_bound(benchmark, rank.rank, {}, &RankLoad::rank);
    if (benchmark.size() == 1) {
      twins.push_back({&rank, benchmark.data()});
    } else if (same != benchmark.end() && same->rank == rank.rank) {
      twins.push_back({&rank, &*same});
    }
  }
  if (twins.empty() && target.size() == benchmark.size()) {
    for (std::size_t i = 0; i < target.size(); ++i) twins.push_back({&target[i], &benchmark[i]});
  }
  return twins;
}

const Twins* worstOf(std::span<const Twins> twins, Subject subject) {
  const Twins* worst = nullptr;
  for (const Twins& each : twins) {
    if (!each.target->has(subject) || !each.benchmark->has(subject)) continue;
    if (worst == nullptr || each.lost(subject) > worst->lost(subject)) worst = &each;
  }
  return worst;
}

}  // namespace rankscope::advisor
