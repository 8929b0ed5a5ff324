#include "engine/custom/sql_recipe.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "engine/custom/sql_query.hpp"
#include "engine/custom/sql_tables.hpp"
#include "engine/custom/sql_view.hpp"
#include "input/dump.hpp"
#include "rankscope/phases.hpp"
#include "rankscope/strings.hpp"
#include "support/resources.hpp"

namespace rankscope::engine {
namespace {

/// An SQL expression has no declared type, so a column's follows from the values of all ranks.
struct Shape {
  std::size_t rowCount = 0;
  /// Each with the widest kind that it holds: text is wider than real, and real than integer.
  std::vector<std::pair<std::string, Cell::Kind>> columns;

  void add(const Shape& more) {
    rowCount += more.rowCount;
    for (const auto& column : more.columns) {
      const auto known = std::ranges::find_if(
          columns, [&](const auto& ours) { return equalsIgnoringCase(ours.first, column.first); });
      if (known == columns.end()) {
        columns.push_back(column);
      } else {
        known->second = std::max(known->second, column.second);
      }
    }
  }
  void serialize(auto& archive) { archive(rowCount, columns); }
};

Shape shapeOf(const Table& rows) {
  Shape shape{rows.rowCount(), {}};
  for (const Column& column : rows.schema().columns) {
    Cell::Kind widest = Cell::Kind::Null;
    for (std::size_t row = 0; row < rows.rowCount(); ++row) {
      widest = std::max(widest, rows.at(row, shape.columns.size()).kind());
    }
    shape.columns.emplace_back(column.name, widest);
  }
  return shape;
}

Column columnOf(const std::string& name, Cell::Kind widest) {
  Column column{name, widest == Cell::Kind::Integer ? ColumnType::Integer
                      : widest == Cell::Kind::Real  ? ColumnType::Real
                                                    : ColumnType::Text};
  for (const char* unit : {"ns", "us", "ms"}) {
    if (name.ends_with(std::string("_") + unit)) column.unit = unit;
  }
  return column;
}

/// Emits a rank's rows with the columns of all ranks.
void widen(const Received<Table>& ofRank, const TableSchema& table, WorkerEmitter& out) {
  const Table found = ofRank.value(0);
  Table rows(declareTable(table));
  const std::vector<Column>& all = rows.schema().columns;
  std::vector<std::size_t> places;
  for (const Column& column : found.schema().columns) {
    const auto isSame = [&](const Column& c) { return equalsIgnoringCase(c.name, column.name); };
    places.push_back(std::ranges::find_if(all, isSame) - all.begin());
  }
  std::vector<Cell> cells(all.size());
  cells[0] = ofRank.rank(0);
  for (std::size_t row = 0; row < found.rowCount(); ++row) {
    for (std::size_t i = 0; i < places.size(); ++i) cells[places[i]] = found.at(row, i);
    rows.addRow(cells);
  }
  out.emit(std::move(rows));
}

/// Rows wait with the workers until the root knows the columns.
class SqlRecipe final : public Analysis {
 public:
  SqlRecipe(RecipeFile file, TableSchema table, const Settings& settings)
      : file_(std::move(file)),
        table_(std::move(table)),
        step_(settings.step),
        force_(settings.force) {}

  void mapFiles(const input::Dump& dump, WorkerEmitter& out) const override {
    sqlite::Database database = openSqlView(dump, step_);
    std::vector<Notice> notices;
    addTablesFromText(database, dump, {file_.sql, step_, force_}, notices);
    for (Notice& notice : notices) out.notify(std::move(notice));
    try {
      const Table rows = runQuery(database, file_.sql);
      out.toRoot(shapeOf(rows));
      rows_.send(fmt::format("{:010}", dump.rank), rows, out);
    } catch (const Error& failure) {
      rethrowIfExhausted(failure);
      throw Error(failure.cause(), failure.remedy(), file_.path);
    }
  }

  void reduce(Cluster& cluster) override {
    if (cluster.summaries().empty()) {
      throw CannotRun(tr("it failed on every rank", "所有 rank 均失败"));
    }
    Shape shape;
    for (const Message& summary : cluster.summaries()) shape.add(summary.as<Shape>());
    TableSchema table = table_;
    for (const auto& [name, widest] : shape.columns)
      table.columns.push_back(columnOf(name, widest));
    widen_.run(cluster, table);
    cluster.say(tr("{}: {} rows from {} ranks", "{}：{} 行，来自 {} 个 rank", table.name,
                   shape.rowCount, cluster.summaries().size()));
  }

 private:
  RecipeFile file_;
  TableSchema table_;
  std::optional<StepId> step_;
  bool force_;
  Channel<Table> rows_{*this};
  Combine<Table, void(TableSchema)> widen_{rows_, widen};
};

std::string nameOfRecipe(const std::string& path) {
  std::string name = std::filesystem::path(path).stem();
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < 0x80 && c != '-' && std::isalnum(c) == 0; }, '_');
  return name;
}

std::string openingComment(std::string_view sql) {
  const std::string_view line = sql.substr(0, sql.find('\n'));
  const std::size_t dashes = line.find("--");
  return dashes == std::string_view::npos ? "" : std::string(trimmed(line.substr(dashes + 2)));
}

}  // namespace

AnalysisInfo sqlRecipe(const RecipeFile& file) {
  checkSqlText(file.sql);
  const std::string name = nameOfRecipe(file.path);
  const TableSchema table{
      .name = name,
      .meaning = "A row of the query",
      .columns = {{"rank", ColumnType::Integer, "", "The rank whose dump gave the row"}},
      .textFile = fmt::format("{0}/{0}.csv", name)};
  return {.name = name,
          .summary = openingComment(file.sql),
          .tables = {declareTable(table)},
          .create = [file, table](const Settings& settings) {
            return std::make_unique<SqlRecipe>(file, table, settings);
          }};
}

}  // namespace rankscope::engine
