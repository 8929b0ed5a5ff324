#include "diagnosis/judge/host_comparison.hpp"

#include <set>

#include "model/order_statistics.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// A stall after a step's last op delays the next step, so the step before each counts too if it
/// has more of them than the peer's.
Stalls compareStalls(const HostLook& suspect, const HostLook& peer, std::span<const StepId> steps,
                     std::vector<Interval> HostStep::*member) {
  const auto lengthIn = [&](const HostLook& look, StepId step) {
    return look.contains(step) ? static_cast<double>(IntervalSet(look.at(step).*member).length())
                               : 0;
  };
  std::set<StepId> counted(steps.begin(), steps.end());
  for (const StepId step : steps) {
    if (lengthIn(suspect, step - 1) > 2 * lengthIn(peer, step - 1)) counted.insert(step - 1);
  }
  Stalls stalls;
  for (const StepId step : counted) {
    stalls.own += lengthIn(suspect, step) / static_cast<double>(steps.size());
    stalls.peer += lengthIn(peer, step) / static_cast<double>(steps.size());
    if (!suspect.contains(step)) continue;
    const std::vector<Interval>& spans = suspect.at(step).*member;
    stalls.spans.insert(stalls.spans.end(), spans.begin(), spans.end());
  }
  return stalls;
}

}  // namespace

std::optional<HostComparison> compareHosts(const HostLook& suspect, const HostLook& peer,
                                           std::span<const StepId> steps) {
  HostComparison result{compareStalls(suspect, peer, steps, &HostStep::collections),
                        compareStalls(suspect, peer, steps, &HostStep::loads)};
  std::vector<std::pair<double, double>> callRatios;
  std::vector<double> launchRatios;
  std::vector<double> leads;
  std::map<std::string_view, double> excesses;
  for (const StepId step : steps) {
    if (!suspect.contains(step) || !peer.contains(step)) continue;
    const HostStep& own = suspect.at(step);
    const HostStep& other = peer.at(step);
    leads.push_back(other.launchLead);
    if (own.launchInterval > 0 && other.launchInterval > 0)
      launchRatios.push_back(own.launchInterval / other.launchInterval);
    for (const auto& [name, times] : own.calls) {
      const auto usual = other.calls.find(name);
      if (usual == other.calls.end() || usual->second.median <= 0) continue;
      callRatios.emplace_back(times.median / usual->second.median, times.count);
      excesses[name] += (times.total - usual->second.total) / static_cast<double>(steps.size());
    }
  }
  if (leads.empty() && result.collections.spans.empty()) return std::nullopt;

  result.hasCalls = !callRatios.empty();
  if (result.hasCalls) result.callSlowdown = weightedMedian(std::move(callRatios));
  if (!launchRatios.empty()) result.launchSlowdown = median(launchRatios);
  result.peerLead = median(leads);
  for (const auto& [name, excess] : excesses) {
    if (excess <= result.costliestCallExcess || name.starts_with("ProfilerStep")) continue;
    result.costliestCall = name;
    result.costliestCallExcess = excess;
  }
  return result;
}

}  // namespace rankscope::diagnosis
