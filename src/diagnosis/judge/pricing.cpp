#include "diagnosis/judge/pricing.hpp"

#include <algorithm>
#include <numeric>

namespace rankscope::diagnosis {
namespace {

using Results = std::map<StepId, std::vector<Replayed>>;

/// Suspects of one kind and cause that are about as late hide each other, and get one price.
struct Party {
  Suspects members;
  std::size_t mended = 0;  ///< scenarios, as is the next
  std::size_t leftAlone = 0;
};

std::vector<Party> partiesOf(Suspects suspects, const Rule& rules) {
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::delay);
  std::vector<Party> parties;
  for (Suspect& suspect : suspects) {
    const auto same = std::ranges::find_if(parties, [&](const Party& party) {
      const Suspect& first = party.members.front();
      return first.verdict.kind == suspect.verdict.kind &&
             first.verdict.cause == suspect.verdict.cause &&
             first.delay <= rules["jointly_within"].number() * suspect.delay;
    });
    (same == parties.end() ? parties.emplace_back() : *same).members.push_back(std::move(suspect));
  }
  return parties;
}

/// Sets the costs and the steps. False if it costs too little.
bool settle(Suspect& suspect, const Party& party, std::size_t allMended, const Results& results,
            const Job& job) {
  Verdict& verdict = suspect.verdict;
  std::map<StepId, double> costs;
  double worst = 0;
  for (const auto& [step, replayed] : results) {
    if (std::ranges::none_of(verdict.ranks, [&, step = step](int rank) {
          return job.steps.at(step).of(rank) != nullptr;
        }))
      continue;
    const double saved = std::max(0.0, replayed[party.mended].saving);
    costs[step] = std::max(saved, replayed[allMended].saving - replayed[party.leftAlone].saving);
    worst = std::max(worst, costs[step]);
    verdict.lostUsPerStep += saved / 1e3;
    verdict.lostUsIfAlone += costs[step] / 1e3;
  }
  verdict.lostUsPerStep /= std::max<double>(1, costs.size());
  verdict.lostUsIfAlone /= std::max<double>(1, costs.size());
  const Rule& rules = job.rules["price"];
  const double least = rules["least_of_worst_step"].number() * worst;
  double share = 0;
  for (const auto& [step, cost] : costs) {
    if (cost <= least || !suspect.edit.steps.contains(step)) continue;
    verdict.steps.push_back(step);
    share += cost / job.steps.at(step).period;
  }
  // Only firm evidence accuses a rank for what another fault hides.
  const bool isFirm =
      verdict.confidence >= (verdict.isOfHost() ? Confidence::High : Confidence::Medium);
  const bool isLarge = !verdict.isOfHost() || verdict.lostUsIfAlone * 1e3 >=
                                                  rules["proven_delay"].number() * job.meanPeriod;
  const double cost = isFirm && isLarge ? verdict.lostUsIfAlone : verdict.lostUsPerStep;
  if (!verdict.steps.empty() &&
      share >= suspect.leastCost * static_cast<double>(verdict.steps.size()) &&
      cost * 1e3 >= rules["least_mean_cost"].number() * job.meanPeriod) {
    return true;
  }
  const double proven = rules["proven_delay"].number() * job.meanPeriod;
  if (suspect.delay < proven) return false;
  // A delay may pass through ranks without a dump or ops without a counterpart, or fall on a step
  // that was not captured.
  const bool isHidden = suspect.heldUp >= proven &&
                        (job.size > std::ssize(job.peers.roles) || job.hasManyUnmatchedOps() ||
                         (verdict.isOfHost() && job.steps.size() == 1));
  if (!isHidden && !suspect.isProven) return false;
  verdict.steps.clear();
  for (const auto& entry : suspect.edit.steps) verdict.steps.push_back(entry.first);
  if (isHidden) {
    verdict.lostUsPerStep = verdict.lostUsIfAlone = suspect.heldUp / 1e3;
    verdict.evidence.push_back(
        tr("The cost is its own delay: the dumps do not show how much of that holds up the job.",
           "损失按其自身延迟计算：现有数据无法确定其中多少拖慢了整个任务。"));
    return true;
  }

  verdict.evidence.push_back(
      tr("It loses {:.1f} ms a step, but little of that seems to delay the job.",
         "其每迭代多耗时 {:.1f} ms，但其中似乎只有很少一部分拖慢了整个任务。",
         msFromNs(suspect.delay)));
  return true;
}

/// What holds a device or its host up has side effects there: a rank is named for its costliest
/// fault on each side, and for a second only on firm evidence.
void dropEchoes(Suspects& faults) {
  std::map<int, std::set<bool>> sides;
  std::erase_if(faults, [&](const Suspect& fault) {
    const Verdict& verdict = fault.verdict;
    if (verdict.cause == Cause::Bandwidth || verdict.cause == Cause::Retransmission) return false;
    const bool isEcho = std::ranges::all_of(verdict.ranks, [&](int rank) {
      return sides[rank].contains(verdict.isOfHost()) ||
             (!sides[rank].empty() && verdict.confidence != Confidence::High);
    });
    for (const int rank : verdict.ranks) sides[rank].insert(verdict.isOfHost());
    return isEcho;
  });
}

/// A joint price names no suspect that was cleared.
void dropClearedPartners(Suspects& faults) {
  std::map<Cause, std::set<int>> accused;
  for (const Suspect& fault : faults)
    accused[fault.verdict.cause].insert(fault.verdict.ranks.begin(), fault.verdict.ranks.end());
  for (Suspect& fault : faults) {
    Verdict& verdict = fault.verdict;
    std::erase_if(verdict.pricedWith,
                  [&](int rank) { return !accused.at(verdict.cause).contains(rank); });
    if (verdict.pricedWith.size() <= verdict.ranks.size()) verdict.pricedWith.clear();
  }
}

Replayed meanOf(const Results& results, std::size_t scenario) {
  Replayed mean;
  const auto steps = static_cast<double>(results.size());
  for (const auto& entry : results) {
    const Replayed& own = entry.second[scenario];
    mean = {mean.saving + own.saving / steps, mean.waiting + own.waiting / steps,
            mean.waitingForStages + own.waitingForStages / steps};
  }
  return mean;
}

}  // namespace

