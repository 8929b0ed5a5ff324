// Telling the user, or an agent, about a background job. Both return the exit status.
#pragma once

#include "rankscope/advisor.hpp"
#include "reporting.hpp"

namespace rankscope::cli {

/// The id stands alone on stdout, for a script to capture.
int reportStart(const std::string& id, const Console& console);

int reportStatus(const std::string& id, const JobStatus& status, const Console& console);

}  // namespace rankscope::cli
