// An order in which a step's ops can be run again.
#pragma once

#include "diagnosis/step/graph.hpp"

namespace rankscope::diagnosis {

/// Fills `order` and `laps`, from the timelines.
void orderOps(Graph& graph);

}  // namespace rankscope::diagnosis
