#include <algorithm>

#include "command_line.hpp"
#include "common_options.hpp"
#include "engine/custom/recipe_files.hpp"
#include "rankscope/custom_recipes.hpp"
#include "rankscope/strings.hpp"
#include "recipe_options.hpp"
#include "reporting.hpp"

namespace rankscope::cli {
namespace {

std::vector<Export> parseExports(std::string_view list) {
  std::vector<Export> formats;
  for (const std::string_view name : split(list, ',')) {
    const auto* found =
        std::find(kExportNames.begin(), kExportNames.end(), lowerCase(trimmed(name)));
    if (found == kExportNames.end()) {
      throw UsageError(
          tr("--export_type cannot be '{}'", "--export_type 不能为 '{}'", name),
          tr("give any of db,text,notebook,hdf5,xlsx", "可选 db,text,notebook,hdf5,xlsx"));
    }
    const auto format = static_cast<Export>(found - kExportNames.begin());
    if (std::count(formats.begin(), formats.end(), format) == 0) formats.push_back(format);
  }
  return formats;
}

/// The recipes of the plug-ins run if no mode is named; those of --sql always do.
std::vector<std::string> parseModes(const Options& options) {
  std::vector<std::string> modes;
  if (options.has("mode")) {
    const std::string list = options.text("mode");
    for (const std::string_view item : split(list, ',')) {
      const std::string mode(trimmed(item));
      modes.push_back(engine::isSqlFile(mode) ? loadRecipes(mode).front() : mode);
    }
  } else {
    modes = loadPlugins(options.list(kPluginOption.name));
  }
  for (const std::string& sql : options.list("sql")) modes.push_back(engine::loadQuery(sql));
  return modes.empty() ? std::vector<std::string>{"all"} : modes;
}

std::vector<OptionSpec> optionsOfRecipes(const std::vector<std::string>& words) {
  loadPlugins(pluginsNamedIn(words));
  return recipeOptions(languageNamedIn(words));
}

int runCluster(const Invocation& invocation) {
  const Options& options = invocation.options;
  Request request{.settings = commonSettings(invocation, recipeOptions()),
                  .modes = parseModes(options),
                  .failOnVerdict = options.flag("fail-on-verdict")};
  if (options.has("export_type"))
    request.settings.exports = parseExports(options.text("export_type"));
  return runAndReport(consoleOf(invocation), invocation.session, request);
}

const CommandRegistration registration({
    .name = "cluster",
    .summary = "Analyse a cluster's dumps: which rank, host or link is slow, why, and at what cost",
    .options = withCommonOptions({
        {.name = "mode",
         .help =
             "all, communication_time, communication_matrix, everything (all recipes), a recipe or "
             "a .sql file; or several, separated by commas [all]",
         .shortNames = "m"},
        kPluginOption,
        {"sql", OptionType::List, "A SELECT to run on every rank; its rows form the table `query`"},
        {.name = "export_type",
         .help = "Any of db,text,notebook,hdf5,xlsx [db if a rank has database files, else text]"},
        {"fail-on-verdict", OptionType::Flag, "Exit with status 4 if a fault is found"},
        {.name = "parallel_mode",
         .help = "Accepted for msprof-analyze's scripts",
         .choices = {"concurrent"}},
        {"data_simplification", OptionType::Flag, "Accepted for msprof-analyze's scripts"},
    }),
    .moreOptions = optionsOfRecipes,
    .examples = "Results go to cluster_analysis_output in the -o folder, else in the -d folder.\n\n"
                "Examples:\n"
                "  rankscope cluster -d DUMPS -o OUT\n"
                "  rankscope cluster -d DUMPS -bp EARLIER_DUMPS\n"
                "  rankscope cluster -d DUMPS -m hccl_sum,slow_rank --export_type xlsx,notebook\n"
                "  mpirun rankscope cluster -d DUMPS -m communication_time --step_id 13",
    .run = runCluster,
});

}  // namespace
}  // namespace rankscope::cli
