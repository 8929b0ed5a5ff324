// write_seeds SEEDS FOLDER: makes a small dump for each reader below FOLDER, from the worked
// example of the input tests and the files in SEEDS.
#include <cstdio>
#include <filesystem>

#include "input/example.hpp"
#include "support/sqlite.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

/// With small pages, more of a database's bytes are data.
void shrinkDatabases(const std::string& folder) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".db") continue;
    sqlite::Database::openForUpdate(entry.path()).execute("PRAGMA page_size = 512; VACUUM");
  }
}

void writeSeeds(const std::string& seeds, const std::string& folder) {
  const auto copy = [&](const std::string& seed, const std::string& to) {
    putFile(folder + "/" + to, readFile(seeds + "/" + seed));
  };
  writeTextDump(folder + "/text", 0);
  writeAnalysisDb(folder + "/analysis/analysis.db", 0);

  const std::string profilerDb = folder + "/profiler/ascend_pytorch_profiler.db";
  writeProfilerDb(profilerDb, 0);
  runSql(profilerDb, readFile(seeds + "/host_tables.sql"));

  writeProfilerDb(folder + "/msprof/msprof_20250101000000.db", 0);
  writeRawJson(folder + "/msprof/analyze", 0);
  copy("device_info.json", "msprof/device_0/info.json.0");

  copy("trace_view.json", "trace/trace_view.json");
  copy("trace_view.json", "kernels/trace_view.json");
  copy("kernel_details.csv", "kernels/kernel_details.csv");
  copy("op_summary.csv", "exports/op_summary.csv");
  copy("operator_memory.csv", "text/ASCEND_PROFILER_OUTPUT/operator_memory.csv");
  copy("memory_record.csv", "text/ASCEND_PROFILER_OUTPUT/memory_record.csv");
  copy("monitor.jsonl", "monitor/msmonitor_1_20250101000000000_1.jsonl");

  // Only its step times tell its steps.
  const std::string mindSpore = writeTextDump(folder + "/ascend_ms", 0);
  writeProfilerDb(mindSpore + "/ascend_mindspore_profiler.db", 0);
  runSql(mindSpore + "/ascend_mindspore_profiler.db", "DROP TABLE STEP_TIME");

  copy("gpu_trace.json", "gpu/trace.json");
  runSql(folder + "/gpu/nsight.db", readFile(seeds + "/nsight.sql"));
  shrinkDatabases(folder);
}

}  // namespace
}  // namespace rankscope::testing

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  rankscope::testing::writeSeeds(argv[1], argv[2]);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
