// What a step would have taken with some things mended.
#pragma once

#include <vector>

#include "diagnosis/step/mend.hpp"
#include "diagnosis/step/norms.hpp"

namespace rankscope::diagnosis {

struct WhatIf {
  std::vector<Mend> mends{};
  std::vector<std::vector<std::size_t>> scenarios{};  ///< each a list of mends, applied in order

  void serialize(auto& archive) { archive(mends, scenarios); }
};

/// The nanoseconds that each scenario saves. An op starts when its rank's work before it is done,
/// and ends its observed transfer time after the last of its partners has started; so without a
/// mend the replay gives the observed step.
std::vector<double> replay(const Graph& graph, const Norms& norms, StepId step,
                           const WhatIf& whatIf);

}  // namespace rankscope::diagnosis
