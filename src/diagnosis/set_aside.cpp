#include "diagnosis/set_aside.hpp"

#include <algorithm>
#include <set>

#include "model/order_statistics.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::diagnosis {
namespace {

using Steps = std::map<StepId, StepReport>;

double medianOver(Steps::const_iterator first, Steps::const_iterator last, const auto& valueOf) {
  std::vector<double> values;
  for (; first != last; ++first) values.push_back(valueOf(first->second));
  return median(std::move(values));
}

double laterPeriod(const Steps& steps) {
  return medianOver(std::next(steps.begin()), steps.end(), [](auto& s) { return s.period; });
}

/// Whether most of `excess` is the idle time of one rank, which no other comes near. `growth` is by
/// rank.
bool isOneRanksStall(std::vector<double> growth, double excess, double standsApart) {
  std::ranges::sort(growth, std::greater());
  return growth.size() > 1 && growth[0] > excess / 2 && growth[0] > standsApart * growth[1];
}

/// Start-up leaves most devices idle, where a fault does so to few and the rest wait in their ops.
/// At a barrier they idle too, but for the one that computes longest. And where ranks meet often,
/// most hosts start up while their devices wait for another: it then shows on a few, here and
/// there.
bool warmsUp(const Steps& steps, const Peers& peers, const Rule& all) {
  const Rule& rules = all["steps"];
  const StepReport& first = steps.begin()->second;
  const StepReport& later = std::next(steps.begin())->second;
  const double period = laterPeriod(steps);
  const double least = rules["warm_up"].number() * period;
  if (first.period < period + least || first.ranks.size() != later.ranks.size()) return false;
  std::vector<double> growth;
  double leastWithBarriers = first.period;
  std::set<int> hosts;
  std::multiset<int> idlerHosts;
  for (std::size_t i = 0; i < first.ranks.size(); ++i) {
    growth.push_back(first.ranks[i].idle - later.ranks[i].idle);
    leastWithBarriers = std::min(
        leastWithBarriers, growth.back() + first.ranks[i].hiddenWait - later.ranks[i].hiddenWait);
    const int host = peers.of(first.ranks[i].rank).host;
    hosts.insert(host);
    if (growth.back() > least) idlerHosts.insert(host);
  }
  if (isOneRanksStall(growth, first.period - period, all["outliers"]["stands_apart"].number()))
    return false;
  const bool isScattered =
      idlerHosts.size() > 2 && (hosts.size() == 1 || *idlerHosts.begin() != *idlerHosts.rbegin());
  const double far = rules["far_warm_up"].number() * period;
  return lowerQuartile(growth) > least / 2 || leastWithBarriers > far ||
         (isScattered && first.period > period + far);
}

/// While their devices waited for the last profiler to open, the other hosts ran ahead through all
/// of their pauses. Such a step is kept only for want of others.
bool opensLate(const Steps& steps, const Rule& rules) {
  const StepReport& first = steps.begin()->second;
  const double period = laterPeriod(steps);
  return static_cast<double>(first.startSkew) > period &&
         (steps.size() > 2 || first.period > (1 + rules["warm_up"].number()) * period);
}

}  // namespace

Steps setAside(Steps& steps, const Peers& peers, const Rule& rules, bool areMarked,
               std::vector<Text>& notes) {
  Steps aside;
  const auto take = [&](Steps::iterator step, const Text& reason) {
    const Text name = areMarked && step->first != kNoStep ? tr("Step {}", "迭代 {} ", step->first)
                                                          : tr("A step", "一个迭代");
    notes.push_back(tr("{} is left out: {}.", "{}未计入：{}。", name, reason));
    aside.insert(steps.extract(step));
  };
  std::size_t most = 0;
  for (const auto& entry : steps) most = std::max(most, entry.second.ranks.size());
  // A rank that has few steps must not cost the others most of theirs.
  const std::size_t fewest = (steps.size() + 1) / 3;
  for (const bool fromStart : {true, false}) {
    while (steps.size() > std::max<std::size_t>(fewest, 1)) {
      const auto edge = fromStart ? steps.begin() : std::prev(steps.end());
      if (edge->second.ranks.size() == most) break;
      take(edge, tr("only {} of {} ranks recorded it", "{1} 个 rank 中只有 {0} 个采集了该迭代",
                    edge->second.ranks.size(), most));
    }
  }
  const auto opsOf = [](const StepReport& step) { return static_cast<double>(step.ops); };
  if (const auto last = std::prev(steps.end());
      steps.size() > 1 && opsOf(last->second) < rules["steps"]["cut_off"].number() *
                                                    medianOver(steps.begin(), last, opsOf)) {
    take(last, tr("the capture ends before it does", "采集在其结束前已停止"));
  }
  if (steps.size() > 1 && opensLate(steps, rules["steps"])) {
    take(steps.begin(),
         tr("the ranks began the capture up to {:.1f} ms apart",
            "各 rank 开始采集的时间最多相差 {:.1f} ms", msFromNs(steps.begin()->second.startSkew)));
  } else if (steps.size() > 1 && warmsUp(steps, peers, rules)) {
    take(steps.begin(), tr("it takes {:.1f} ms, being the first and slow on all ranks",
                           "它是首个迭代，所有 rank 都较慢，耗时 {:.1f} ms",
                           msFromNs(steps.begin()->second.period)));
  }
  if (const Ns skew = steps.begin()->second.startSkew; skew > 0) {
    notes.push_back(
        tr("The ranks began the capture up to {:.1f} ms apart; that wait is no part of the step.",
           "各 rank 开始采集的时间最多相差 {:.1f} ms；这段等待不计入迭代。", msFromNs(skew)));
  }
  return aside;
}

}  // namespace rankscope::diagnosis
