#include "rankscope/rank_time.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace rankscope {

std::string_view nameOf(IdleCause cause) {
  constexpr std::array kNames{"dispatch", "sync",      "dataloader", "gc",     "allocator",
                              "compile",  "host_call", "unknown",    "barrier"};
  return kNames.at(static_cast<std::size_t>(cause));
}

DeviceId busiestDevice(const RankProfile& rank) {
  std::map<DeviceId, Ns> times;
  for (const Kernel& kernel : rank.kernels) times[kernel.device] += kernel.span.length();
  if (times.empty()) return kNoDevice;
  return std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
}

std::optional<Ns> launchTimeOf(const RankProfile& rank, const DeviceEvent& event) {
  // A call may return after the device has begun its task.
  if (event.launch != kNoRow)
    return std::min(event.span.start, rank.cannCalls[event.launch].span.end);
  if (event.frameworkCall != kNoRow)
    return std::min(event.span.start, rank.frameworkCalls[event.frameworkCall].span.end);
  return std::nullopt;
}

RankTime::RankTime(const RankProfile& rank)
    : device(busiestDevice(rank)), classes(classesOf(rank.kernels)), pauses(hostPauses(rank)) {
  std::vector<Interval> working;
  std::vector<Interval> communicating;
  const auto add = [&](const DeviceEvent& event, std::vector<Interval>& spans) {
    if (!isOnDevice(event)) return;
    spans.push_back(event.span);
    if (const auto launch = launchTimeOf(rank, event))
      launches_.emplace_back(event.span.start, *launch);
  };
  for (std::size_t row = 0; row < rank.kernels.size(); ++row) {
    // A twin that the AI CPU runs may start long before its op has anything to do.
    if (classes[row] == KernelClass::Twin && !rank.commOps.empty()) continue;
    add(rank.kernels[row], isCompute(classes[row]) ? working : communicating);
  }
  const auto ofKernels = std::ssize(launches_);
  for (const CommOp& op : rank.commOps) add(op, communicating);
  std::ranges::inplace_merge(launches_, launches_.begin() + ofKernels, {},
                             [](const auto& entry) { return entry.first; });
  work = IntervalSet(std::move(working));
  communication = IntervalSet(std::move(communicating));
  busy_ = work | communication;
}

std::vector<Pause> RankTime::idleIn(Interval window) const {
  std::vector<Pause> pieces;
  const IntervalSet idle = IntervalSet({window}) - busy_.clippedTo(window);
  for (const Interval gap : idle.intervals()) fileIdle(gap, pieces);
  return pieces;
}

void RankTime::fileIdle(Interval gap, std::vector<Pause>& pieces) const {
  const auto next =
      std::ranges::lower_bound(launches_, gap.end, {}, [](const auto& e) { return e.first; });
  // A task that was queued before the device fell idle did not wait for the host.
  if (launches_.empty() || (next != launches_.end() && next->second <= gap.start)) {
    if (!launches_.empty() || pauses.empty()) return pieces.push_back({gap});
  }
  IdleCause between = next == launches_.end() ? IdleCause::Unknown : IdleCause::Dispatch;
  Symbol call;
  Ns from = gap.start;
  auto pause =
      std::ranges::upper_bound(pauses, gap.start, {}, [](const Pause& p) { return p.span.end; });
  for (; pause != pauses.end() && pause->span.start < gap.end; ++pause) {
    if (pause->span.start > from) pieces.push_back({{from, pause->span.start}, between, call});
    const Interval covered{std::max(from, pause->span.start), std::min(gap.end, pause->span.end)};
    pieces.push_back({covered, pause->cause, pause->call});
    from = covered.end;
    if (pause->cause == IdleCause::Sync)
      std::tie(between, call) = std::pair(pause->cause, pause->call);
  }
  if (from < gap.end) pieces.push_back({{from, gap.end}, between, call});
}

}  // namespace rankscope
