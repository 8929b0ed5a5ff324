// A rank's steps as its events show them, where the summaries say too little or cannot be believed.
#pragma once

#include <cereal/types/map.hpp>
#include <map>
#include <vector>

#include "diagnosis/timeline.hpp"

namespace rankscope::diagnosis {

/// How the steps that are judged follow from those that were recorded.
struct StepPlan {
  bool cutsPeriods = false;        ///< there are no marks: see `findPeriods`
  bool recounts = false;           ///< the summaries count communication as computing
  std::map<int, StepId> shifts{};  ///< by rank, added to its step numbers

  bool keepsSummaries() const { return !cutsPeriods && !recounts && shifts.empty(); }
  void serialize(auto& archive) { archive(cutsPeriods, recounts, shifts); }
};

inline constexpr Parts kEventParts =
    kSummaryParts | Part::Kernels | Part::CommOps | Part::EventSteps;

/// Takes `kEventParts`, and the host's where they are wanted.
class RankEvents {
 public:
  RankEvents(const RankProfile& profile, const StepPlan& plan);

  struct Step {
    RankStep summary{};
    Interval window{};  ///< from the end of the step before, on the device, as is `hostWindow`
    Interval hostWindow{};
    std::vector<Row> kernels{};  ///< those that compute
    std::vector<Launched> work{};
    std::map<KernelClass, std::pair<std::uint16_t, int>> fusedGroups{};  ///< and their ops so far
  };

  Timeline timelineOf(const Step& step) const;
  /// The host's pauses that end within `window`.
  std::span<const Pause> pausesIn(Interval window) const;

  const RankProfile& rank;
  const RankTime time;
  std::map<StepId, Step> steps;
  bool summariesMislead = false;
  std::vector<std::pair<Row, Ns>> fusedWork;  ///< if it recounts: each fused matmul's own time

 private:
  void cut(const RankStep& capture, StepId shift);
  Step* stepOf(const DeviceEvent& event);
  void addFusedOp(Row row, Step& step);
  void findWindows();
  void recount(Step& step) const;

  StepId shift_ = 0;
  bool isCut_ = false;
  std::map<Ns, StepId> stepsByEnd_;            ///< if it is cut
  std::vector<std::pair<Ns, Ns>> opLaunches_;  ///< start and launch, by start
  double operationsPerNs_ = 0;                 ///< of its plain matmuls
};

}  // namespace rankscope::diagnosis
