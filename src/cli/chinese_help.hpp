// The Chinese for what commands, options and recipes declare in English alone, as plug-ins do too.
#pragma once

#include <string>

#include "rankscope/text.hpp"

namespace rankscope::cli {

/// A line that has no translation, such as a plug-in's or an example, stays as it is.
std::string helpIn(Language language, const std::string& english);

}  // namespace rankscope::cli
