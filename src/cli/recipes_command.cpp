#include <map>

#include "chinese_help.hpp"
#include "command.hpp"
#include "output/terminal.hpp"
#include "rankscope/strings.hpp"
#include "recipe_options.hpp"
#include "run/selection.hpp"
#include "table_reference.hpp"

namespace rankscope::cli {
namespace {

void print(const std::string& text) {
  for (const std::string_view line : split(text, '\n')) output::printLine(stdout, line);
}

Text listOf(Parts parts) {
  Text names;
  for (const Part part : parts.dataParts()) {
    names += (names.empty() ? Text() : tr(", ", "、")) + nameOf(part);
  }
  return names;
}

Text describeRecipe(const AnalysisInfo& info, Language language) {
  Text text = tr("  {}: {}", "  {}：{}", info.name, helpIn(language, info.summary));
  for (const Part part : info.needs.dataParts()) {
    text += tr("\n      needs {} ({})", "\n      需要{}（{}）", nameOf(part), settingFor(part));
  }
  if (const Text wanted = listOf(info.wants.without(info.needs)); !wanted.empty()) {
    text += tr("\n      uses {}", "\n      使用{}", wanted);
  }
  for (const OptionSpec& option : info.options) {
    text += Text::verbatim(fmt::format("\n      --{}{}: {}", option.name,
                                       option.type == OptionType::Flag ? "" : " VALUE",
                                       fullHelp(option, language)));
  }
  return text;
}

void listRecipes(Language language) {
  std::map<std::string, Text> byCategory;
  for (const AnalysisInfo* info : allRecipes()) {
    byCategory[info->category] += describeRecipe(*info, language) + Text::verbatim("\n");
  }
  for (const auto& [category, recipes] : byCategory)
    print(helpIn(language, category) + '\n' + recipes.in(language));
  print(tr("Run one with `rankscope cluster -d DUMPS -m NAME`; `rankscope recipes NAME` shows its "
           "tables.",
           "用 `rankscope cluster -d DUMPS -m NAME` 运行；`rankscope recipes NAME` 显示其数据表。")
            .in(language));
}

void showRecipe(const std::string& name, Language language) {
  const AnalysisInfo* info = findRecipe(name);
  if (info == nullptr) {
    throw UsageError(
        tr("there is no recipe '{}'", "没有名为 '{}' 的分析能力", name),
        tr("`rankscope recipes` lists them", "`rankscope recipes` 会列出全部分析能力"));
  }
  print(describeRecipe(*info, language).in(language) + '\n' +
        describeTables(topicsOf({name}).back()));
}

int runRecipes(const Invocation& invocation) {
  const Options& options = invocation.options;
  loadPlugins(options.list(kPluginOption.name));
  if (options.has("recipe")) {
    showRecipe(options.text("recipe"), invocation.language);
  } else if (options.flag("tables")) {
    print(std::string(trimmed(tableReference())));
  } else {
    listRecipes(invocation.language);
  }
  return 0;
}

const CommandRegistration registration({
    .name = "recipes",
    .summary = "List the recipes, with their options and the data that they need",
    .options = {{"tables", OptionType::Flag, "Print the reference of all tables, as Markdown"},
                kPluginOption},
    .argument = OptionSpec{.name = "recipe", .help = "Show this one alone, with its tables"},
    .run = runRecipes,
});

}  // namespace
}  // namespace rankscope::cli
