// Whose events to read: as few ranks as the job allows, and never so few that an answer changes.
#pragma once

#include <set>

#include "diagnosis/job.hpp"

namespace rankscope::diagnosis {

/// Kernels, of one rank among any that compute equally long in every step. Fills `Job::lookalikes`.
void readKernels(Job& job);

/// Host calls: of ranks that idle more than their peers, with healthy ones beside them; of a rank
/// in each stage if the job idles much; of all if barriers even out their idle time.
void readHosts(Job& job);

/// Host calls of a rank in each stage, if the devices stall: each stage's pauses can hold up the
/// whole pipeline, however little any one idles.
void readForBudget(Job& job);

/// More ranks' timelines, where overlap or the hosts' limit decide what mending `suspects` saves;
/// `excess` is their largest delay in a step, in ns. Fills `Job::lenders`.
void readForPrices(Job& job, const std::set<int>& suspects, double excess);

}  // namespace rankscope::diagnosis
