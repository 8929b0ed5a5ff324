// The files of custom recipes, as the root passes them on to the other processes.
#pragma once

#include <string>
#include <vector>

namespace rankscope::engine {

struct RecipeFile {
  std::string path;   ///< absolute; of a query on the command line, a name for it
  std::string sql{};  ///< empty for a plug-in, which each process opens at `path`

  void serialize(auto& archive) { archive(path, sql); }
};

bool isSqlFile(std::string_view path);

/// Registers SQL text as the recipe `query`, `query_2`, ..., and returns that name.
std::string loadQuery(const std::string& sql);

/// In the order in which this process loaded them.
std::vector<RecipeFile> loadedRecipeFiles();

/// As `loadRecipes`. No task may be running, unless `file` is loaded already.
std::vector<std::string> load(const RecipeFile& file);

}  // namespace rankscope::engine
