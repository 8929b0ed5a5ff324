// Where the step goes, what there is to gain, and what changed since a baseline, for the pages.
#pragma once

#include "diagnosis/verdict.hpp"
#include "report/json.hpp"

namespace rankscope::report {

/// `Budget` of web/cluster/data.js.
Json budgetJson(const diagnosis::Diagnosis& diagnosis);

/// `Changes` of web/changes.js; null without a baseline.
Json changesJson(const diagnosis::Diagnosis& diagnosis);

}  // namespace rankscope::report
