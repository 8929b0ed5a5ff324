// Which of the archives that a walk meets are worth reading through.
#pragma once

#include <string>
#include <vector>

#include "input/discovery.hpp"

namespace rankscope::input {

/// Opens those, and returns them as folders to walk. `listing` holds what the walk has found
/// elsewhere, and is given the notices. Throws `LimitError`.
std::vector<std::string> openArchives(std::vector<std::string> archives, Listing& listing);

}  // namespace rankscope::input
