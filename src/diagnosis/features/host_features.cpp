#include "diagnosis/features/host_features.hpp"

#include <algorithm>
#include <cmath>

namespace rankscope::diagnosis {
namespace {

/// Whether the pause is no part of dispatching. A stall that nothing explains may be the host being
/// taken off its core, which is what makes it slow.
bool isApartFromDispatch(const Pause& pause) {
  return pause.cause != IdleCause::Unknown && pause.cause != IdleCause::HostCall;
}

class HostMeasurer {
 public:
  explicit HostMeasurer(const RankEvents& events)
      : events_(events), rank_(events.rank), names_(rank_.strings.size() + 1, kNone) {
    std::ranges::copy_if(events.time.pauses, std::back_inserter(apart_), isApartFromDispatch);
  }

  HostFeatures measure() && {
    if (rank_.cannCalls.empty() && rank_.frameworkCalls.empty() && rank_.gcPauses.empty())
      return {};
    for (const auto& [id, step] : events_.steps) {
      HostStep& own = features_.steps[id];
      std::vector<CallTiming> calls;
      addCalls(rank_.cannCalls, step.hostWindow, calls);
      addCalls(rank_.frameworkCalls, step.hostWindow, calls);
      std::ranges::copy_if(calls, std::back_inserter(own.calls),
                           [](auto& c) { return c.count > 0; });
      addPauses(step, own);
      own.launches = static_cast<std::int32_t>(
          std::ranges::count_if(step.work, [](auto& kernel) { return kernel.launch.has_value(); }));
      for (const Pause& piece : events_.time.idleIn(step.window))
        own.idle[static_cast<std::size_t>(piece.cause)] += static_cast<double>(piece.span.length());
    }
    return std::move(features_);
  }

 private:
  Index indexOf(Symbol name) {
    if (!name) return kNone;
    Index& index = names_[name.index()];
    if (index == kNone) {
      index = static_cast<Index>(features_.names.size());
      features_.names.emplace_back(name.view());
      isOrdinary_.push_back(causeOfCall(name.view()) == IdleCause::Dispatch &&
                            !name.view().starts_with("ProfilerStep"));
    }
    return index;
  }

  template <typename Call>
  void addCalls(const std::vector<Call>& all, Interval window, std::vector<CallTiming>& timings) {
    auto call =
        std::ranges::lower_bound(all, window.start, {}, [](auto& c) { return c.span.start; });
    auto pause =
        std::ranges::upper_bound(apart_, window.start, {}, [](auto& p) { return p.span.end; });
    for (; call != all.end() && call->span.start < window.end; ++call) {
      while (pause != apart_.end() && pause->span.end <= call->span.start) ++pause;
      if (!call->name || (pause != apart_.end() && pause->span.start < call->span.end)) continue;
      if constexpr (std::is_same_v<Call, FrameworkCall>) {
        if (call->kind == FrameworkCallKind::Python || call->kind == FrameworkCallKind::Mark)
          continue;
      }
      const Index name = indexOf(call->name);
      if (!isOrdinary_[name]) continue;
      if (std::ssize(timings) <= name) timings.resize(name + 1);
      timings[name] = {name, timings[name].count + 1,
                       timings[name].logTotal +
                           std::log(static_cast<double>(std::max<Ns>(call->span.length(), 1)))};
    }
  }

  void addPauses(const RankEvents::Step& step, HostStep& own) {
    std::map<std::pair<IdleCause, Index>, PauseTiming> byCall;
    own.dispatchTime = static_cast<double>(step.hostWindow.length());
    for (const Pause& pause : events_.pausesIn(step.hostWindow)) {
      const Index name = indexOf(pause.call);
      PauseTiming& timing =
          byCall.try_emplace({pause.cause, name}, PauseTiming{pause.cause, name}).first->second;
      const auto length =
          static_cast<double>(pause.span.end - std::max(pause.span.start, step.hostWindow.start));
      ++timing.count;
      timing.total += length;
      own.dispatchTime -= length;
    }
    for (const auto& entry : byCall) own.pauses.push_back(entry.second);
  }

  const RankEvents& events_;
  const RankProfile& rank_;
  std::vector<Index> names_;  ///< by symbol
  std::vector<bool> isOrdinary_;
  std::vector<Pause> apart_;
  HostFeatures features_;
};

}  // namespace

double HostStep::paused(IdleCause cause) const {
  double total = 0;
  for (const PauseTiming& timing : pauses) total += timing.cause == cause ? timing.total : 0;
  return total;
}

bool HostFeatures::hasLaunches() const {
  return std::ranges::any_of(steps, [](const auto& entry) { return entry.second.launches > 0; });
}

std::pair<std::string, double> HostFeatures::mainCall(IdleCause cause) const {
  std::map<Index, double> byName;
  double total = 0;
  for (const auto& entry : steps) {
    for (const PauseTiming& timing : entry.second.pauses) {
      if (timing.cause != cause) continue;
      total += timing.total;
      if (timing.name != kNone) byName[timing.name] += timing.total;
    }
  }
  if (byName.empty() || total <= 0) return {};
  const auto most = std::ranges::max_element(byName, {}, [](auto& entry) { return entry.second; });
  return {names[most->first], most->second / total};
}

HostFeatures hostFeaturesOf(const RankEvents& events) {
  return HostMeasurer(events).measure();
}

}  // namespace rankscope::diagnosis
