// The order, names and times by which users know an input's captures.
#pragma once

#include <vector>

#include "input/discovery/captures.hpp"
#include "model/capture_label.hpp"

namespace rankscope::input {

/// Sorts `captures` oldest first, and returns a label for each.
std::vector<CaptureLabel> labelCaptures(std::vector<Members>& captures);

}  // namespace rankscope::input
