#include "diagnosis/timeline.hpp"

#include <algorithm>
#include <map>

namespace rankscope::diagnosis {
namespace {

/// By how much an event may seem to outlast the start of the one that followed it.
constexpr Ns kOverhang = 20'000;
/// An op that starts this soon after another's end was queued behind it.
constexpr Ns kQueueDelay = 100'000;
/// A stretch holds at most this part of the step, as only one of its launches counts.
constexpr Ns kStretchesPerStep = 64;
/// With this many tasks queued, a launch may block until the stream has room.
constexpr std::ptrdiff_t kFullStream = 1000;

Ns overhangOf(Interval op) {
  return std::clamp<Ns>(op.length() / 50, kOverhang, 2'000'000);
}

/// Whether kernels ran during each op, or during most of its like.
std::vector<bool> findAsynchronous(const Activity& activity) {
  std::vector<bool> asynchronous;
  std::map<std::uint32_t, int> votes;
  auto kernel = activity.work.begin();
  for (const Launched& op : activity.ops) {
    const Ns slack = overhangOf(op.span);
    while (kernel != activity.work.end() && kernel->span.end <= op.span.start + slack) ++kernel;
    asynchronous.push_back(kernel != activity.work.end() &&
                           kernel->span.start < op.span.end - slack);
    votes[op.queue] += asynchronous.back() ? 1 : -2;
  }
  for (std::size_t i = 0; i < asynchronous.size(); ++i) {
    if (votes[activity.ops[i].queue] > 0) asynchronous[i] = true;
  }
  return asynchronous;
}

class TimelineBuilder {
 public:
  explicit TimelineBuilder(const Activity& activity)
      : activity_(activity),
        asynchronous_(findAsynchronous(activity)),
        longest_(activity.window.length() / kStretchesPerStep),
        shortestStall_(
            static_cast<Ns>(kShortestStall * static_cast<double>(activity.window.length()))),
        timeline_{activity.window, activity.hostStart - activity.window.start},
        device_(activity.window.start),
        host_(activity.hostStart),
        pauses_(activity.pauses) {
    timeline_.opCount = static_cast<Index>(activity.ops.size());
    timeline_.overlaps = std::ranges::count(asynchronous_, true) > 0;
    timeline_.stretches.reserve(activity.ops.size() + 1);
  }

  Timeline build() && {
    for (Index op = 0; op < timeline_.opCount; ++op) {
      while (next_ < activity_.work.size() && precedes(activity_.work[next_], op)) addKernel();
      addOp(op);
    }
    while (next_ < activity_.work.size()) addKernel();
    const Ns end = activity_.window.end;
    await(end, [](Index /*op*/) { return true; });
    addDelay(end);
    close();
    return std::move(timeline_);
  }

 private:
  /// Whether the op was issued only after the kernel.
  bool precedes(const Launched& kernel, Index index) const {
    const Launched& op = activity_.ops[index];
    if (kernel.span.end > op.span.start + std::min(overhangOf(op.span), kernel.span.length() / 2))
      return false;
    if (!asynchronous_[index]) return true;
    if (op.launch && kernel.launch) return *kernel.launch <= *op.launch;
    // An op that was queued behind its like could have started at any earlier time.
    const auto before = lastInQueue_.find(op.queue);
    return before == lastInQueue_.end() || std::abs(op.span.start - before->second) > kQueueDelay;
  }

  void close() {
    if (!isOpen_) return;
    timeline_.stretches.push_back(std::exchange(open_, {}));
    ends_.push_back(device_);
    isOpen_ = false;
  }

  /// Of the ops that have ended by `time`, those that `holdsUp` selects, in the order of their
  /// ends.
  void await(Ns time, const auto& holdsUp) {
    const auto endOf = [&](Index op) { return activity_.ops[op].span.end; };
    std::ranges::sort(running_, {}, endOf);
    std::erase_if(running_, [&](Index op) {
      if (endOf(op) > time + overhangOf(activity_.ops[op].span)) return false;
      if (asynchronous_[op] && (endOf(op) <= device_ || !holdsUp(op))) return true;
      close();
      open_.awaits = op;
      isOpen_ = true;
      device_ = std::max(device_, endOf(op));
      return true;
    });
  }

  /// An asynchronous op held the event up if nothing else can have.
  void awaitBefore(const Launched& event) {
    await(event.span.start,
          [&](Index op) { return !event.launch || activity_.ops[op].span.end >= *event.launch; });
  }

  void addDelay(Ns until) {
    const Interval idle{device_, until};
    if (idle.length() <= 0) return;
    if (idle.length() >= shortestStall_) {
      if (open_.work > 0) close();
      timeline_.stalls.push_back({idle, static_cast<Index>(timeline_.stretches.size())});
    }
    open_.delay += static_cast<float>(idle.length());
    if (open_.afterLaunch >= 0) open_.afterLaunch += static_cast<float>(idle.length());
    isOpen_ = true;
    device_ = until;
  }

