// Where one run is slower than another. Each of the two looks for its own losses and prices them on
// its own steps, so a replay only ever takes time away; the baseline's losses are this job's gains.
#pragma once

#include <functional>
#include <set>

#include "diagnosis/changes/snapshot.hpp"

namespace rankscope::diagnosis {

/// A run beside the other one.
struct Contrast {
  Contrast(const Snapshot& ofOwn, const Snapshot& ofOther, const Rule& thresholds,
           bool ownIsBaseline);

  /// The other run's rank that does the same job, among those that `has` selects: the one of the
  /// same number, else a typical one in the same place.
  std::optional<int> twinOf(int rank, const std::function<bool(int)>& has) const;

  /// A figure of each, the baseline's first.
  template <typename T>
  std::pair<T, T> inOrder(T ofOwn, T ofOther) const {
    return isBaseline ? std::pair(ofOwn, ofOther) : std::pair(ofOther, ofOwn);
  }
  /// What to say of something in which this run is the slower.
  const Text& either(const Text& ofLoss, const Text& ofGain) const {
    return isBaseline ? ofGain : ofLoss;
  }
  /// "on all ranks", "on ranks 8-15"; of `among`, which were compared.
  Text where(const std::set<int>& ranks, std::size_t among) const;

  const Snapshot& own;
  const Snapshot& other;
  const Rule& rules;
  bool isBaseline;
  bool hasSameSizes;  ///< as far as both know theirs
  /// Without shapes, nothing else tells more work from a slower device.
  bool hasSameTraffic;
};

struct Loss {
  Cause cause = Cause::Unknown;
  Text summary{};
  std::vector<Text> evidence{};
  Edit edit{};            ///< gives this run the other's pace
  bool isShared = false;  ///< by most ranks; only of kernels and transfers
};

using Losses = std::vector<Loss>;

/// `Frequency`, `Memory` and `Compute`.
Losses deviceLosses(const Contrast& contrast, const Job& job);
/// `Dispatch`, and each kind of pause.
Losses hostLosses(const Contrast& contrast, const Job& job);
/// `Bandwidth` or `Retransmission`.
Losses linkLosses(const Contrast& contrast);

}  // namespace rankscope::diagnosis
