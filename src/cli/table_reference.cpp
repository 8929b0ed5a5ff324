#include "table_reference.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "output/markdown.hpp"
#include "run/selection.hpp"

namespace rankscope::cli {
namespace {

constexpr const char* kIntroduction = R"(# Tables

Every table that `rankscope cluster` writes, with its columns as the database, the workbooks and the
HDF5 file name them. [results.md](results.md) describes those formats. A `*` in a table's name stands
for a part that the run fills in, and `{column}` in a file's name for each value of that column.

This page is the output of `rankscope recipes --tables`: change the declarations, not the page.
)";

std::string headingsOf(const std::vector<output::ShownColumn>& columns) {
  std::vector<std::string> headings(columns.size());
  std::ranges::transform(columns, headings.begin(),
                         [](const auto& column) { return output::codeSpan(column.heading); });
  return fmt::to_string(fmt::join(headings, ", "));
}

std::string describeTextFile(const TableSchema& table) {
  const std::string headings = headingsOf(output::textColumns(table));
  const bool differs = headings != headingsOf(output::declaredColumns(table));
  return fmt::format("\nAs text: `{}`{}.\n", table.textFile, differs ? ", headed " + headings : "");
}

}  // namespace

std::string describeTables(const output::Topic& topic) {
  std::string text;
  for (const Schema& table : topic.tables) {
    const auto hasItsName = [&](const Schema& other) { return other->name == table->name; };
    const bool isTwin = table->textOnly && std::ranges::count_if(topic.tables, hasItsName) > 1;
    if (isTwin) continue;
    text += fmt::format("\n### {}\n\n{}.\n\n{}", output::codeSpan(table->name), table->meaning,
                        output::describeColumns(*table, output::declaredColumns(*table)));
    for (const Schema& form : topic.tables) {
      if (hasItsName(form) && !form->textFile.empty()) text += describeTextFile(*form);
    }
  }
  return text;
}

std::string tableReference() {
  std::vector<std::string> names = selectAnalyses({"all"}, {.exports = {Export::Db, Export::Text}});
  for (const AnalysisInfo* info : allRecipes()) names.push_back(info->name);
  std::string text = kIntroduction;
  for (const output::Topic& topic : topicsOf(names)) {
    if (topic.tables.empty()) continue;
    text += fmt::format("\n## {}\n\n{}.\n{}", topic.name, topic.summary, describeTables(topic));
  }
  return text;
}

}  // namespace rankscope::cli
