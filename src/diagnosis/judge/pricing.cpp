#include "diagnosis/judge/pricing.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kMostPriced = 24;
/// Of the mean step, over all steps.
constexpr double kLeastMeanShare = 0.01;
/// Of a fault's worst step: a step that it costs less was not struck.
constexpr double kLeastOfWorstStep = 0.1;

/// The scenarios: these three, then for each suspicion itself, and all but itself.
enum Scenario : std::size_t { kAllFaults, kStagesToo, kWorkToo, kFirstOfSuspicions };

WhatIf scenariosOf(const std::vector<Suspicion>& suspicions, std::size_t priced) {
  WhatIf whatIf;
  for (const Suspicion& suspicion : suspicions) whatIf.mends.push_back(suspicion.mend);
  std::vector<std::size_t> all(suspicions.size());
  std::iota(all.begin(), all.end(), 0);
  whatIf.scenarios.push_back(all);
  for (const Balance balance : {Balance::Stages, Balance::Work}) {
    whatIf.scenarios.emplace_back(all).push_back(whatIf.mends.size());
    whatIf.mends.push_back({.balance = balance});
  }
  for (std::size_t i = 0; i < priced; ++i) {
    whatIf.scenarios.push_back({i});
    std::erase(whatIf.scenarios.emplace_back(all), i);
  }
  return whatIf;
}

/// A device that is proven slow in every step is a fault even if other work hides it, or if ops
/// that could not be matched keep the replay from showing its cost.
bool keepThoughCheap(Suspicion& suspicion, const Inquiry& inquiry) {
  constexpr double kLeastOwnDelay = 0.05;
  Verdict& verdict = suspicion.verdict;
  std::vector<StepId> steps = suspicion.steps();
  const double delay = suspicion.excess() / static_cast<double>(inquiry.steps.size());
  if (verdict.confidence != Confidence::High || steps.size() < inquiry.steps.size() ||
      delay < kLeastOwnDelay * inquiry.meanPeriod) {
    return false;
  }
  std::erase(steps, kNoStep);
  verdict.steps = std::move(steps);
  verdict.evidence.push_back(
      tr("It is {:.1f} ms a step late, but the replay finds little of that holding up the step.",
         "其每迭代慢 {:.1f} ms，但回放显示其中只有很少一部分拖慢了整个迭代。", msFromNs(delay)));
  return true;
}

/// Sets the cost and the steps. False if it costs too little.
bool settle(Suspicion& suspicion, std::size_t index,
            const std::map<StepId, std::vector<double>>& savings, const Inquiry& inquiry) {
  Verdict& verdict = suspicion.verdict;
  std::map<StepId, double> costs;
  double worst = 0;
  for (const auto& [step, saved] : savings) {
    const double mended = saved[kFirstOfSuspicions + 2 * index];
    costs[step] = std::max(mended, saved[kAllFaults] - saved[kFirstOfSuspicions + 2 * index + 1]);
    worst = std::max(worst, costs[step]);
    verdict.lostUsPerStep += mended / 1e3 / static_cast<double>(savings.size());
    verdict.lostUsIfAlone += costs[step] / 1e3 / static_cast<double>(savings.size());
  }
  double share = 0;
  for (const auto& [step, cost] : costs) {
    if (cost <= kLeastOfWorstStep * worst) continue;
    verdict.steps.push_back(step);
    share += cost / inquiry.steps.at(step).period;
  }
  const bool costsEnough =
      !verdict.steps.empty() &&
      share >= suspicion.leastShare * static_cast<double>(verdict.steps.size()) &&
      verdict.lostUsIfAlone * 1e3 >= kLeastMeanShare * inquiry.meanPeriod;
  std::erase(verdict.steps, kNoStep);
  return costsEnough;
}

/// Slow kernels can leave idle time at the edge of a step: a rank is named for its costliest fault.
void dropEchoes(std::vector<Suspicion>& faults) {
  std::set<int> named;
  std::erase_if(faults, [&](const Suspicion& fault) {
    if (fault.mend.speedups.empty()) return false;
    const std::vector<int>& ranks = fault.verdict.ranks;
    const bool isEcho =
        std::all_of(ranks.begin(), ranks.end(), [&](int rank) { return named.contains(rank); });
    named.insert(ranks.begin(), ranks.end());
    return isEcho && fault.verdict.confidence != Confidence::High;
  });
}

}  // namespace

Prices price(std::vector<Suspicion> suspicions, Inquiry& inquiry) {
  sortByExcess(suspicions);
  const std::size_t priced = std::min(suspicions.size(), kMostPriced);
  std::map<StepId, std::vector<double>> savings;
  for (const Message& reply :
       inquiry.cluster.combine(pack(StepRequest{inquiry.peers, scenariosOf(suspicions, priced)}))) {
    savings[*parseInteger(reply.key)] = reply.as<std::vector<double>>();
  }

  Prices prices;
  for (const auto& [step, saved] : savings) {
    prices.ofStages[step] = std::max(0.0, saved[kStagesToo] - saved[kAllFaults]);
    prices.ofWork[step] = std::max(0.0, saved[kWorkToo] - saved[kAllFaults]);
  }
  std::set<int> unpriced;
  for (std::size_t i = 0; i < suspicions.size(); ++i) {
    if (i >= priced) {
      unpriced.insert(suspicions[i].verdict.ranks.begin(), suspicions[i].verdict.ranks.end());
    } else if (settle(suspicions[i], i, savings, inquiry) ||
               keepThoughCheap(suspicions[i], inquiry)) {
      prices.faults.push_back(std::move(suspicions[i]));
    }
  }
  if (!unpriced.empty()) {
    inquiry.notes.push_back(
        tr("Only the {} largest suspects were priced; lesser ones involve ranks {}.",
           "仅估算了最大的 {} 个疑似问题；其余涉及 rank {}。", kMostPriced,
           rankRanges(std::vector(unpriced.begin(), unpriced.end()), unpriced.size())));
  }
  const auto costOf = [](const Suspicion& fault) {
    return std::pair(fault.verdict.lostUsPerStep, fault.verdict.lostUsIfAlone);
  };
  std::stable_sort(prices.faults.begin(), prices.faults.end(),
                   [&](const Suspicion& a, const Suspicion& b) { return costOf(a) > costOf(b); });
  dropEchoes(prices.faults);
  return prices;
}

}  // namespace rankscope::diagnosis
