// What the dumps leave undecided, whatever was found.
#pragma once

#include "diagnosis/judge/inquiry.hpp"

namespace rankscope::diagnosis {

/// Adds to `inquiry.notes`.
void noteGapsInData(Inquiry& inquiry, const Settings& settings);

}  // namespace rankscope::diagnosis
