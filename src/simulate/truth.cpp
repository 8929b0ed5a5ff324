#include "simulate/truth.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace rankscope::simulation {
namespace {

double stepNsWith(const Job& job, std::vector<Fault> faults) {
  return timeJob(job, Faults(job, std::move(faults))).stepNs;
}

std::vector<int> ranksWhere(const Job& job, const auto& holds) {
  std::vector<int> ranks;
  for (int rank = 0; rank < job.layout().ranks(); ++rank) {
    if (holds(rank)) ranks.push_back(rank);
  }
  return ranks;
}

TrueFinding findingOn(std::string_view kind, std::vector<int> ranks, double lostNs) {
  TrueFinding finding{.kind = std::string(kind),
                      .ranks = std::move(ranks),
                      .lostUsPerStep = std::round(lostNs) / 1000};
  for (const int rank : finding.ranks) finding.hosts.push_back(hostName(hostOf(rank)));
  finding.hosts.erase(std::unique(finding.hosts.begin(), finding.hosts.end()), finding.hosts.end());
  return finding;
}

std::string_view callOf(Cause cause, const Scenario& scenario) {
  if (cause == Cause::Allocator) return callOf(StallKind::Allocator, scenario);
  if (cause == Cause::Compile) return callOf(StallKind::Compile, scenario);
  return cause == Cause::Checkpoint ? callOf(StallKind::Checkpoint, scenario) : "";
}

TrueFinding findingOf(const Job& job, const Fault& fault, double lostNs) {
  const TargetTraits& target = traitsOf(fault.kind);
  const CauseTraits& cause = traitsOf(fault.cause);
  TrueFinding finding = findingOn(target.verdict, ranksOf(fault, job), lostNs);
  finding.cause = cause.verdict;
  finding.size = fault.size.value_or(0);
  finding.call = callOf(fault.cause, job.scenario());
  finding.injected = fmt::format("{} {}", target.name, cause.name);
  if (fault.kind == FaultKind::Switch) finding.links = linksOf(fault, job);
  for (int step = 0; step < job.steps(); ++step) {
    const auto isStruck = [&](int rank) { return strikesIn(fault, job, rank, step); };
    if (std::ranges::any_of(finding.ranks, isStruck)) finding.steps.push_back(job.stepId(step));
  }
  return finding;
}

std::vector<TrueFinding> imbalancesOf(const Job& job, const std::vector<Fault>& faults,
                                      double stepNs) {
  const Scenario& scenario = job.scenario();
  std::vector<TrueFinding> imbalances;
  const auto add = [&](std::string_view kind, const auto& level, const auto& holds) {
    Scenario even = scenario;
    level(even);
    imbalances.push_back(
        findingOn(kind, ranksWhere(job, holds), stepNs - stepNsWith(Job(even), faults)));
  };
  if (scenario.heavyStage) {
    add(
        "stage", [](Scenario& even) { even.heavyStage.reset(); },
        [&](int rank) { return job.layout().stageOf(rank) == scenario.heavyStage; });
  }
  const bool variesWork =
      scenario.sequenceSpread > 0 || (scenario.documents > 0 && !scenario.balancedPacking);
  const bool isOneDecoder = scenario.workload == Workload::Decode && scenario.data == 1;
  if (variesWork && !isOneDecoder) {
    const auto level = [](Scenario& even) {
      even.sequenceSpread = 0;
      even.balancedPacking = true;
    };
    add("workload", level, [](int) { return true; });
  }
  if (scenario.expertSkew > 0) {
    add(
        "expert", [](Scenario& even) { even.expertSkew = 0; },
        [&](int rank) { return job.holdsBusiestExperts(rank); });
  }
  return imbalances;
}

std::vector<TrueFinding> byCost(std::vector<TrueFinding> findings) {
  std::stable_sort(
      findings.begin(), findings.end(),
      [](const TrueFinding& a, const TrueFinding& b) { return a.lostUsPerStep > b.lostUsPerStep; });
  return findings;
}

}  // namespace

// Cost grows with size, so bisect; on a log scale, because sizes span decades.
double sizeForCost(const Job& job, Fault fault) {
  constexpr int kBisections = 16;
  constexpr double kTolerance = 0.005;
  const double healthyNs = stepNsWith(job, {});
  const double wantedLoss = healthyNs * fault.costPercent / (100 - fault.costPercent);
  constexpr double kShortestStallMs = 0.01;
  double low = traitsOf(fault.cause).stalls ? kShortestStallMs : 1;
  double high = traitsOf(fault.cause).most;
  for (int i = 0; i < kBisections; ++i) {
    const double size = std::sqrt(low * high);
    fault.size = size;
    const double loss = stepNsWith(job, {fault}) - healthyNs;
    if (std::abs(loss - wantedLoss) <= kTolerance * wantedLoss) return size;
    (loss < wantedLoss ? low : high) = size;
  }
  return high;
}

std::vector<Fault> sizedFaults(const Job& job) {
  std::vector<Fault> faults = job.scenario().faults;
  for (Fault& fault : faults) {
    if (!fault.size) fault.size = sizeForCost(job, fault);
  }
  return faults;
}

double dispatchForIdleShare(Scenario scenario, double share) {
  constexpr int kBisections = 12;
  constexpr double kTolerance = 0.002;
  validate(scenario);
  requireWithin("idle", 100 * share, 1, 95);
  double low = 5;
  double high = 10'000;
  for (int i = 0; i < kBisections; ++i) {
    scenario.dispatchUs = std::sqrt(low * high);
    const Job job(scenario);
    const double idle = timeJob(job, Faults(job, {})).idleShare;
    if (std::abs(idle - share) <= kTolerance) break;
    (idle < share ? low : high) = scenario.dispatchUs;
  }
  return scenario.dispatchUs;
}

Truth truthOf(const Job& job, const std::vector<Fault>& faults, const Timing& timing) {
  std::vector<TrueFinding> verdicts;
  std::vector<TrueFinding> shared;
  for (std::size_t i = 0; i < faults.size(); ++i) {
    std::vector<Fault> others = faults;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    const double lostNs = timing.stepNs - stepNsWith(job, std::move(others));
    (faults[i].kind == FaultKind::All ? shared : verdicts)
        .push_back(findingOf(job, faults[i], lostNs));
  }
  return {std::round(timing.stepNs) / 1000, timing.idleShare, byCost(std::move(verdicts)),
          byCost(imbalancesOf(job, faults, timing.stepNs)), byCost(std::move(shared))};
}

}  // namespace rankscope::simulation
