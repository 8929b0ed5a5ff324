// A rank's step as a program that can be run again: what its device works on, which ops it issues
// and awaits, and how its host runs ahead of it. Times are nanoseconds.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "diagnosis/rank_step.hpp"
#include "rankscope/rank_time.hpp"

namespace rankscope::diagnosis {

/// Into a vector.
using Index = std::int32_t;
inline constexpr Index kNone = -1;

/// Consecutive kernels. Pointer-free; ops and stretches are named by their place in the step.
struct Stretch {
  float work = 0;
  float delay = 0;     ///< idle time that no launch explains
  float hostTime = 0;  ///< the host's own, from the last stretch's decisive launch to this one's
  float pause = 0;     ///< the part of `hostTime` that is due to `cause`
  /// What the device has left to do after the decisive launch. Negative if none was recorded.
  float afterLaunch = -1;
  Index awaits = kNone;    ///< the op that must end before it begins
  Index issues = kNone;    ///< the op that may start once it is done
  Index syncedTo = kNone;  ///< the stretch whose end the host waits for before it goes on
  IdleCause cause = IdleCause::Unknown;
  std::uint16_t launches = 0;  ///< that `hostTime` leads up to
};

/// Kinds of kernels that one fault may slow by different factors.
enum class WorkKind : std::uint8_t { Cube, Attention, Vector };
/// By `WorkKind`.
using WorkMix = std::array<float, 3>;

constexpr WorkKind workKindOf(KernelClass kind) {
  if (kind == KernelClass::Attention) return WorkKind::Attention;
  return kind <= KernelClass::Expert ? WorkKind::Cube : WorkKind::Vector;
}
inline void addTo(WorkMix& mix, WorkKind kind, double time) {
  mix[static_cast<std::size_t>(kind)] += static_cast<float>(time);
}

/// A long `delay`, or a pause that no known cause explains: it may be a wait for other ranks.
struct Stall {
  Interval span{};
  Index stretch = kNone;
  bool isOfHost = false;
};

struct Timeline {
  Interval window{};
  Ns hostStart = 0;  ///< where the first `hostTime` begins, after the window's start
  std::vector<Stretch> stretches{};
  std::vector<Stall> stalls{};
  /// The work before each op, and after the last. Empty unless the rank's own kernels were read.
  std::vector<WorkMix> legs{};
  Index opCount = 0;
  bool hasLaunches = false;
  bool overlaps = false;  ///< some op runs under kernels

  void serialize(auto& archive) {
    archive(window, hostStart, Block(stretches), Block(stalls), Block(legs), opCount, hasLaunches,
            overlaps);
  }
};

/// Of the step: the shortest stall that counts.
inline constexpr double kShortestStall = 0.005;

/// A kernel or an op on the device.
struct Launched {
  Interval span{};
  std::optional<Ns> launch{};
  std::uint32_t queue = 0;         ///< of an op: the same for those of one group and kind
  std::optional<WorkKind> kind{};  ///< of a kernel
};

struct Activity {
  Interval window{};
  Ns hostStart = 0;
  std::vector<Launched> work{};  ///< by start, as are the ops
  std::vector<Launched> ops{};
  std::span<const Pause> pauses{};  ///< of the host, from `hostStart` on
};

constexpr std::uint32_t queueOf(std::uint32_t group, OpKind kind) {
  return group << 8U | static_cast<std::uint32_t>(kind);
}

Timeline timelineOf(const Activity& activity);

/// For a rank whose kernels were not read: `ownTime`, its compute and idle time, is taken to lie
/// between its ops, and under them where it does not fit there.
void guessWork(double ownTime, Activity& activity);

}  // namespace rankscope::diagnosis
