// How likely two dumps of different ranks are to be of one capture.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "input/discovery.hpp"

namespace rankscope::input {

inline constexpr Ns kSecond = 1'000'000'000;
inline constexpr Ns kMinute = 60 * kSecond;
/// Ranks that are profiled together end within seconds; parsing or saving may add minutes.
inline constexpr Ns kUsualSpread = 10 * kMinute;
/// Time zones differ by a multiple of it.
inline constexpr Ns kZoneStep = 30 * kMinute;

/// A dump that has yet to find its capture.
struct Candidate : ChosenDump {
  explicit Candidate(ChosenDump chosen, bool parsed = true);

  bool isParsed;
  std::vector<std::string> folders;  ///< those above it, from the root
  std::string worker;                ///< of `<worker>_<pid>_<timestamp>_ascend_pt`
  std::int64_t pid = 0;
  Traits traits;  ///< empty until it is examined
};

struct TimeGap {
  Ns gap = 0;    ///< without the zones; 0 if unknown
  int zone = 0;  ///< the `kZoneStep`s that were put down to the hosts' clocks
};

/// Absent if the two are too far apart for one capture.
std::optional<TimeGap> timeBetween(const Candidate& a, const Candidate& b);

/// Which of two dumps on one clock is the later: the sign of `a` less `b`, 0 if unknown.
int timeOrder(const Candidate& a, const Candidate& b);

/// Smaller is likelier in every member.
struct Distance {
  int folders = 0;  ///< that differ on the way to them
  StepId steps = 0;
  bool otherSettings = false;
  bool otherPlacement = false;  ///< not one host's devices in the order of their ranks
  TimeGap time{};
  int workerFields = 0;  ///< that differ
  std::int64_t pids = 0;
  std::ptrdiff_t path = 0;  ///< tells an original from its copy

  /// All that does not depend on the time.
  auto timeless() const {
    return std::tuple(folders, steps, otherSettings, otherPlacement, workerFields, pids);
  }
};

/// Absent if they cannot be of one capture. `hasRivals`: the rank of `a` has other dumps too.
std::optional<Distance> distanceBetween(const Candidate& a, const Candidate& b, bool hasRivals);

/// Whether they are one dump of one rank, kept in two places.
bool areCopies(const Candidate& a, const Candidate& b);

}  // namespace rankscope::input
