// A recipe that is one SQL file.
#pragma once

#include "engine/custom/recipe_files.hpp"
#include "rankscope/registry.hpp"

namespace rankscope::engine {

/// The recipe and its table are named after the file. Throws `Error` if that holds no text.
AnalysisInfo sqlRecipe(const RecipeFile& file);

}  // namespace rankscope::engine
