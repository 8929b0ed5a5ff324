// The parts of a dump that an analysis can ask for.
#pragma once

#include <cstdint>
#include <vector>

#include "rankscope/text.hpp"

namespace rankscope {

/// Each names the `RankProfile` member that it fills. `info` and `metadata` are always read.
enum class Part : std::uint8_t {
  StepTimes,
  OpSummaries,  ///< with `opTransfers`
  Links,
  StepWindows,
  Kernels,
  KernelCounters,  ///< implies Kernels
  CommOps,
  CommTasks,  ///< implies CommOps
  Tasks,
  CannCalls,
  FrameworkCalls,
  CallStacks,  ///< implies FrameworkCalls
  Marks,
  Frequencies,
  GcPauses,
  Hardware,
  SystemCounters,
  Memory,      ///< `allocations` and `memorySamples`
  CallShapes,  ///< implies FrameworkCalls

  // These five fill no member of their own; they change how the others are read.
  CommOpsIfNoSummaries,  ///< read CommOps from ranks that have no OpSummaries, as at Level0
  CommOpDetails,         ///< implies CommOps: their payloads too, which in text costs the trace
  EventSteps,            ///< fill the events' `step`, which costs a scan of the launches
  WholeCapture,          ///< keep every step under --step_id; the analysis applies it itself
  /// Implies CommOps: their steps too, and the CommTasks of sends and receives, which name their
  /// other ends. Far cheaper than EventSteps and CommTasks.
  CommOpsToMatch,
};

/// The parts up to this one hold data.
inline constexpr Part kLastDataPart = Part::CallShapes;

class Parts {
 public:
  constexpr Parts() = default;
  constexpr Parts(Part part) : bits_(1U << static_cast<unsigned>(part)) {}

  constexpr bool has(Parts all) const { return (bits_ & all.bits_) == all.bits_; }
  constexpr bool hasAny(Parts some) const { return (bits_ & some.bits_) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr Parts without(Parts some) const { return Parts(bits_ & ~some.bits_); }
  constexpr Parts& operator|=(Parts more) {
    bits_ |= more.bits_;
    return *this;
  }
  constexpr bool operator==(const Parts&) const = default;

  /// The members that hold data: all but the last five.
  std::vector<Part> dataParts() const;

  void serialize(auto& archive) { archive(bits_); }

 private:
  constexpr explicit Parts(std::uint32_t bits) : bits_(bits) {}
  std::uint32_t bits_ = 0;
};

constexpr Parts operator|(Parts left, Parts right) {
  return left |= right;
}
constexpr Parts operator|(Part left, Part right) {
  return Parts(left) | Parts(right);
}

/// What users call it: "kernels".
Text nameOf(Part part);
/// The profiler setting that records it, worded as a remedy.
Text settingFor(Part part);

}  // namespace rankscope
