// Where a rank's time goes: work, communication and idle time, with the idle time filed under what
// its host did meanwhile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "rankscope/kernel_work.hpp"
#include "rankscope/profile.hpp"

namespace rankscope {

enum class IdleCause : std::uint8_t {
  Dispatch,  ///< the host was issuing ops, more slowly than the device ran them
  Sync,      ///< the host had waited for the device, and had nothing queued
  Dataloader,
  Gc,
  Allocator,
  Compile,
  HostCall,  ///< any other long call
  Unknown,   ///< no call shows anything, or none was recorded
  Barrier,   ///< the host waited for other ranks' hosts
};
inline constexpr std::size_t kIdleCauseCount = static_cast<std::size_t>(IdleCause::Barrier) + 1;

/// As `verdict.json` spells it.
std::string_view nameOf(IdleCause cause);

/// What a host call of that name does to the device. `Dispatch` stands for any ordinary call.
IdleCause causeOfCall(std::string_view name);

/// What the host side of these facts is drawn from. Any may be lacking.
inline constexpr Parts kHostParts = Part::CannCalls | Part::FrameworkCalls | Part::GcPauses;

struct Pause {
  Interval span{};
  IdleCause cause = IdleCause::Unknown;
  Symbol call{};  ///< absent for `Dispatch`, `Gc` and `Unknown`
};

/// Of several devices, the one whose kernels take longest.
DeviceId busiestDevice(const RankProfile& rank);

/// When the host had handed the event over. Absent if its calls were not read or recorded.
std::optional<Ns> launchTimeOf(const RankProfile& rank, const DeviceEvent& event);

/// When the host did something other than dispatch, whether or not the device ran dry. Ascending
/// and disjoint: of two that overlap, the more specific cause counts.
std::vector<Pause> hostPauses(const RankProfile& rank);

/// Of the busiest device. Takes Part::Kernels and Part::CommOps, and `kHostParts` for the causes.
struct RankTime {
  explicit RankTime(const RankProfile& rank);

  bool isOnDevice(const DeviceEvent& event) const {
    return event.device == device || event.device == kNoDevice || device == kNoDevice;
  }
  /// The idle stretches between the first event and the last.
  IntervalSet gaps() const { return busy_.gaps(); }
  /// The idle time in `window`, ascending, in pieces of one cause each.
  std::vector<Pause> idleIn(Interval window) const;

  DeviceId device = kNoDevice;
  std::vector<KernelClass> classes;  ///< parallel to the rank's kernels
  IntervalSet work;                  ///< when a compute kernel runs
  IntervalSet communication;         ///< when an op or a fused kernel does, hidden by work or not
  std::vector<Pause> pauses;         ///< from `hostPauses`

 private:
  void fileIdle(Interval gap, std::vector<Pause>& pieces) const;

  IntervalSet busy_;
  std::vector<std::pair<Ns, Ns>> launches_;  ///< an event's start and its launch, by start
};

}  // namespace rankscope
