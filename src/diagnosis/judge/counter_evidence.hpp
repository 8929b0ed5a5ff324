// Counters that prove a cause, where the capture has them.
#pragma once

#include "diagnosis/judge/suspect.hpp"

namespace rankscope::diagnosis {

/// Adds what they show to the evidence. Recorded retries make a slow link's cause `Retransmission`.
void quoteCounters(Verdict& fault, Job& job);

}  // namespace rankscope::diagnosis
