// export_summary's list of all that ran on a rank's device.
#pragma once

#include "rankscope/profile.hpp"
#include "rankscope/table_files.hpp"

namespace rankscope::recipes {

/// The columns of a rank that records op states and no hardware counters.
const Schema& kernelDetailsSchema();

/// Kernels, communication ops and the tasks that schedule them, by start; empty if there are none.
/// `rank` must outlive it.
Batches kernelDetails(const RankProfile& rank);

}  // namespace rankscope::recipes
