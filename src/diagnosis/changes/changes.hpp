// What changed since a baseline.
#pragma once

#include <optional>

#include "diagnosis/verdict.hpp"
#include "rankscope/settings.hpp"

namespace rankscope::diagnosis {

class Job;

/// Has the diagnosis run without writing anything, for its changes alone.
inline constexpr const char* kChanges = "changes";
/// Of a finding of `kChanges`. Null if the diagnosis could not run.
const Diagnosis* diagnosisBehind(const Finding& finding);

OptionSpec baselineOption();
/// Further options of the diagnosis, for a caller that compares with a part of the baseline.
inline constexpr const char* kBaselineRank = "baseline_rank";
inline constexpr const char* kBaselineStep = "baseline_step";

/// Whether `settings` name a baseline, or are those that one is diagnosed with.
bool isComparing(const Settings& settings);
/// For the input's other captures.
Settings withoutBaseline(Settings settings);
/// What to read as the baseline, if `settings` name one.
std::optional<Settings> baselineOf(const Settings& settings);

/// Has the baseline diagnosed, and fills `Diagnosis::baseline` and `changes`; in the baseline's own
/// run, `asBaseline`. It reads more ranks into a copy of the job, so that no other result differs.
void compareRuns(const Job& diagnosed, const Settings& settings, Diagnosis& diagnosis);

}  // namespace rankscope::diagnosis
