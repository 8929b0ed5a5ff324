#include "diagnosis/closer_look.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "rankscope/statistics.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

template <typename Look>
struct Question;
template <>
struct Question<KernelLook> {
  static constexpr std::string_view kName = "kernels";
  static constexpr Parts kParts = Part::Kernels | Part::EventSteps;
};
template <>
struct Question<ClockLook> {
  static constexpr std::string_view kName = "clock";
  static constexpr Parts kParts = Part::Frequencies | Part::StepTimes;
};
template <>
struct Question<HostLook> {
  static constexpr std::string_view kName = "host";
  static constexpr Parts kParts = Part::Kernels | Part::CommOps | Part::CannCalls |
                                  Part::FrameworkCalls | Part::GcPauses | Part::EventSteps;
};

KernelLook lookAtKernels(const RankProfile& rank) {
  const auto typeAndShapes = [](const Kernel& kernel) {
    return std::pair(kernel.typeOrName(), kernel.inputs.shapes);
  };
  KernelLook look;
  for (auto& [step, totals] : totalKernelsByStep(rank, typeAndShapes)) {
    const bool hasShapes = std::ranges::any_of(
        totals.rows, [](const KernelTotal& row) { return !row.detail.empty(); });
    look[step] = {std::move(totals), hasShapes};
  }
  for (auto& [step, totals] : totalKernelsByStep(rank, kernelKey(KernelKey::Type)))
    look[step].byType = std::move(totals);
  for (auto& [step, totals] : totalKernelsByStep(rank, kernelKey(KernelKey::NameAndShapes)))
    look[step].byShape = std::move(totals);
  return look;
}

/// Of the device whose step times are judged, where the samples name it.
ClockLook lookAtClock(const RankProfile& rank) {
  const std::vector<StepTime> times = rank.mainStepTimes();
  const DeviceId device = times.empty() ? kNoDevice : times.front().device;
  ClockLook look;
  std::ranges::copy_if(rank.frequencies, std::back_inserter(look.samples),
                       [&](const FrequencySample& sample) { return sample.device == device; });
  return look.samples.empty() ? ClockLook{rank.frequencies} : look;
}

void measureCalls(const RankProfile& rank, HostLook& look) {
  struct Calls {
    bool loadsData = false;
    std::vector<double> durations;
  };
  std::map<StepId, std::unordered_map<Symbol, Calls>> byStep;
  const auto add = [&](const HostEvent& call) {
    const auto [calls, isNew] = byStep[call.step].try_emplace(call.name);
    if (isNew) calls->second.loadsData = containsIgnoringCase(call.name.view(), "dataloader");
    if (calls->second.loadsData) {
      look[call.step].loads.push_back(call.span);
    } else {
      calls->second.durations.push_back(static_cast<double>(call.span.length()));
    }
  };
  for (const CannCall& call : rank.cannCalls) add(call);
  for (const FrameworkCall& call : rank.frameworkCalls) add(call);
  for (auto& [step, byName] : byStep) {
    for (auto& [name, calls] : byName) {
      if (calls.durations.empty()) continue;
      CallTimes& times = look[step].calls[std::string(name.view())];
      times.count = std::ssize(calls.durations);
      for (const double duration : calls.durations) times.total += duration;
      times.median = median(std::move(calls.durations));
    }
  }
}

void measureLaunches(const RankProfile& rank, HostLook& look) {
  std::map<StepId, std::pair<std::vector<double>, std::vector<double>>> samples;
  std::optional<Ns> previous;
  for (const Kernel& kernel : rank.kernels) {
    if (kernel.launch == kNoRow) continue;
    const Interval launch = rank.cannCalls[kernel.launch].span;
    auto& [intervals, leads] = samples[kernel.step];
    if (previous && *previous < launch.start)
      intervals.push_back(static_cast<double>(launch.start - *previous));
    leads.push_back(static_cast<double>(kernel.span.start - launch.end));
    previous = launch.start;
  }
  for (auto& [step, sample] : samples) {
    look[step].launchInterval = median(std::move(sample.first));
    look[step].launchLead = median(std::move(sample.second));
  }
}

void findIdleStretches(const RankProfile& rank, HostLook& look) {
  constexpr Ns kShortest = 5000;
  const IntervalSet idle = rank.busyTime().gaps();
  auto next = rank.kernels.begin();
  for (const Interval gap : idle.intervals()) {
    next = std::find_if(next, rank.kernels.end(),
                        [&](const Kernel& kernel) { return kernel.span.start >= gap.end; });
    if (next == rank.kernels.end()) return;
    if (gap.length() >= kShortest) look[next->step].idle.push_back(gap);
  }
}

HostLook lookAtHost(const RankProfile& rank) {
  HostLook look;
  findIdleStretches(rank, look);
  measureCalls(rank, look);
  measureLaunches(rank, look);
  for (const HostEvent& pause : rank.gcPauses) look[pause.step].collections.push_back(pause.span);
  return look;
}

}  // namespace

double ClockLook::megahertzDuring(Interval span, bool fromStart) const {
  auto sample = std::find_if(samples.begin(), samples.end(), [](const FrequencySample& s) {
    return s.megahertz > FrequencySample::kIdleMegahertz;
  });
  if (fromStart || sample == samples.end()) sample = samples.begin();
  const auto later =
      std::ranges::upper_bound(sample, samples.end(), span.start, {}, &FrequencySample::time);
  if (later != sample) sample = later - 1;
  double cycles = 0;
  for (Ns from = span.start; sample != samples.end() && from < span.end; ++sample) {
    const Ns until =
        sample + 1 == samples.end() ? span.end : std::clamp((sample + 1)->time, from, span.end);
    cycles += static_cast<double>(until - from) * sample->megahertz;
    from = until;
  }
  return span.length() > 0 ? cycles / static_cast<double>(span.length()) : 0;
}

bool ClockLook::fallsOnlyToIdle() const {
  std::set<int> levels;
  for (const FrequencySample& sample : samples) levels.insert(sample.megahertz);
  return levels.size() == 2 && *levels.begin() == FrequencySample::kIdleMegahertz &&
         *levels.rbegin() >= FrequencySample::kRatedMegahertz;
}

void answerLook(const RankProfile& rank, std::string_view request, WorkerEmitter& out) {
  if (request == Question<KernelLook>::kName) out.toRoot(lookAtKernels(rank));
  if (request == Question<ClockLook>::kName) out.toRoot(lookAtClock(rank));
  if (request == Question<HostLook>::kName) out.toRoot(lookAtHost(rank));
}

template <typename Look>
void Looks<Look>::fetch(std::vector<int> ranks) {
  std::erase_if(ranks, [&](int rank) { return !looks_.try_emplace(rank).second; });
  for (const Message& reply :
       cluster_.revisit(ranks, Question<Look>::kParts, Bytes(Question<Look>::kName))) {
    looks_[reply.rank] = reply.template as<Look>();
  }
}

template <typename Look>
const Look& Looks<Look>::of(int rank) {
  if (!looks_.contains(rank)) fetch({rank});
  return looks_.at(rank);
}

template class Looks<KernelLook>;
template class Looks<ClockLook>;
template class Looks<HostLook>;

}  // namespace rankscope::diagnosis