Prices price(Suspects suspects, std::vector<Edit> others, Job& job) {
  std::vector<Party> parties = partiesOf(std::move(suspects), job.rules["price"]);
  WhatIf whatIf;
  std::vector<std::size_t> all(parties.size());
  std::iota(all.begin(), all.end(), 0);
  for (std::size_t i = 0; i < parties.size(); ++i) {
    Edit joint;
    for (const Suspect& member : parties[i].members) joint += member.edit;
    parties[i].mended = whatIf.addScenario({whatIf.add(std::move(joint))});
    parties[i].leftAlone = whatIf.addScenario(all);
    std::erase(whatIf.scenarios.back(), i);
  }
  const std::size_t stages =
      whatIf.add({.balance = job.peers.cohorts.size() > 1 ? Balance::Stages : Balance::None});
  const std::size_t work = whatIf.add({.balance = Balance::Work});
  const auto mendedWith = [&](std::vector<std::size_t> edits) {
    edits.insert(edits.begin(), all.begin(), all.end());
    return whatIf.addScenario(std::move(edits));
  };
  const std::size_t recorded = whatIf.addScenario({});
  const std::size_t mended = mendedWith({});
  const std::size_t evenStages = mendedWith({stages});
  const std::size_t evenWork = mendedWith({work});
  const std::size_t balanced = mendedWith({work, stages});
  const std::size_t firstOther = whatIf.scenarios.size();
  for (Edit& edit : others) whatIf.addScenario({whatIf.add(std::move(edit))});
  const Results results = job.replay(std::move(whatIf));

  Prices prices{.recorded = meanOf(results, recorded),
                .mended = meanOf(results, mended),
                .evenStages = meanOf(results, evenStages),
                .balanced = meanOf(results, balanced)};
  for (const auto& [step, replayed] : results) {
    prices.ofStages[step] = std::max(0.0, replayed[evenStages].saving - replayed[mended].saving);
    prices.ofWork[step] = std::max(0.0, replayed[evenWork].saving - replayed[mended].saving);
  }
  for (std::size_t i = 0; i < others.size(); ++i)
    prices.ofOthers.push_back(meanOf(results, firstOther + i).saving);
  for (Party& party : parties) {
    std::set<int> ranks;
    for (const Suspect& member : party.members)
      ranks.insert(member.verdict.ranks.begin(), member.verdict.ranks.end());
    for (Suspect& member : party.members) {
      if (party.members.size() > 1) member.verdict.pricedWith.assign(ranks.begin(), ranks.end());
      if (settle(member, party, mended, results, job)) prices.faults.push_back(member);
    }
  }
  std::ranges::stable_sort(prices.faults, std::greater(), [](const Suspect& fault) {
    return std::pair(fault.verdict.lostUsPerStep, fault.verdict.lostUsIfAlone);
  });
  dropEchoes(prices.faults);
  dropClearedPartners(prices.faults);
  if (prices.faults.empty()) prices.mended = prices.recorded;
  return prices;
}

}  // namespace rankscope::diagnosis
