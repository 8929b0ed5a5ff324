// Pauses that a call's name tells, and stalls: long silences between two launches.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "rankscope/rank_time.hpp"
#include "rankscope/statistics.hpp"
#include "rankscope/strings.hpp"

namespace rankscope {
namespace {

/// A stall is longer than both of these; the second is in usual intervals between launches.
constexpr Ns kShortestStall = 1'000'000;
constexpr double kStallIntervals = 20;
/// A call that stalls only once or twice, or is made this many times as often as it stalls, and no
/// longer than the scheduler keeps a thread off its core, is only slow dispatch. So is HCCL's,
/// which may block while it prepares its tasks.
constexpr std::size_t kOrdinaryCalls = 5;
constexpr std::size_t kFewCalls = 2;
constexpr Ns kLongestPreemption = 20'000'000;
/// Quicker than this, an allocation or a compilation was served from a cache.
constexpr Ns kShortestAllocation = 50'000;
constexpr Ns kShortestCompilation = 1'000'000;

/// Of two pauses at once, the earlier in this list counts.
constexpr IdleCause kPrecedence[] = {IdleCause::Gc,      IdleCause::Dataloader,
                                     IdleCause::Compile, IdleCause::Allocator,
                                     IdleCause::Barrier, IdleCause::Sync};

class PauseFinder {
 public:
  explicit PauseFinder(const RankProfile& rank)
      : rank_(rank), causes_(rank.strings.size() + 1), counts_(causes_.size()) {
    const auto addLaunches = [&](const auto& events) {
      for (const DeviceEvent& event : events) {
        if (const auto launch = launchTimeOf(rank, event)) launches_.push_back(*launch);
      }
    };
    addLaunches(rank.kernels);
    addLaunches(rank.commOps);
    std::ranges::sort(launches_);
  }

  std::vector<Pause> find() && {
    for (const HostEvent& pause : rank_.gcPauses)
      named_[IdleCause::Gc].push_back({pause.span, IdleCause::Gc});
    for (const CannCall& call : rank_.cannCalls) addIfNamed(call);
    for (const FrameworkCall& call : rank_.frameworkCalls) {
      if (call.kind != FrameworkCallKind::Queue) addIfNamed(call);
    }
    for (const IdleCause cause : kPrecedence) take(std::move(named_[cause]));
    take(withoutPreemptions(stalls()));
    std::ranges::sort(pauses_, {}, [](const Pause& pause) { return pause.span.start; });
    return std::move(pauses_);
  }

 private:
  void addIfNamed(const HostEvent& call) {
    ++counts_[call.name.index()];
    std::optional<IdleCause>& cause = causes_[call.name.index()];
    if (!cause) cause = causeOfCall(call.name.view());
    if (cause == IdleCause::Dispatch ||
        (cause == IdleCause::Allocator && call.span.length() < kShortestAllocation) ||
        (cause == IdleCause::Compile && call.span.length() < kShortestCompilation)) {
      return;
    }
    Interval span = call.span;
    // The host has stopped only once its second thread has launched all that was queued.
    if (cause == IdleCause::Sync || cause == IdleCause::Barrier) {
      const auto later = std::ranges::lower_bound(launches_, span.end);
      if (later != launches_.begin()) span.start = std::max(span.start, later[-1]);
    }
    named_[*cause].push_back({span, *cause, call.name});
  }

  /// Keeps what earlier pauses leave of these; of nested calls, the outer.
  void take(std::vector<Pause> found) {
    std::ranges::stable_sort(found, {}, [](const Pause& pause) { return pause.span.start; });
    Ns reached = std::numeric_limits<Ns>::min();
    for (const Pause& pause : found) {
      const Interval span{std::max(reached, pause.span.start), pause.span.end};
      if (span.length() <= 0) continue;
      reached = span.end;
      const IntervalSet left = IntervalSet({span}) - taken_.clippedTo(span);
      for (const Interval piece : left.intervals())
        pauses_.push_back({piece, pause.cause, pause.call});
    }
    taken_ = taken_ | IntervalSet::covering(found);
  }

  std::vector<Pause> stalls() {
    std::vector<double> intervals;
    for (std::size_t i = 1; i < launches_.size(); ++i) {
      if (launches_[i] > launches_[i - 1])
        intervals.push_back(static_cast<double>(launches_[i] - launches_[i - 1]));
    }
    const Ns shortest =
        std::max(kShortestStall, static_cast<Ns>(kStallIntervals * median(std::move(intervals))));
    std::vector<Pause> found;
    const auto examine = [&](Interval silence) {
      if (silence.length() - taken_.clippedTo(silence).length() >= shortest)
        found.push_back(explain(silence));
    };
    if (launches_.empty()) return found;
    if (!rank_.stepWindows.empty()) examine({rank_.stepWindows.front().span.start, launches_[0]});
    for (std::size_t i = 1; i < launches_.size(); ++i) {
      if (launches_[i] - launches_[i - 1] >= shortest) examine({launches_[i - 1], launches_[i]});
    }
    if (!rank_.stepWindows.empty()) examine({launches_.back(), rank_.stepWindows.back().span.end});
    return found;
  }

