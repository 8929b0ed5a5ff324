// Where rules come from. Each source overrides those before it: the built-in rules,
// msprof-analyze's timeline_fusion_ops.yaml, the file of --rules, and environment variables.
#pragma once

#include "rankscope/options.hpp"
#include "rules/rule.hpp"

namespace rankscope::advisor {

/// Those of `kResolvedRules`, else those that this process sees. Throws `UsageError`.
Rule rulesOf(const Options& options);

}  // namespace rankscope::advisor
