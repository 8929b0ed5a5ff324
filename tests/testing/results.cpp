#include "testing/results.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "rankscope/strings.hpp"
#include "support/sqlite.hpp"

namespace rankscope::testing {

namespace fs = std::filesystem;

std::string databasesOf(const std::string& folder, int rank) {
  return fmt::format("{}/rank{}_ascend_pt/ASCEND_PROFILER_OUTPUT", folder, rank);
}

void writeThreeRanks(const std::string& folder) {
  constexpr const char* kProfilerDb = R"(
    CREATE TABLE STRING_IDS (id, value); INSERT INTO STRING_IDS VALUES (1, 'add'), (2, 'mul');
    CREATE TABLE RANK_DEVICE_MAP (rankId, deviceId); INSERT INTO RANK_DEVICE_MAP VALUES ({0}, 0);
    CREATE TABLE STEP_TIME (id, startNs, endNs);
    INSERT INTO STEP_TIME VALUES (1, 0, 9999), (2, 10000, 19999);
    CREATE TABLE CANN_API (startNs, endNs, type, globalTid, connectionId, name);
    INSERT INTO CANN_API VALUES (100, 110, 10000, 1, 1, 1), (9000, 9010, 10000, 1, 2, 2),
                                (15000, 15010, 10000, 1, 3, 1);
    CREATE TABLE TASK (startNs, endNs, deviceId, connectionId, globalTaskId, taskType, streamId);
    INSERT INTO TASK VALUES (1000, 2000 + 1000 * {0}, 0, 1, 1, 1, 0), (10500, 14500, 0, 2, 2, 1, 0),
                            (16000, 18000, 0, 3, 3, 1, 0);
    CREATE TABLE COMPUTE_TASK_INFO (name, globalTaskId, opType, taskType);
    INSERT INTO COMPUTE_TASK_INFO VALUES (1, 1, 1, 1), (2, 2, 2, 1), (1, 3, 1, 1);)";
  constexpr const char* kAnalysisDb = R"(
    CREATE TABLE StepTraceTime (step TEXT, computing, communication_not_overlapped, overlapped,
        communication, free, stage, bubble, communication_not_overlapped_and_exclude_receive,
        preparing);
    INSERT INTO StepTraceTime VALUES (1, 10 + {0}, 0, 0, 0, 1, 1, 0, 0, 0),
                                     (2, 20 + {0}, 0, 0, 0, 1, 1, 0, 0, 0);)";
  for (int rank = 0; rank < 3; ++rank) {
    const std::string databases = databasesOf(folder, rank);
    runSql(fmt::format("{}/ascend_pytorch_profiler_{}.db", databases, rank),
           fmt::format(kProfilerDb, rank));
    runSql(databases + "/analysis.db", fmt::format(kAnalysisDb, rank));
    putFile(fmt::format("{}/../profiler_info_{}.json", databases, rank), "{}");
  }
}

Table numbers(const std::string& name, const std::vector<int>& values) {
  Table table(declareTable({.name = name,
                            .columns = {{"value", ColumnType::Integer}},
                            .textFile = fmt::format("{0}/{0}.csv", name)}));
  for (const int value : values) table.add(value);
  return table;
}

output::Published publish(const std::string& folder, const std::vector<Export>& formats,
                          const std::vector<Table>& tables, const std::vector<Schema>& alsoOwned) {
  output::Results results(folder, formats, {});
  output::Owned owned{alsoOwned, {}};
  for (const Table& table : tables) {
    results.append(table);
    owned.tables.push_back(table.sharedSchema());
  }
  results.finish();
  return results.publish(owned, {});
}

std::vector<std::string> filesIn(const std::string& folder) {
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) files.push_back(entry.path().lexically_relative(folder));
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::string readBackText(const std::string& path) {
  // Debian's Python packages are seen by its own interpreter alone.
  const Finished read =
      runCommand({"/usr/bin/python3", sourcePath("tests/testing/read_back.py"), path});
  if (read.status != 0) throw std::runtime_error(read.err);
  return read.out;
}

std::vector<std::string> readBack(const std::string& path) {
  const std::string text = readBackText(path);
  const std::vector<std::string_view> lines = split(trimmed(text), '\n');
  return {lines.begin(), lines.end()};
}

}  // namespace rankscope::testing