  std::vector<Pause> withoutPreemptions(std::vector<Pause> stalls) const {
    std::unordered_map<Symbol, std::size_t> stalled;
    for (const Pause& stall : stalls) stalled[stall.call] += callsIn_.at(stall.span.start);
    std::erase_if(stalls, [&](const Pause& stall) {
      const Ns length = stall.span.length() - taken_.clippedTo(stall.span).length();
      return stall.cause == IdleCause::HostCall && length < kLongestPreemption &&
             (stalled[stall.call] <= kFewCalls || containsIgnoringCase(stall.call.view(), "hccl") ||
              counts_[stall.call.index()] >= kOrdinaryCalls * stalled[stall.call]);
    });
    return stalls;
  }

  struct Cover {
    std::size_t calls = 0;
    Ns time = 0;
    Ns latestStart = 0;
  };

  /// Adds the calls that lie mostly in `silence`: one that reaches far beyond only wraps it.
  template <typename Call>
  void addCovers(const std::vector<Call>& calls, Interval silence, const auto& counts,
                 std::unordered_map<Symbol, Cover>& covers) const {
    auto call = std::ranges::lower_bound(calls, silence.start - silence.length(), {},
                                         [](const Call& c) { return c.span.start; });
    for (; call != calls.end() && call->span.start < silence.end; ++call) {
      const Interval inside{std::max(call->span.start, silence.start),
                            std::min(call->span.end, silence.end)};
      if (2 * inside.length() <= call->span.length() || !counts(*call)) continue;
      Cover& cover = covers[call->name];
      cover.time += inside.length() - taken_.clippedTo(inside).length();
      cover.latestStart = call->span.start;
      ++cover.calls;
    }
  }

  /// By the innermost call that covers most of what no named pause does.
  Pause explain(Interval silence) {
    std::unordered_map<Symbol, Cover> covers;
    addCovers(
        rank_.cannCalls, silence, [](const CannCall& c) { return c.layer != CannLayer::Runtime; },
        covers);
    addCovers(
        rank_.frameworkCalls, silence,
        [](const FrameworkCall& c) {
          return c.kind != FrameworkCallKind::Queue && !c.name.view().starts_with("ProfilerStep");
        },
        covers);
    const Ns unexplained = silence.length() - taken_.clippedTo(silence).length();
    Pause pause{silence};
    callsIn_[silence.start] = 0;
    std::pair<Ns, std::uint32_t> innermost{std::numeric_limits<Ns>::min(), 0};
    for (const auto& [name, cover] : covers) {
      const std::pair depth(cover.latestStart, name.index());
      if (2 * cover.time < unexplained || depth < innermost) continue;
      innermost = depth;
      pause.call = name;
      callsIn_[silence.start] = cover.calls;
      pause.cause = containsIgnoringCase(name.view(), "compile")   ? IdleCause::Compile
                    : containsIgnoringCase(name.view(), "barrier") ? IdleCause::Barrier
                                                                   : IdleCause::HostCall;
    }
    return pause;
  }

  const RankProfile& rank_;
  std::vector<Ns> launches_;                      ///< ascending
  std::vector<std::optional<IdleCause>> causes_;  ///< by symbol
  std::vector<std::size_t> counts_;               ///< the same
  std::map<IdleCause, std::vector<Pause>> named_;
  std::map<Ns, std::size_t> callsIn_;  ///< by a stall's start: how many calls cover it
  IntervalSet taken_;
  std::vector<Pause> pauses_;
};

}  // namespace

// The names are AscendCL's, CUDA's and PyTorch's.
IdleCause causeOfCall(std::string_view name) {
  const std::string lower = lowerCase(name);
  const auto hasAny = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](auto word) { return lower.find(word) != lower.npos; });
  };
  if (hasAny({"dataloader"})) return IdleCause::Dataloader;
  if (hasAny({"rtmalloc", "rtfree", "rtmapmem", "rtunmapmem", "rtreservemem", "devmalloc",
              "devfree", "cudamalloc", "cudafree", "empty_cache"})) {
    return IdleCause::Allocator;
  }
  if (hasAny({"opcompile", "graphcompile", "compilegraph", "buildgraph", "dynamo_timed"}))
    return IdleCause::Compile;
  if (hasAny({"gloo:", "monitored_barrier"})) return IdleCause::Barrier;
  if (hasAny({"synchronize", "_local_scalar_dense"})) return IdleCause::Sync;
  return IdleCause::Dispatch;
}

std::vector<Pause> hostPauses(const RankProfile& rank) {
  return PauseFinder(rank).find();
}

}  // namespace rankscope
