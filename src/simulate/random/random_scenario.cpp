// Draws the jobs of the accuracy benchmark, and their faults.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rankscope/error.hpp"
#include "simulate/random/families.hpp"
#include "simulate/random/visibility.hpp"
#include "simulate/truth.hpp"

namespace rankscope::simulation {
namespace {

constexpr double kLeastCostPercent = 3;
constexpr double kMostCostPercent = 30;

void drawTarget(Fault& fault, const Job& job, Noise& noise) {
  const Layout& layout = job.layout();
  if (fault.kind == FaultKind::Link) {
    std::vector<RankPair> links = bulkLinks(job);
    const bool remote =
        fault.cause == Cause::Retransmission || noise.chance(layout.hosts() > 2 ? 0.8 : 0.4);
    std::erase_if(links, [&](RankPair link) {
      return (hostOf(link.first) != hostOf(link.second)) != remote;
    });
    if (!links.empty()) std::tie(fault.target, fault.otherEnd) = links[noise.below(links.size())];
    return;
  }
  fault.target = noise.below(traitsOf(fault.kind).countsHosts ? layout.hosts() : layout.ranks());
  if (fault.kind == FaultKind::Switch)
    fault.otherEnd = std::min(fault.target + 1, layout.hosts() - 1);
}

void drawSteps(Fault& fault, const Job& job, Noise& noise) {
  constexpr int kStepsOfLongCapture = 8;
  const int steps = job.scenario().steps;
  const bool isRare = fault.cause == Cause::Checkpoint;
  if (steps == 1 || fault.cause == Cause::Thermal) return;
  if (steps >= kStepsOfLongCapture) {
    if (isRare || noise.chance(traitsOf(fault.cause).stalls ? 0.5 : 0.15))
      fault.every = 2 + noise.below(steps / 2 - 1);
  } else if (job.scenario().stagger == 0 && (isRare || noise.chance(0.15))) {
    fault.step = job.stepId(noise.below(steps));
  }
}

/// A fault of that type, with its size; absent if a few tries find no place for it in this job.
std::optional<Fault> drawFault(const Job& job, FaultType type, Noise& noise) {
  constexpr int kPlaces = 12;
  constexpr int kSizes = 2;
  // Among pauses of all ranks, one more collection would not stand out.
  if (type.cause == Cause::Gc && !job.scenario().faults.empty()) return std::nullopt;
  for (int place = 0, sizes = 0; place < kPlaces && sizes < kSizes; ++place) {
    Fault fault{.kind = type.kind, .cause = type.cause};
    fault.costPercent = noise.between(kLeastCostPercent, kMostCostPercent);
    if (fault.cause == Cause::Compute && noise.chance(0.25))
      fault.kernels = noise.oneOf({"MatMul", "FlashAttention"});
    drawTarget(fault, job, noise);
    drawSteps(fault, job, noise);
    if (!canShow(job, fault)) continue;
    ++sizes;
    fault.size = sizeForCost(job, fault);
    if (standsOut(job, fault)) return fault;
  }
  return std::nullopt;
}

/// Whether the faults strike different ranks, and each costs its share with the others present.
bool areDistinctAndCostly(const Job& job, const std::vector<Fault>& faults) {
  const Truth truth = truthOf(job, faults, timeJob(job, Faults(job, faults)));
  std::set<int> struck;
  for (const TrueFinding& verdict : truth.verdicts) {
    const double percent = 100 * verdict.lostUsPerStep / truth.stepUs;
    if (percent < kLeastCostPercent || percent > kMostCostPercent) return false;
    for (const int rank : verdict.ranks) {
      if (!struck.insert(rank).second) return false;
    }
  }
  return true;
}

/// Adds it to the scenario's faults, if it can.
bool addFault(Scenario& scenario, const Job& job, FaultType type, Noise& noise) {
  const std::optional<Fault> fault = drawFault(job, type, noise);
  if (!fault) return false;
  scenario.faults.push_back(*fault);
  if (areDistinctAndCostly(job, scenario.faults)) return true;
  scenario.faults.pop_back();
  return false;
}

/// The second is a single rank's, so that each leaves the other something to be compared with.
void addSecondFault(Scenario& scenario, const Job& job, const Family& family, Noise& noise) {
  constexpr int kAttempts = 4;
  constexpr int kLeastRanks = 8;
  if (scenario.ranks() - std::ssize(scenario.absentRanks) < kLeastRanks) return;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const FaultType type = family.faults[noise.below(family.faults.size())];
    if (type.kind == FaultKind::Rank && addFault(scenario, job, type, noise)) return;
  }
}

const Family& familyOf(std::uint64_t seed, std::string_view name) {
  if (name.empty()) return families()[seed / 3 % families().size()];
  for (const Family& family : families()) {
    if (family.name == name) return family;
  }
  throw UsageError(
      tr("there is no family '{}'", "没有名为“{}”的作业类别", name),
      tr("choose one of {}", "请从 {} 中选择", fmt::format("{}", fmt::join(familyNames(), ", "))));
}

}  // namespace

std::vector<std::string> familyNames() {
  std::vector<std::string> names;
  for (const Family& family : families()) names.emplace_back(family.name);
  return names;
}

Scenario randomScenario(std::uint64_t seed, std::string_view familyName) {
  constexpr int kJobsForType = 8;
  const Family& family = familyOf(seed, familyName);
  Noise noise(seed, Source::Scenario, &family - families().data());
  // The type is kept for several jobs, so that those which few jobs can show are drawn as well.
  for (;;) {
    const FaultType type = family.faults[noise.below(family.faults.size())];
    for (int attempt = 0; attempt < kJobsForType; ++attempt) {
      Scenario scenario{.seed = seed, .family = std::string(family.name)};
      family.draw(scenario, noise);
      if (seed % 3 == 0) return scenario;
      const Job job(scenario);
      if (!addFault(scenario, job, type, noise)) continue;
      if (noise.chance(0.25)) addSecondFault(scenario, job, family, noise);
      return scenario;
    }
  }
}

}  // namespace rankscope::simulation
