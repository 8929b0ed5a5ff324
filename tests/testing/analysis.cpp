#include "testing/analysis.hpp"

#include <filesystem>
#include <set>
#include <stdexcept>

#include "engine/engine.hpp"
#include "output/terminal.hpp"
#include "support/sqlite.hpp"
#include "support/staged_files.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;

std::set<std::string> filesBelow(const std::string& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) names.insert(entry.path().lexically_relative(folder));
  }
  return names;
}

class MemorySink final : public ResultSink {
 public:
  explicit MemorySink(std::vector<Table>& tables) : tables_(tables) {}

  void append(const Table& rows) override {
    for (Table& table : tables_) {
      if (table.schema().name == rows.schema().name) return table.append(rows);
    }
    tables_.push_back(rows);
  }
  std::string stageFile(std::string_view relative) override { return staged_.stage(relative); }
  const std::string& folder() const override { return folder_.path(); }
  void finish() override { staged_.publish(); }

 private:
  std::vector<Table>& tables_;
  TempDir folder_;
  StagedFiles staged_{folder_.path(), "root"};
};

/// An engine in this process alone.
struct Bench {
  engine::Processes processes;
  engine::Worker worker{processes};
  engine::Engine engine{processes, worker};
  std::vector<Notice> notices;

  Analysed run(const std::string& name, Settings settings, const auto& findCatalog) {
    if (settings.exports.empty()) settings.exports = {Export::Db};
    Analysed result;
    MemorySink sink(result.tables);
    try {
      const engine::JobResult job = engine.run(findCatalog(), {settings, {name}, &sink}, notices);
      result.analysis = job.findings.at(name).analysis;
      for (const Text& line : job.summary) {
        if (!line.empty()) result.summary.push_back(line.en);
      }
    } catch (const Error& failure) {
      result.failure = describe(toNotice(failure, Severity::Warning), Language::English);
    }
    result.notices = output::noticeLines(notices, Language::English);
    for (const std::string& file : filesBelow(sink.folder())) {
      result.files[file] = readFile(fs::path(sink.folder()) / file);
    }
    return result;
  }
};

void completeInfo(RankProfile& rank) {
  rank.info.present = rank.filledParts();
  std::set<StepId> steps;
  for (const StepWindow& window : rank.stepWindows) steps.insert(window.step);
  for (const StepTime& time : rank.stepTimes) steps.insert(time.step);
  steps.erase(kNoStep);
  if (rank.info.steps.empty()) rank.info.steps.assign(steps.begin(), steps.end());
}

std::string databaseAsText(const std::string& path) {
  const std::vector<std::string> names = sqlite::Database::openReadOnly(path).tableNames();
  std::string text;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    const Table table = readTable(path, name);
    text += "-- " + name + ' ' + ::testing::PrintToString(columnNamesOf(table)) + '\n';
    for (const Values& row : rowsOf(table)) {
      for (const Value& value : row) text += value.text() + '|';
      text += '\n';
    }
  }
  return text;
}

}  // namespace

bool Analysed::has(std::string_view table) const {
  return std::any_of(tables.begin(), tables.end(),
                     [&](const Table& candidate) { return candidate.schema().name == table; });
}

const Table& Analysed::table(std::string_view name) const {
  for (const Table& candidate : tables) {
    if (candidate.schema().name == name) return candidate;
  }
  throw std::out_of_range(
      fmt::format("no table {}. {} {}", name, failure, ::testing::PrintToString(notices)));
}

Rows Analysed::rows(std::string_view name, const ColumnNames& columns) const {
  return rowsOf(table(name), columns);
}

Settings withOptions(const std::vector<std::pair<std::string, std::string>>& options) {
  Settings settings;
  for (const auto& [name, value] : options) settings.options.add(name, value);
  return settings;
}

Analysed analyse(const std::string& name, std::vector<RankProfile> ranks, Settings settings) {
  std::map<int, std::shared_ptr<RankProfile>> byRank;
  for (RankProfile& rank : ranks) {
    completeInfo(rank);
    const int id = rank.info.rank;
    if (settings.selects(id)) byRank[id] = std::make_shared<RankProfile>(std::move(rank));
  }
  engine::Catalog catalog;
  const auto root = std::make_shared<const std::vector<int>>(1, engine::kRoot);
  for (const auto& entry : byRank) catalog.push_back({{.rank = entry.first}, root});

  Bench bench;
  bench.worker.runner().readFrom([&](const input::Dump& dump, const auto& options, auto& notices) {
    if (dump.path.empty()) return byRank.at(dump.rank);
    return std::make_shared<RankProfile>(input::readRank(dump, options, notices));
  });
  return bench.run(name, std::move(settings), [&] { return catalog; });
}

Analysed analyseDumps(const std::string& name, const std::string& folder, Settings settings) {
  settings.input = folder;
  Bench bench;
  return bench.run(name, settings, [&] { return bench.engine.discover(settings, bench.notices); });
}

Table query(const std::string& database, const std::string& sql) {
  const sqlite::Database opened = sqlite::Database::openReadOnly(database);
  sqlite::Statement statement = opened.prepare(sql);
  const int width = sqlite3_column_count(statement.handle());
  TableSchema schema{sql};
  for (int i = 0; i < width; ++i) {
    schema.columns.push_back({sqlite3_column_name(statement.handle(), i)});
  }
  Table table(declareTable(std::move(schema)));
  std::vector<Cell> cells(width);
  while (statement.next()) {
    for (int i = 0; i < width; ++i) cells[i] = statement[i].cell();
    table.addRow(cells);
  }
  return table;
}

Table readTable(const std::string& database, const std::string& name) {
  return query(database, "SELECT * FROM " + sqlite::quoted(name));
}

std::string folderAsText(const std::string& folder) {
  std::string text;
  for (const std::string& name : filesBelow(folder)) {
    text += "== " + name + '\n';
    if (name.ends_with(".xlsx") || name.ends_with(".h5")) continue;
    const std::string path = fs::path(folder) / name;
    text += name.ends_with(".db") ? databaseAsText(path) : readFile(path);
  }
  return text;
}

::testing::AssertionResult agreesWithPeer(const std::string& expected, const std::string& actual) {
  const Finished compared =
      runCommand({"python3", sharedPath("tools/compare_outputs.py"), expected, actual});
  return ::testing::AssertionResult(compared.status == 0) << compared.out << compared.err;
}

}  // namespace rankscope::testing