  /// The host's time up to `time` goes to the open stretch.
  void spendHost(Ns time) {
    open_.hostTime +=
        static_cast<float>(std::exchange(unspent_, 0) + std::max<Ns>(0, time - host_));
    open_.launches = static_cast<std::uint16_t>(
        std::min<std::size_t>(open_.launches + std::exchange(unspentLaunches_, 0), UINT16_MAX));
    host_ = std::max(host_, time);
    isOpen_ = true;
  }

  void addPause(const Pause& pause) {
    if (open_.afterLaunch >= 0 || open_.pause > 0) close();
    spendHost(pause.span.start);
    if (pause.cause == IdleCause::Sync) return addSync(pause.span);
    const Interval span{host_, std::max(host_, pause.span.end)};
    const bool isUnexplained = pause.cause == IdleCause::Unknown;
    if (isUnexplained && span.length() >= shortestStall_)
      timeline_.stalls.push_back({span, static_cast<Index>(timeline_.stretches.size()), true});
    open_.pause = static_cast<float>(span.length());
    open_.cause = pause.cause;
    spendHost(span.end);
  }

  /// The call may seem to return before what it waited for has ended: the two are on different
  /// clocks. Were that missed, all of its blocking would count as the host's own time.
  void addSync(Interval call) {
    const Ns end = call.end + overhangOf(call);
    const bool drains = device_ <= end;
    if (drains) await(end, [](Index /*op*/) { return true; });
    close();
    const auto reached = drains ? ends_.end() : std::ranges::upper_bound(ends_, end);
    if (reached == ends_.begin()) return spendHost(call.end);
    open_.syncedTo = static_cast<Index>(reached - ends_.begin() - 1);
    host_ = std::max(host_, reached[-1]);
    isOpen_ = true;
  }

  /// True if the host paused before this launch.
  bool passPauses(Ns launch) {
    bool paused = false;
    while (!pauses_.empty() && pauses_.front().span.start < launch && host_ < launch) {
      // A compilation ends only after the launch that it held up.
      Pause pause = pauses_.front();
      if (pause.span.end <= launch) pauses_ = pauses_.subspan(1);
      pause.span.end = std::min(pause.span.end, launch);
      if (pause.span.end > host_) addPause(pause);
      paused = true;
      if (pause.span.end == launch) break;
    }
    return paused;
  }

  /// Makes this the stretch's decisive launch if the device can be done with it no sooner than
  /// with the one so far.
  void addLaunch(Ns launch, Ns ready) {
    timeline_.hasLaunches = true;
    ++unspentLaunches_;
    const Ns since = unspent_ + std::max<Ns>(0, launch - host_);
    if (open_.afterLaunch < 0 || static_cast<float>(since) > open_.afterLaunch) {
      spendHost(launch);
      open_.afterLaunch = 0;
    } else {
      unspent_ = since;
      host_ = std::max(host_, launch);
    }
    // Idle time up to the launch is the host's; what follows it is the device's.
    if (launch <= device_) return;
    open_.afterLaunch += static_cast<float>(ready - launch);
    device_ = ready;
  }

  /// Time blocked on a full stream is the device's, not the host's.
  void discountBlocking(Ns launch) {
    while (started_ < next_ && activity_.work[started_].span.start < launch) ++started_;
    if (static_cast<std::ptrdiff_t>(next_ - started_) >= kFullStream)
      host_ = std::max(host_, launch);
  }

  void addKernel() {
    const Launched& kernel = activity_.work[next_];
    const bool paused = kernel.launch && passPauses(*kernel.launch);
    awaitBefore(kernel);
    if (kernel.launch) {
      discountBlocking(*kernel.launch);
      addLaunch(*kernel.launch, kernel.span.start);
    }
    addDelay(kernel.span.start);
    const auto work = static_cast<float>(std::max<Ns>(0, kernel.span.end - device_));
    open_.work += work;
    if (kernel.kind) {
      timeline_.legs.resize(activity_.ops.size() + 1);
      addTo(timeline_.legs[issued_], *kernel.kind, work);
    }
    if (open_.afterLaunch >= 0) open_.afterLaunch += work;
    isOpen_ = true;
    device_ = std::max(device_, kernel.span.end);
    ++next_;
    const auto limit = static_cast<float>(longest_);
    if (paused || (kernel.launch && (open_.work > limit || open_.hostTime > limit))) close();
  }

  void addOp(Index index) {
    const Launched& op = activity_.ops[index];
    const bool isInOrder =
        op.launch && (next_ == activity_.work.size() || activity_.work[next_].launch >= op.launch);
    if (isInOrder) passPauses(*op.launch);
    await(op.span.start, [&](Index other) {
      return !asynchronous_[index] && (!op.launch || activity_.ops[other].span.end >= *op.launch);
    });
    const bool startsAtOnce = !asynchronous_[index] && running_.empty();
    if (isInOrder) addLaunch(*op.launch, startsAtOnce ? op.span.start : *op.launch);
    if (startsAtOnce) addDelay(op.span.start);
    open_.issues = index;
    ++issued_;
    isOpen_ = true;
    close();
    running_.push_back(index);
    if (asynchronous_[index]) lastInQueue_[op.queue] = op.span.end;
  }

