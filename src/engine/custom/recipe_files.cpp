#include "engine/custom/recipe_files.hpp"

#include <algorithm>
#include <filesystem>

#include "engine/custom/plugin.hpp"
#include "engine/custom/sql_recipe.hpp"
#include "engine/registry.hpp"
#include "input/input_file.hpp"
#include "model/modes.hpp"
#include "rankscope/custom_recipes.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::engine {
namespace {

struct Loaded {
  RecipeFile file;
  std::vector<std::string> recipes;
};

std::vector<Loaded>& loaded() {
  static std::vector<Loaded> all;
  return all;
}

std::string readWhole(const std::string& path, std::size_t limitMb) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) {
    throw Error(tr("no such file", "文件不存在"),
                tr("give a path that every node can read", "请指定所有节点都能读取的路径"));
  }
  if (std::filesystem::is_empty(path)) return {};
  input::InputFile file(path);
  if (file.size() > limitMb << 20) {
    throw Error(tr("larger than {} MiB", "超过 {} MiB", limitMb),
                tr("check that this is the recipe's file", "请确认这是分析能力的文件"));
  }
  std::string content(file.size(), '\0');
  content.resize(file.read(content));
  return content;
}

/// A recipe with the table of another would replace that one's results.
void refuseClash(const AnalysisInfo& added) {
  const auto refuse = [](const std::string& name) {
    throw Error(tr("the name {} is taken", "名称 {} 已被占用", name),
                tr("rename the recipe or its table", "请重命名该分析能力或其数据表"));
  };
  if (added.name == kEverything || std::ranges::count(kClusterModes, added.name) > 0)
    refuse(added.name);
  for (const AnalysisInfo* known : allAnalyses()) {
    if (equalsIgnoringCase(known->name, added.name)) refuse(added.name);
    for (const Schema& theirs : known->tables) {
      for (const Schema& ours : added.tables) {
        if (equalsIgnoringCase(theirs->name, ours->name)) refuse(ours->name);
      }
    }
  }
}

auto blamingFile(const std::string& path, const auto& work) {
  try {
    return work();
  } catch (const Error& failure) {
    throw UsageError(failure.cause(), failure.remedy(), path);
  }
}

std::vector<std::string> registerRecipes(const RecipeFile& file) {
  constexpr std::size_t kPluginLimitMb = 1024;
  std::vector<AnalysisInfo> analyses =
      isSqlFile(file.path) ? std::vector{sqlRecipe(file)}
                           : openPlugin(file.path, readWhole(file.path, kPluginLimitMb));
  std::vector<std::string> names;
  for (AnalysisInfo& info : analyses) {
    refuseClash(info);
    if (info.category.empty()) info.category = "Custom";
    names.push_back(info.name);
    registerAnalysis(std::move(info));
  }
  return names;
}

}  // namespace

bool isSqlFile(std::string_view path) {
  return lowerCase(path).ends_with(".sql");
}

std::string loadQuery(const std::string& sql) {
  const auto earlier = std::ranges::count_if(
      loaded(), [](const Loaded& entry) { return !entry.file.path.starts_with('/'); });
  return load({earlier == 0 ? "query.sql" : fmt::format("query_{}.sql", earlier + 1), sql}).front();
}

std::vector<RecipeFile> loadedRecipeFiles() {
  std::vector<RecipeFile> files;
  for (const Loaded& entry : loaded()) files.push_back(entry.file);
  return files;
}

std::vector<std::string> load(const RecipeFile& file) {
  for (const Loaded& entry : loaded()) {
    if (entry.file.path == file.path) return entry.recipes;
  }
  std::vector<std::string> recipes = blamingFile(file.path, [&] { return registerRecipes(file); });
  loaded().push_back({file, recipes});
  return recipes;
}

}  // namespace rankscope::engine

std::vector<std::string> rankscope::loadRecipes(const std::string& path) {
  constexpr std::size_t kSqlLimitMb = 1;
  engine::RecipeFile file{(std::filesystem::current_path() / path).lexically_normal()};
  if (engine::isSqlFile(path)) {
    file.sql = engine::blamingFile(path, [&] { return engine::readWhole(path, kSqlLimitMb); });
  }
  return engine::load(file);
}
