// The events in `trace_view.json`, in msprof's traces and in PyTorch's GPU traces.
#pragma once

#include "input/events/request.hpp"

namespace rankscope::input::events {

/// The parts with so few events that most of a trace need not be parsed for them.
inline constexpr Parts kSparseParts = Part::StepWindows | Part::Frequencies | Part::GcPauses;

/// Reads the dump's trace, all its slices as one. `profile` must hold no events, and holds none
/// again if a slice cannot be read.
/// Returns false if there is none, or it cannot be read.
bool readTrace(const Request& request, RankProfile& profile);

}  // namespace rankscope::input::events
