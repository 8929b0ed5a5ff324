// Why one rank reached a communication op later than another.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rankscope/options.hpp"
#include "recipes/communication/timeline.hpp"

namespace rankscope::recipes {

struct Thresholds {
  static std::vector<OptionSpec> options();
  /// Throws `UsageError` for a value out of range.
  explicit Thresholds(const Options& options);

  double durationShare;  ///< of the longest duration, by which the shortest must fall short
  Ns queueExcess;        ///< by which a queued task waits longer on the device than on the host
  double queuedShare;    ///< of the tasks, above which the device is behind
  Ns aligned;            ///< the ranks are in step while they are closer than this
};

/// Where the slow rank lost its time. `Unknown` if it ran no task that tells.
enum class Side : std::uint8_t { Unknown, Device, Host };

/// An op on the rank that arrived last, and on the one that waited longest.
struct Lateness {
  int slowRank = 0;
  int fastRank = 0;
  Interval slow{};
  Interval fast{};
  bool isTransfer = false;
  Side side = Side::Unknown;

  /// The ends of a transfer are different pipeline stages, whose tasks do not correspond.
  bool isComparable() const { return side != Side::Unknown && !isTransfer; }
  /// From the slow rank's clock to the fast rank's: the op ends on both at once.
  Ns clockShift() const { return fast.end - slow.end; }
  void serialize(auto& archive) { archive(slowRank, fastRank, slow, fast, isTransfer, side); }
};

/// What `timelinesOf` needs. For `Unknown`, what both sides and `sideOf` need.
Parts partsFor(Side side);

/// Tasks that queue up on the device show that the host was ahead of it.
Side sideOf(const RankProfile& slowRank, const Lateness& lateness, const Thresholds& thresholds);

/// The level that must align comes first.
std::vector<Timeline> timelinesOf(const RankProfile& rank, Side side, Ns until);

/// What is known before, or without, comparing the ranks' timelines.
Text uncomparedReason(Side side);

/// Explains the cases of one slow rank, one fast rank and one side.
class Explainer {
 public:
  Explainer(std::vector<Timeline> slow, std::vector<Timeline> fast, const Thresholds& thresholds);
  Explainer(const Explainer&) = delete;
  Explainer& operator=(const Explainer&) = delete;

  Text reason(const Lateness& lateness) const;

 private:
  std::vector<Timeline> slow_;
  std::vector<Timeline> fast_;
  std::vector<TimelinePair> levels_;
  Ns aligned_;
};

}  // namespace rankscope::recipes
