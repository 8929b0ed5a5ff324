// The events of a dump that has no profiler database.
#pragma once

#include "input/events/request.hpp"

namespace rankscope::input::events {

/// Reads each part from the cheapest file that holds it, and joins the files' events. Reports the
/// files that cannot be read.
/// Returns false if a trace that was needed cannot be read.
bool readTextFiles(const Request& request, RankProfile& profile);

}  // namespace rankscope::input::events
