// The events in `trace_view.json`, in msprof's traces and in PyTorch's GPU traces.
#pragma once

#include "input/events/request.hpp"

namespace rankscope::input::events {

/// Reads the dump's trace, all its slices as one. `profile` must hold no events, and holds none
/// again if a slice cannot be read.
/// Returns false if there is none, or it cannot be read.
bool readTrace(const Request& request, RankProfile& profile);

}  // namespace rankscope::input::events
