// The events in msMonitor's JSONL export.
#pragma once

#include "input/events/request.hpp"

namespace rankscope::input::events {

/// Gives the events that its database would.
void readMonitorEvents(const Request& request, RankProfile& profile);

}  // namespace rankscope::input::events
