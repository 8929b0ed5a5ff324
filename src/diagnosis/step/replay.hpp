// What a step would have taken with some things changed.
#pragma once

#include <vector>

#include "diagnosis/step/edit.hpp"
#include "diagnosis/step/norms.hpp"

namespace rankscope::diagnosis {

/// By scenario. Each rank runs its timeline; an op ends its recorded transfer time after the last
/// of its partners has started. So without an edit the replay gives the recorded step.
std::vector<Replayed> replay(const Graph& graph, const Norms& norms, StepId step,
                             const WhatIf& whatIf);

/// For a capture's first step. Where ranks of one stage began it far apart, the others only waited
/// for the last profiler to open: rewrites the step as if all had begun then. True if it
/// did, which leaves the timelines to be fitted again.
bool alignStarts(Graph& graph, const Norms& norms);

}  // namespace rankscope::diagnosis
