// A step's durations under some edits, as changes to those that were recorded.
#pragma once

#include <vector>

#include "diagnosis/step/edit.hpp"
#include "diagnosis/step/norms.hpp"

namespace rankscope::diagnosis {

class Durations {
 public:
  Durations(const Graph& graph, const Norms& norms);

  void apply(const Edit& edit, StepId step);

  const Scales& scalesOf(Index track) const { return scales_[track]; }
  /// The factor on the track's work before its op at `position`, or after its last.
  double workScale(Index track, Index position) const {
    return scales_[track].work * (legs_.empty() ? 1 : legs_[legOf(track, position)]);
  }
  /// Nanoseconds.
  double savedOnTransfer(Index meeting) const {
    return transfers_.empty() ? 0 : transfers_[meeting];
  }

 private:
  std::size_t legOf(Index track, Index position) const {
    return graph_.tracks[track].firstOp + track + position;
  }
  Index indexOf(const Track& track) const {
    return static_cast<Index>(&track - graph_.tracks.data());
  }
  /// By position.
  std::vector<double> workOf(const Track& track) const;

  void edit(const RankEdit& edit);
  void placeSaving(const Track& track, const RankEdit& edit);
  void scaleTransfers(const Edit& edit);
  std::vector<Index> meetingsOf(const Repair& repair) const;
  void repair(const Repair& repair);
  void balanceStages();
  void balanceWork();

  const Graph& graph_;
  const Norms& norms_;
  std::vector<Scales> scales_;
  std::vector<float> legs_;  ///< empty until it is needed, as is the next
  std::vector<double> transfers_;
};

}  // namespace rankscope::diagnosis
