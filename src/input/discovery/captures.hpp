// Choosing among several dumps of a rank so that all ranks show the same stretch of the job.
#pragma once

#include <vector>

#include "input/discovery.hpp"

namespace rankscope::input {

/// `candidates` has the dumps of each rank, at least one. Picks the capture that the most ranks
/// have, and the newest of those. Adds notices that say what was picked, and warn of ranks that
/// come from another capture.
std::vector<ChosenDump> chooseCapture(std::vector<std::vector<ChosenDump>> candidates,
                                      std::vector<Notice>& notices);

}  // namespace rankscope::input
