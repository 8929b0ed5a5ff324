// The host's tables of a large rank are read on threads of their own.
#include <filesystem>

#include "simulate/simulate.hpp"
#include "support/sqlite.hpp"
#include "testing/analysis.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

/// A table counts as large by the range of its row ids.
void makeTablesSeemLarge(const std::string& folder) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with("ascend_pytorch_profiler")) continue;
    sqlite::Database::openForUpdate(entry.path())
        .execute(
            "UPDATE PYTORCH_API SET rowid = 900000 WHERE rowid = (SELECT max(rowid) FROM "
            "PYTORCH_API); INSERT INTO CANN_API (rowid) VALUES ((SELECT min(rowid) FROM CANN_API) "
            "+ 900000)");
  }
}

TEST(LargeRank, GivesTheCallsThatOneThreadReads) {
  const TempDir dumps;
  simulation::simulate({.faults = {simulation::parseFault("rank=3,cause=gc,cost=10")}},
                       dumps.path());
  const auto results = [&] {
    return std::pair(analyseDumps("free_analysis", dumps.path()).rows("FreeAnalysis"),
                     analyseDumps("cann_api_sum", dumps.path()).rows("CannApiSum"));
  };
  const auto [gaps, calls] = results();
  ASSERT_FALSE(gaps.empty() || calls.empty());
  makeTablesSeemLarge(dumps.path());
  const auto [gapsAside, callsAside] = results();
  EXPECT_EQ(gapsAside, gaps);
  EXPECT_EQ(callsAside, calls);
}

}  // namespace
}  // namespace rankscope::testing
