// The order in which the DualPipeV schedule runs a step's micro-batches.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace rankscope::recipes {

/// A box of the pipeline chart.
struct ChartLabel {
  std::string name;
  int type = 0;  ///< its colour; in DualPipeV the phase of the schedule, 0 to 6
};

struct DualPipe {
  int stages = 0;
  int microBatches = 0;

  bool isValid() const { return stages > 0 && microBatches / 2 >= stages; }
  /// What `stage` runs in one step, in order. Needs a valid schedule that has this stage.
  std::vector<ChartLabel> labels(int stage) const;
};

}  // namespace rankscope::recipes
