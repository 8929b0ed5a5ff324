// A fixture that runs the built program on a small simulated job.
#pragma once

#include <filesystem>
#include <string>

#include "testing/analysis.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {

class SmallJob : public ::testing::Test {
 protected:
  /// Steps 13 and 14 of six ranks, in the stages 0-2 and 3-5, unless `more` says otherwise.
  static void simulate(const std::string& folder, const Arguments& more = {}) {
    const Arguments shape{"--tp", "1", "--pp", "2", "--dp", "3", "--layers", "1", "--steps", "2"};
    const Finished finished =
        rankscope(Arguments{"simulate", "-o", folder, "--microbatches", "2", "--summaries_only"} +
                  shape + more);
    ASSERT_EQ(finished.status, 0) << finished.err;
  }

  /// The dump of `rank` in `folder`.
  static std::string dumpOf(const std::string& folder, int rank) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (testing::exists(entry.path() / ("profiler_info_" + std::to_string(rank) + ".json"))) {
        return entry.path();
      }
    }
    throw std::out_of_range("no such dump");
  }

  /// Plainly for 0 processes.
  Finished run(const Arguments& more = {}, int processes = 0) const {
    const Arguments all = Arguments{"-d", dumps, "-o", temp / "out"} + more;
    return processes == 0 ? rankscope(all) : mpirun(processes, all);
  }

  /// The first column of what `sql` gives in the result.
  Values select(const std::string& sql) const {
    const Table table = query(results + "/cluster_analysis.db", sql);
    return columnOf(table, columnNamesOf(table).front());
  }

  const TempDir temp;
  const std::string dumps = temp / "dumps";
  const std::string results = temp / "out/cluster_analysis_output";
};

}  // namespace rankscope::testing
