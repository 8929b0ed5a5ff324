// Who keeps whom waiting, over all steps.
#pragma once

#include "diagnosis/verdict.hpp"
#include "rankscope/table.hpp"

namespace rankscope::diagnosis {

const Schema& stragglersSchema();
Table stragglersTable(const std::map<StepId, StepReport>& steps, const Cluster& cluster);

}  // namespace rankscope::diagnosis
