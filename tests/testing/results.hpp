// Small inputs for the tests of results and custom recipes, and independent readers of results.
#pragma once

#include <string>
#include <vector>

#include "output/results.hpp"
#include "testing/analysis.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {

/// Ranks 0 to 2, each with these kernels, in nanoseconds; r is the rank.
///
///   step  window     kernel  launched  runs
///   1     0-9999     add     100       1000 to 2000 + 1000 r
///   1                mul     9000      10500 to 14500, which is after its step's end
///   2     10000-...  add     15000     16000 to 18000
///
/// Their analysis.db gives step s a computing time of 10 s + r.
void writeThreeRanks(const std::string& folder);
/// The folder that holds the databases of one of those ranks.
std::string databasesOf(const std::string& folder, int rank);

/// Runs the program on those ranks.
class ThreeRanks : public ::testing::Test {
 protected:
  ThreeRanks() { writeThreeRanks(dumps); }

  Finished run(const Arguments& more) const { return rankscope(arguments + more); }
  Rows rows(const std::string& table) const { return rowsOf(readTable(database, table)); }

  TempDir temp;
  std::string dumps = temp / "dumps";
  std::string results = temp / "cluster_analysis_output";
  std::string database = results + "/cluster_analysis.db";
  Arguments arguments{"-d", dumps, "-o", temp.path()};
};

/// One column, `value`, and the text file `<name>/<name>.csv`.
Table numbers(const std::string& name, const std::vector<int>& values);

/// A whole run that writes `tables`, each a topic of its own, and owns them and `alsoOwned`.
output::Published publish(const std::string& folder, const std::vector<Export>& formats,
                          const std::vector<Table>& tables,
                          const std::vector<Schema>& alsoOwned = {});

/// Sorted, without the folders.
std::vector<std::string> filesIn(const std::string& folder);

/// The lines that read_back.py prints of a workbook, an HDF5 file or the notebooks in a folder.
std::vector<std::string> readBack(const std::string& path);

/// The same as one text.
std::string readBackText(const std::string& path);

}  // namespace rankscope::testing