  const Activity& activity_;
  const std::vector<bool> asynchronous_;
  const Ns longest_;
  const Ns shortestStall_;

  Timeline timeline_;
  std::vector<Ns> ends_;  ///< of the stretches, as recorded
  Stretch open_;
  bool isOpen_ = false;
  Ns device_;  ///< how far the device has come, and the host
  Ns host_;
  Ns unspent_ = 0;  ///< host time after the decisive launch, which goes to the next
  std::size_t unspentLaunches_ = 0;
  std::span<const Pause> pauses_;
  std::size_t next_ = 0;     ///< of the kernels
  std::size_t started_ = 0;  ///< the kernels that had started at the last launch
  std::size_t issued_ = 0;   ///< of the ops
  std::vector<Index> running_;
  std::map<std::uint32_t, Ns> lastInQueue_;
};

bool isTransfer(const Launched& op) {
  return isPointToPoint(static_cast<OpKind>(op.queue & 0xFFU));
}

/// An op ran in the background if another started meanwhile. The earlier ones of its queue then did
/// too, even those that fit between two other ops.
std::vector<bool> findBackground(std::span<const Launched> ops) {
  // Transfers that start this close were posted together.
  constexpr Ns kPostedTogether = 500'000;
  std::vector<bool> background(ops.size());
  std::vector<std::uint32_t> queues;
  for (std::size_t i = ops.size(); i-- > 0;) {
    const Interval span = ops[i].span;
    bool overlaps = false;
    for (std::size_t j = i + 1;
         !overlaps && j < ops.size() && span.end - ops[j].span.start > overhangOf(span); ++j) {
      overlaps = !isTransfer(ops[i]) || !isTransfer(ops[j]) ||
                 ops[j].span.start - span.start >= kPostedTogether;
    }
    const bool isListed = std::ranges::count(queues, ops[i].queue) > 0;
    if (overlaps && !isListed && !isTransfer(ops[i])) queues.push_back(ops[i].queue);
    background[i] = overlaps || isListed;
  }
  return background;
}

/// The gaps hold `excess` of waiting for background ops. It goes to those that reach furthest into
/// a gap, and lies just before their ends.
IntervalSet exposedParts(const IntervalSet& gaps, std::vector<Ns> backgroundEnds, Ns excess) {
  std::ranges::sort(backgroundEnds);
  std::vector<Interval> reaches;
  for (const Interval gap : gaps.intervals()) {
    const auto later = std::ranges::upper_bound(backgroundEnds, gap.end);
    if (later != backgroundEnds.begin() && later[-1] > gap.start)
      reaches.push_back({gap.start, later[-1]});
  }
  std::ranges::stable_sort(reaches, std::greater(), &Interval::length);
  for (Interval& reach : reaches) {
    reach.start = reach.end - std::clamp<Ns>(excess, 0, reach.length());
    excess -= reach.length();
  }
  return IntervalSet(std::move(reaches));
}

/// `hidden` of work, spread as evenly as they allow under the starts of the collectives.
IntervalSet hiddenParts(std::span<const Launched> ops, Ns hidden) {
  std::vector<Interval> spans;
  for (const Launched& op : ops) {
    if (!isTransfer(op)) spans.push_back(op.span);
  }
  std::ranges::stable_sort(spans, {}, &Interval::length);
  for (std::size_t i = 0; i < spans.size(); ++i) {
    spans[i].end =
        std::min(spans[i].end, spans[i].start + hidden / static_cast<Ns>(spans.size() - i));
    hidden -= spans[i].length();
  }
  return IntervalSet(std::move(spans));
}

}  // namespace

Timeline timelineOf(const Activity& activity) {
  return TimelineBuilder(activity).build();
}

void guessWork(double ownTime, Activity& activity) {
  const std::vector<bool> isBackground = findBackground(activity.ops);
  std::vector<Interval> foreground;
  std::vector<Ns> backgroundEnds;
  for (std::size_t i = 0; i < activity.ops.size(); ++i) {
    isBackground[i] ? backgroundEnds.push_back(activity.ops[i].span.end)
                    : foreground.push_back(activity.ops[i].span);
  }
  IntervalSet work = IntervalSet({activity.window}) - IntervalSet(std::move(foreground));
  const Ns excess = work.length() - static_cast<Ns>(ownTime);
  if (excess > kQueueDelay && !backgroundEnds.empty()) {
    work = work - exposedParts(work, std::move(backgroundEnds), excess);
  } else if (-excess > kShortestStall * static_cast<double>(activity.window.length())) {
    work = work | hiddenParts(activity.ops, -excess);
  }
  // An op is issued between two pieces of work.
  auto op = activity.ops.begin();
  for (Interval piece : work.intervals()) {
    for (; op != activity.ops.end() && op->span.start < piece.end; ++op) {
      if (op->span.start > piece.start)
        activity.work.push_back({{std::exchange(piece.start, op->span.start), op->span.start}});
    }
    activity.work.push_back({piece});
  }
}

}  // namespace rankscope::diagnosis
