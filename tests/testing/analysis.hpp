// Running a registered analysis on the real engine, and reading what a run wrote.
//
//   const Analysed result = analyse("hccl_sum", std::move(ranks), withOptions({{"top_num", "2"}}));
//   EXPECT_THAT(result.rows("HcclAllRankStats", {"OpType", "Count"}), ElementsAre(RowIs("x", 4)));
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rankscope/analysis.hpp"
#include "testing/rows.hpp"

namespace rankscope::testing {

/// All text is in English.
struct Analysed {
  std::string failure;  ///< `cause; remedy` if there is no result, else empty
  std::vector<Table> tables;
  std::vector<std::string> summary;
  std::vector<std::string> notices;          ///< as on stderr: `warning: rank 5: cause; remedy`
  std::map<std::string, std::string> files;  ///< the content of each that it staged
  std::shared_ptr<const Analysis> analysis;  ///< the root's instance

  bool has(std::string_view table) const;
  /// Throws, naming the failure, if there is none of that name.
  const Table& table(std::string_view name) const;
  Rows rows(std::string_view name, const ColumnNames& columns = {}) const;
};

Settings withOptions(const std::vector<std::pair<std::string, std::string>>& options);

/// On hand-made ranks, of which `info.rank` must be set. They are handed over as they are, with
/// all their parts; `info.present` and an empty `info.steps` are filled in.
Analysed analyse(const std::string& name, std::vector<RankProfile> ranks, Settings settings = {});
/// On the dumps in `folder`, where nothing is written.
Analysed analyseDumps(const std::string& name, const std::string& folder, Settings settings = {});

/// The rows that `sql` gives in the SQLite file `database`.
Table query(const std::string& database, const std::string& sql);
/// In the order in which its rows were written.
Table readTable(const std::string& database, const std::string& name);

/// Every file below `folder`, by name, databases row by row: equal results give equal text.
/// Workbooks and HDF5 files, which hold the time of writing, appear by name alone.
std::string folderAsText(const std::string& folder);

/// Runs the shared compare_outputs.py on two `cluster_analysis_output` folders.
::testing::AssertionResult agreesWithPeer(const std::string& expected, const std::string& actual);

}  // namespace rankscope::testing
