// A change to the job whose effect is to be priced.
#pragma once

#include <array>
#include <cereal/types/map.hpp>
#include <cereal/types/utility.hpp>
#include <map>
#include <vector>

#include "diagnosis/timeline.hpp"

namespace rankscope::diagnosis {

/// Factors on the parts of a timeline. Pointer-free.
struct Scales {
  double work = 1;
  double delay = 1;
  double stalls = 1;       ///< on a delay that is a `Stall`, in place of `delay`
  double idlePerWork = 0;  ///< added
  double dispatch = 1;
  /// ns; if not 0, what a launch takes of a healthy host. See `Playhead::dispatchTime`.
  double perLaunch = 0;
  std::array<double, kIdleCauseCount> pauses{1, 1, 1, 1, 1, 1, 1, 1, 1};
  bool syncs = true;  ///< else the host never waits for the device

  double& pause(IdleCause cause) { return pauses[static_cast<std::size_t>(cause)]; }
  Scales& operator*=(const Scales& more);
};

inline constexpr int kAllRanks = -1;

struct RankEdit {
  int rank = kAllRanks;
  Scales scales{};
  double idleSaved =
      0;  ///< ns, off its stalls and then its other delays. Negative only without launches
  double idleLeft = 1;  ///< a factor on idle time that the rank's own launches do not explain
  /// In proportion to which `scales.work` saves on each kind of kernel. All 0 for all alike.
  WorkMix lost{};
};

/// A group's transfers take as long as their like.
struct Repair {
  Index group = kNone;
  std::pair<int, int> ends{-1, -1};  ///< of sends and receives, only those between these ranks
  std::optional<OpKind> family{};
  double nanoseconds = 0;  ///< what the link lost, for a group that has no healthy like
  bool likeAreSlow = false;

  void serialize(auto& archive) { archive(group, ends, family, nanoseconds, likeAreSlow); }
};

struct StepEdit {
  std::vector<RankEdit> ranks{};
  std::vector<Repair> repairs{};

  void serialize(auto& archive) { archive(Block(ranks), repairs); }
};

/// The two ways in which data-parallel ranks move a model's state.
enum class Flow : std::uint8_t { Reduce, Gather };

constexpr std::optional<Flow> flowOf(OpKind kind) {
  if (kind == OpKind::AllGather) return Flow::Gather;
  if (kind == OpKind::AllReduce || kind == OpKind::ReduceScatter) return Flow::Reduce;
  return std::nullopt;
}

enum class Balance : std::uint8_t {
  None,
  Stages,  ///< every stage computes as long as the mean stage
  Work,    ///< every rank does the mean work of its stage
};

struct Edit {
  std::map<StepId, StepEdit> steps{};
  std::vector<RankEdit> inEveryStep{};
  std::map<Index, double> transferScales{};               ///< by group
  std::map<std::pair<Index, Flow>, double> flowScales{};  ///< the same, on those ops alone
  Balance balance = Balance::None;  ///< evens out what the edits before it leave

  Edit& operator+=(const Edit& more);
  void serialize(auto& archive) {
    archive(steps, Block(inEveryStep), transferScales, flowScales, balance);
  }
};

struct WhatIf {
  std::vector<Edit> edits{};
  std::vector<std::vector<std::size_t>> scenarios{};  ///< each a list of edits, applied in order

  /// Each returns the index of what it adds.
  std::size_t add(Edit edit);
  std::size_t addScenario(std::vector<std::size_t> scenario);
  void serialize(auto& archive) { archive(edits, scenarios); }
};

/// What a scenario does to one step, in nanoseconds. Pointer-free.
struct Replayed {
  double saving = 0;
  double waiting = 0;  ///< of the mean rank, as is the next
  double waitingForStages = 0;
};

}  // namespace rankscope::diagnosis
