// Adding a user's own recipes to those built in.
#pragma once

#include <string>
#include <vector>

namespace rankscope {

/// Registers the recipes of a plug-in or, if `path` ends in `.sql`, of a query, and returns their
/// names. Called on the root between runs; the other processes load them when the next run begins.
/// A file is loaded once, however often it is named. Throws `UsageError`.
std::vector<std::string> loadRecipes(const std::string& path);

}  // namespace rankscope
