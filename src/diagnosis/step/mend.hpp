// A change to the job whose effect is to be priced.
#pragma once

#include <cstdint>
#include <vector>

#include "diagnosis/step/graph.hpp"

namespace rankscope::diagnosis {

/// A rank works this much less in a step.
struct Speedup {
  int rank = 0;
  StepId step = kNoStep;
  double nanoseconds = 0;
  /// Where: wherever it took longer than healthy peers; else where its device was idle, on the
  /// rank's own clock; else everywhere in proportion.
  std::vector<Interval> stalls{};
  bool peersDoTheSame = true;

  void serialize(auto& archive) { archive(rank, step, nanoseconds, stalls, peersDoTheSame); }
};

/// A group's transfers take as long as their like.
struct Repair {
  StepId step = kNoStep;
  Index group = kNone;
  std::pair<int, int> ends{-1, -1};  ///< of sends and receives, only those between these ranks
  std::optional<OpKind> family{};
  double nanoseconds = 0;  ///< what the link lost, for a group that has no like

  void serialize(auto& archive) { archive(step, group, ends, family, nanoseconds); }
};

enum class Balance : std::uint8_t {
  None,
  Stages,  ///< every stage computes as long as the mean stage
  Work,    ///< every rank does the mean work of its stage
};

struct Mend {
  std::vector<Speedup> speedups{};
  std::vector<Repair> repairs{};
  Balance balance = Balance::None;

  void serialize(auto& archive) { archive(speedups, repairs, balance); }
};

/// A step's durations under some mends, as nanoseconds taken off what was observed.
struct Cuts {
  std::vector<double> gaps;       ///< by op
  std::vector<double> transfers;  ///< by meeting
  std::vector<double> tails;      ///< by track: after its last op
  std::vector<double> work;       ///< by track: the sum of its gaps' and its tail's

  explicit Cuts(const Graph& graph)
      : gaps(graph.ops.size()),
        transfers(graph.meetings.size()),
        tails(graph.tracks.size()),
        work(graph.tracks.size()) {}
};

}  // namespace rankscope::diagnosis
