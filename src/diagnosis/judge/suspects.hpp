// The ways in which hardware slows a job, each found from the step reports and confirmed by
// a closer look.
#pragma once

#include <vector>

#include "diagnosis/judge/inquiry.hpp"

namespace rankscope::diagnosis {

/// Ranks and hosts whose kernels are slow.
std::vector<Suspicion> findSlowDevices(Inquiry& inquiry);

/// Ranks and hosts whose devices wait for their CPU.
std::vector<Suspicion> findStarvedDevices(Inquiry& inquiry);

/// Links that are slow, and hosts, ports and rings of them.
std::vector<Suspicion> findLinkFaults(Inquiry& inquiry);

/// Groups whose transfers are slow, where their links were not recorded.
std::vector<Suspicion> findSlowGroups(Inquiry& inquiry);

}  // namespace rankscope::diagnosis
