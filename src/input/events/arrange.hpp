// Reordering and dropping events without breaking the rows that point at them.
#pragma once

#include <string>

#include "input/events/request.hpp"

namespace rankscope::input::events {

/// Puts every member in the order of the model. Events whose span is not sound are dropped, with a
/// warning about `file`.
void sortEvents(const Request& request, const std::string& file, RankProfile& profile);

/// Empties the members that `parts` does not name, and the rows that point into them.
void keepParts(RankProfile& profile, Parts parts);

}  // namespace rankscope::input::events
