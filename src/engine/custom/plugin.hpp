// Recipes in a shared library of the user's.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/registry.hpp"

namespace rankscope::engine {

/// Loads the library for good and returns its analyses, not yet registered. None of its code runs
/// unless `content`, the file's bytes, shows that it was built against this build's headers.
std::vector<AnalysisInfo> openPlugin(const std::string& path, std::string_view content);

/// Returns what `work`, which must not throw, tried to register. A library registers while it is
/// being loaded, where the exception for a name that is taken would end the process.
std::vector<AnalysisInfo> holdRegistrations(const std::function<void()>& work);

}  // namespace rankscope::engine
