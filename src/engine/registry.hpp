// The analyses that have registered.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "rankscope/registry.hpp"

namespace rankscope {

/// Null if there is none.
const AnalysisInfo* findAnalysis(std::string_view name);
/// By name.
std::vector<const AnalysisInfo*> allAnalyses();

/// An instance for `settings`, whose options it sees completed by its own defaults.
std::unique_ptr<Analysis> createAnalysis(const AnalysisInfo& info, Settings settings);

}  // namespace rankscope
