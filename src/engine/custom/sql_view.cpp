#include "engine/custom/sql_view.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

namespace rankscope::engine {
namespace {

using Columns = std::set<std::string>;

std::map<std::string, Columns> tablesOf(const sqlite::Database& database, const char* schema) {
  std::map<std::string, Columns> tables;
  sqlite::Statement query = database.prepare(fmt::format(
      "SELECT t.name, c.name FROM {0}.sqlite_master t, pragma_table_info(t.name, '{0}') c "
      "WHERE t.type = 'table'",
      schema));
  while (query.next()) tables[std::string(query[0].text())].emplace(query[1].text());
  return tables;
}

/// The rows that belong to one rank and step, by the rules of rankscope/events.hpp.
class Narrowing {
 public:
  Narrowing(const sqlite::Database& database, DeviceId device, std::optional<StepId> step)
      : device_(device), step_(step), tables_(tablesOf(database, "capture")) {
    if (!step || !tables_.contains("STEP_TIME")) return;
    sqlite::Statement window = database.prepare(
        "SELECT min(startNs), max(endNs) FROM capture.STEP_TIME WHERE id = ? GROUP BY id");
    if (window.bind(0, *step).next()) window_ = {window[0].integer(), window[1].integer()};
  }

  const std::map<std::string, Columns>& tables() const { return tables_; }

  /// Empty if all rows belong.
  std::string condition(const std::string& table, const Columns& columns) const {
    std::vector<std::string> all;
    if (step_) all.push_back(ofStep(table, columns));
    if (device_ != kNoDevice && columns.contains("deviceId")) {
      all.push_back(fmt::format("deviceId = {}", device_));
    }
    if ((step_ || device_ != kNoDevice) && table != "TASK" && tables_.contains("TASK") &&
        columns.contains("globalTaskId")) {
      all.emplace_back("globalTaskId IN (SELECT globalTaskId FROM temp.TASK)");
    }
    std::erase(all, "");
    return fmt::to_string(fmt::join(all, " AND "));
  }

 private:
  std::string inWindow(std::string_view time) const {
    return fmt::format("CAST({} AS INTEGER) BETWEEN {} AND {}", time, window_.start, window_.end);
  }

  std::string ofStep(const std::string& table, const Columns& columns) const {
    if (table == "STEP_TIME") return fmt::format("id = {}", step_.value_or(kNoStep));
    if (columns.contains("step"))
      return fmt::format("step IN ('{0}', 'step{0}')", step_.value_or(kNoStep));
    if ((table == "TASK" || table == "COMMUNICATION_OP") && tables_.contains("CANN_API")) {
      return fmt::format(
          "CASE WHEN connectionId IN (SELECT connectionId FROM capture.CANN_API) "
          "THEN connectionId IN (SELECT connectionId FROM temp.CANN_API) ELSE {} END",
          inWindow("startNs"));
    }
    for (const char* time : {"startNs", "timestampNs", "timestamp", "allocationTime"}) {
      if (columns.contains(time)) return inWindow(time);
    }
    return {};
  }

  DeviceId device_;
  std::optional<StepId> step_;
  std::map<std::string, Columns> tables_;
  Interval window_{1, 0};  ///< holds nothing if the rank lacks the step
};

int refuseAttaching(void*, int action, const char*, const char*, const char*, const char*) {
  return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

}  // namespace

sqlite::Database openSqlView(const input::Dump& dump, std::optional<StepId> step) {
  sqlite::Database database = sqlite::Database::inMemory();
  const auto attach = [&](const std::string& path, const std::string& name) {
    path.empty() ? database.execute("ATTACH ':memory:' AS " + name)
                 : database.attachReadOnly(path, name);
  };
  const bool narrows = step || dump.onlyDevice != kNoDevice;
  attach(dump.files.profilerDb, "capture");
  attach(narrows ? "" : dump.files.analysisDb, "analysis");
  if (narrows) {
    const Narrowing narrowing(database, dump.onlyDevice, step);
    for (const auto& [table, columns] : narrowing.tables()) {
      const std::string condition = narrowing.condition(table, columns);
      if (condition.empty()) continue;
      database.execute(fmt::format("CREATE TEMP VIEW {0} AS SELECT * FROM capture.{0} WHERE {1}",
                                   sqlite::quoted(table), condition));
    }
    // These are small, and a copy is narrowed under the name `analysis` too.
    attach(dump.files.analysisDb, "whole");
    for (const auto& [table, columns] : tablesOf(database, "whole")) {
      const std::string condition = narrowing.condition(table, columns);
      database.execute(fmt::format("CREATE TABLE analysis.{0} AS SELECT * FROM whole.{0} WHERE {1}",
                                   sqlite::quoted(table), condition.empty() ? "1" : condition));
    }
  }
  sqlite3_set_authorizer(database.handle(), refuseAttaching, nullptr);
  return database;
}

}  // namespace rankscope::engine
