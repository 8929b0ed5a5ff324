#include "simulate/truth.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "simulate/timing.hpp"

namespace rankscope::simulation {
namespace {

double stepNsWith(const Job& job, std::vector<Fault> faults) {
  return timeJob(job, Faults(job, std::move(faults))).stepNs;
}

/// The range in which a size is sought.
std::pair<double, double> plausibleSizes(Cause cause) {
  if (isStall(cause)) return {0.01, 600'000};
  if (cause == Cause::Frequency) return {1, 1.0 * kNominalMegahertz / kIdleMegahertz};
  return {1, cause == Cause::Compute ? 10 : 100};
}

/// Cost grows with size, so bisect; on a log scale, because sizes span decades.
double sizeForCost(const Job& job, Fault fault, double healthyNs) {
  constexpr int kBisections = 16;
  constexpr double kTolerance = 0.005;
  const double wantedLoss = healthyNs * fault.costPercent / (100 - fault.costPercent);
  auto [low, high] = plausibleSizes(fault.cause);
  for (int i = 0; i < kBisections; ++i) {
    const double size = std::sqrt(low * high);
    fault.size = size;
    const double loss = stepNsWith(job, {fault}) - healthyNs;
    if (std::abs(loss - wantedLoss) <= kTolerance * wantedLoss) return size;
    (loss < wantedLoss ? low : high) = size;
  }
  return high;
}

std::vector<int> ranksWhere(const Job& job, const auto& holds) {
  std::vector<int> ranks;
  for (int rank = 0; rank < job.layout().ranks(); ++rank) {
    if (holds(rank)) ranks.push_back(rank);
  }
  return ranks;
}

TrueFinding findingOn(const Job& job, std::string_view kind, std::vector<int> ranks,
                      double lostNs) {
  TrueFinding finding{.kind = std::string(kind),
                      .ranks = std::move(ranks),
                      .lostUsPerStep = std::round(lostNs) / 1000};
  for (const int rank : finding.ranks) finding.hosts.push_back(hostName(hostOf(rank)));
  finding.hosts.erase(std::unique(finding.hosts.begin(), finding.hosts.end()), finding.hosts.end());
  for (int step = 0; step < job.scenario().steps; ++step) finding.steps.push_back(job.stepId(step));
  return finding;
}

std::vector<TrueFinding> verdictsOf(const Job& job, const std::vector<Fault>& faults,
                                    double stepNs) {
  std::vector<TrueFinding> verdicts;
  for (std::size_t i = 0; i < faults.size(); ++i) {
    const Fault& fault = faults[i];
    std::vector<Fault> others = faults;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    TrueFinding verdict = findingOn(job, nameOf(fault.kind), ranksOf(fault, job.layout()),
                                    stepNs - stepNsWith(job, std::move(others)));
    verdict.cause = nameOf(fault.cause);
    verdict.size = fault.size.value_or(0);
    if (fault.step) verdict.steps = {*fault.step};
    verdicts.push_back(std::move(verdict));
  }
  return verdicts;
}

std::vector<TrueFinding> imbalancesOf(const Job& job, const std::vector<Fault>& faults,
                                      double stepNs) {
  const Scenario& scenario = job.scenario();
  std::vector<TrueFinding> imbalances;
  const auto add = [&](std::string_view kind, auto Scenario::*setting, const auto& holds) {
    Scenario even = scenario;
    even.*setting = {};
    if (even.*setting == scenario.*setting) return;
    imbalances.push_back(
        findingOn(job, kind, ranksWhere(job, holds), stepNs - stepNsWith(Job(even), faults)));
  };
  add("stage", &Scenario::heavyStage,
      [&](int rank) { return job.layout().stageOf(rank) == scenario.heavyStage; });
  add("workload", &Scenario::sequenceSpread, [](int) { return true; });
  add("expert", &Scenario::expertSkew, [&](int rank) { return job.holdsBusiestExperts(rank); });
  return imbalances;
}

std::vector<TrueFinding> byCost(std::vector<TrueFinding> findings) {
  std::stable_sort(
      findings.begin(), findings.end(),
      [](const TrueFinding& a, const TrueFinding& b) { return a.lostUsPerStep > b.lostUsPerStep; });
  return findings;
}

}  // namespace

std::vector<Fault> sizedFaults(const Job& job) {
  std::vector<Fault> faults = job.scenario().faults;
  double healthyNs = 0;
  for (Fault& fault : faults) {
    if (fault.size) continue;
    if (healthyNs == 0) healthyNs = stepNsWith(job, {});
    fault.size = sizeForCost(job, fault, healthyNs);
  }
  return faults;
}

Truth truthOf(const Job& job, const std::vector<Fault>& faults, double stepNs) {
  return {std::round(stepNs) / 1000, byCost(verdictsOf(job, faults, stepNs)),
          byCost(imbalancesOf(job, faults, stepNs))};
}

}  // namespace rankscope::simulation
