// Running a timeline, one stretch at a time. Times are nanoseconds after the graph's origin.
#pragma once

#include <algorithm>
#include <vector>

#include "diagnosis/step/edit.hpp"

namespace rankscope::diagnosis {

class Playhead {
 public:
  Playhead(const Timeline& timeline, Ns origin)
      : device(static_cast<double>(timeline.window.start - origin)),
        host(device + static_cast<double>(timeline.hostStart)),
        timeline_(&timeline) {
    if (!timeline.hasLaunches) return;
    for (const Stretch& stretch : timeline.stretches) {
      if (stretch.syncedTo != kNone) syncs_.push_back({stretch.syncedTo});
    }
    std::ranges::sort(syncs_, {}, &Sync::stretch);
  }

  bool isDone() const { return place == std::ssize(timeline_->stretches); }
  const Stretch& stretch() const { return timeline_->stretches[place]; }

  /// Runs the stretch, whose awaited op has ended by `device`. True if the host held it up.
  bool play(const Scales& scales, double workScale) {
    const Stretch& now = stretch();
    const std::vector<Stall>& stalls = timeline_->stalls;
    bool isStalled = false;
    for (; stall_ < stalls.size() && stalls[stall_].stretch <= place; ++stall_)
      isStalled = isStalled || !stalls[stall_].isOfHost;
    device += now.work * (workScale + scales.idlePerWork) +
              now.delay * (isStalled ? scales.stalls : scales.delay);

    bool isHostBound = false;
    if (timeline_->hasLaunches) {
      if (now.syncedTo != kNone && scales.syncs) {
        // Before it frees memory, the allocator waits for the device: that goes with its pause.
        const double kept = now.cause == IdleCause::Allocator
                                ? scales.pauses[static_cast<std::size_t>(now.cause)]
                                : 1;
        host += std::max(0.0, syncAt(now.syncedTo).end - host) * std::min(kept, 1.0);
      }
      host += dispatchTime(now, scales) +
              now.pause * scales.pauses[static_cast<std::size_t>(now.cause)];
      const double launched = host + now.afterLaunch * workScale;
      isHostBound = now.afterLaunch >= 0 && launched > device;
      device = isHostBound ? launched : device;
      for (; sync_ < syncs_.size() && syncs_[sync_].stretch <= place; ++sync_)
        syncs_[sync_].end = device;
    }
    ++place;
    return isHostBound;
  }

  /// Moves the end of the stretch that was played last.
  void moveEnd(double by) {
    device += by;
    if (sync_ > 0 && syncs_[sync_ - 1].stretch == place - 1) syncAt(place - 1).end = device;
  }

  double device;
  double host;
  Index place = 0;

 private:
  /// By which factor a healthy host's time for a launch differs from stretch to stretch.
  static constexpr double kUnevenLaunches = 1.75;

  /// A host that loses its CPU in bursts is far slower in some stretches and not at all in others,
  /// which one factor on all would leave so.
  static double dispatchTime(const Stretch& now, const Scales& scales) {
    const double own = now.hostTime - now.pause;
    const double even = now.launches * scales.perLaunch;
    if (even <= 0 || own <= 0) return own * scales.dispatch;
    return std::min(
        own, std::clamp(own * scales.dispatch, even / kUnevenLaunches, even * kUnevenLaunches));
  }

  /// A stretch whose end the host waits for.
  struct Sync {
    Index stretch = kNone;
    double end = 0;
  };
  Sync& syncAt(Index stretch) {
    return *std::ranges::lower_bound(syncs_, stretch, {}, &Sync::stretch);
  }

  const Timeline* timeline_;
  std::vector<Sync> syncs_;
  std::size_t sync_ = 0;  ///< the first that is still to be played, as is the next
  std::size_t stall_ = 0;
};

}  // namespace rankscope::diagnosis
