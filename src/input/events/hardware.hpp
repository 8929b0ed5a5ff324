// The description of the device in `info.json.<n>`.
#pragma once

#include "input/events/request.hpp"

namespace rankscope::input::events {

void readHardware(const Request& request, RankProfile& profile);

}  // namespace rankscope::input::events
