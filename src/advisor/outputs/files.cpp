#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "advisor/outputs/sheets.hpp"
#include "output/workbook.hpp"
#include "support/file_lock.hpp"
#include "support/json_writer.hpp"
#include "support/output_file.hpp"
#include "support/staged_files.hpp"

namespace rankscope::advisor {
namespace {

namespace fs = std::filesystem;

/// Below the folder. These are msprof-analyze's names.
ReportFiles namesAt(std::time_t time, const Document& document) {
  const std::string stamp = fmt::format("{:%Y%m%d%H%M%S}", fmt::localtime(time));
  if (document.report == nullptr) {
    const std::string stem = "performance_comparison_result_" + stamp;
    return {stem + ".html", stem + ".xlsx"};
  }
  return {
      fmt::format("mstt_advisor_{}.html", stamp), fmt::format("log/mstt_advisor_{}.xlsx", stamp),
      document.report->kernelsToTune.empty() ? ""
                                             : fmt::format("operator_tuning_file_{}.cfg", stamp)};
}

/// Runs end within one second of each other, so a name that is taken yields to the next second's.
ReportFiles freeNames(const Document& document, const fs::path& folder) {
  for (std::time_t time = std::time(nullptr);; ++time) {
    ReportFiles names = namesAt(time, document);
    std::error_code ignored;
    if (!fs::exists(folder / names.html, ignored) && !fs::exists(folder / names.xlsx, ignored)) {
      return names;
    }
  }
}

output::Sheet sheetOf(const DetailSheet& detail, const Details& details) {
  const TableSchema& schema = detail.rows.schema();
  const auto read = [&](const output::TableStream::Consumer& consume) { consume(detail.rows); };
  output::Sheet sheet{schema.name, output::textColumns(schema), {detail.rows.sharedSchema(), read}};
  sheet.banners = {{detail.baseColumn, detail.sideWidth, "Base Profiling: " + details.basePath},
                   {detail.baseColumn + detail.sideWidth, detail.sideWidth,
                    "Comparison Profiling: " + details.comparisonPath}};
  for (const output::ShownColumn& column : sheet.columns) {
    if (column.heading.starts_with("Diff ") && column.heading.ends_with("Ratio"))
      sheet.ratioColumns.push_back(column.index);
  }
  return sheet;
}

void writeWorkbook(const std::string& path, const Document& document) {
  const Sheets tables = sheetsOf(document);
  std::vector<output::Sheet> sheets;
  if (const auto& details = document.comparisons.details) {
    for (const DetailSheet& each : details->sheets) sheets.push_back(sheetOf(each, *details));
  }
  for (const NamedTable& table : tables.all) {
    const auto read = [&](const output::TableStream::Consumer& consume) { consume(table.rows); };
    sheets.push_back({table.name,
                      output::declaredColumns(table.rows.schema()),
                      {table.rows.sharedSchema(), read}});
  }
  output::writeSheets(path, sheets);
}

std::string tuningFile(const std::vector<std::string>& kernels) {
  JsonWriter json;
  return json.beginObject().key("tune_ops_name").array(kernels).endObject().text() + '\n';
}

}  // namespace

ReportFiles publishReports(const Document& document, const std::string& folder) {
  const FolderLock turn(folder, IfHeld::Wait);

  ReportFiles files = freeNames(document, folder);
  StagedFiles staged(folder, fmt::format("advisor.{}", getpid()));
  std::vector<report::Related> related{report::clusterReportOn(document.input, folder),
                                       {tr("Workbook", "工作簿"), files.xlsx}};
  if (!files.tuning.empty())
    related.push_back({tr("AOE tuning file", "AOE 调优文件"), files.tuning});
  writeFile(staged.stage(files.html), htmlOf(document, std::move(related)));
  writeWorkbook(staged.stage(files.xlsx), document);
  if (!files.tuning.empty()) {
    writeFile(staged.stage(files.tuning), tuningFile(document.report->kernelsToTune));
  }
  staged.publish();
  for (std::string* name : {&files.html, &files.xlsx, &files.tuning}) {
    if (!name->empty()) *name = fs::absolute(fs::path(folder) / *name).lexically_normal();
  }
  return files;
}

}  // namespace rankscope::advisor
