// Who keeps whom waiting, over all steps.
#pragma once

#include "diagnosis/verdict.hpp"
#include "rankscope/table.hpp"

namespace rankscope::diagnosis {

const Schema& stragglersSchema();
Table stragglersTable(const Diagnosis& diagnosis, const Cluster& cluster);

}  // namespace rankscope::diagnosis
