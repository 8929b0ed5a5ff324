#include "testing/results.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

class Hdf5 : public Test {
 protected:
  void write(const std::vector<Table>& tables, const std::vector<Schema>& alsoOwned = {}) const {
    publish(temp.path(), {Export::Hdf5}, tables, alsoOwned);
  }

  TempDir temp;
  std::string file = temp / "cluster_analysis.h5";
};

Table links() {
  Table table(declareTable({.name = "ClusterCommunicationMatrix",
                            .columns = {{"hccl_op_name"},
                                        {"src_rank", ColumnType::Real},
                                        {"dst_rank", ColumnType::Real},
                                        {"transit_size", ColumnType::Real},
                                        {"transit_time", ColumnType::Real}}}));
  table.add("Total Op Info", 2, 70, 10.0, 1.0);
  table.add("allreduce-top1", 2, 70, 99.0, 99.0);
  table.add("Total Op Info", 2, 70, 50.0, 3.0);
  table.add("Total Op Info", 70, 2, 0.0, 0.0);
  return table;
}

TEST_F(Hdf5, HoldsTypedCompressedColumnsWithUnits) {
  Table table(declareTable({.name = "T",
                            .columns = {{"start", ColumnType::Integer, "ns"},
                                        {"a/b", ColumnType::Real},
                                        {"name"},
                                        {"widened", ColumnType::Integer},
                                        {"mixed", ColumnType::Real}}}));
  table.add(1736414119633143241, 0.5, "算子", 1, 2.5);
  table.add(std::nullopt, std::nullopt, std::nullopt, 1.5, "N/A");
  write({table, numbers("Empty", {})});
  EXPECT_THAT(
      readBack(file),
      ElementsAre("/tables/Empty/value int64 None []",
                  "/tables/T/start int64 gzip units=ns missing_value=-9223372036854775808 "
                  "[1736414119633143241, -9223372036854775808]",
                  "/tables/T/a_b float64 gzip [0.5, nan]", "/tables/T/name text gzip ['算子', '']",
                  "/tables/T/widened float64 gzip [1.0, 1.5]",
                  "/tables/T/mixed text gzip ['2.5', 'N/A']"));
}

TEST_F(Hdf5, KeepsRowsInOrderAcrossChunksWhateverTheirLengths) {
  Table table(declareTable({.name = "T", .columns = {{"padded"}, {"ragged"}}}));
  std::string padded;
  std::string ragged;
  for (int row = 0; row < 1500; ++row) {
    const std::string first = std::string(250, 'x') + std::to_string(row);
    const std::string second = row == 7 ? std::string(30000, 'y') : std::to_string(row);
    table.add(first, second);
    padded += (row > 0 ? ", '" : "'") + first + "'";
    ragged += (row > 0 ? ", '" : "'") + second + "'";
  }
  write({table});
  EXPECT_TRUE(readBack(file) == (std::vector{"/tables/T/padded text gzip [" + padded + "]",
                                             "/tables/T/ragged text gzip [" + ragged + "]"}));
}

TEST_F(Hdf5, HoldsTheLinkMatrixOfTheTotals) {
  write({links()});
  EXPECT_THAT(
      readBack(file),
      IsSupersetOf(
          {"/arrays/link_matrix/rank int64 gzip [2, 70]",
           "/arrays/link_matrix/transit_size float64 gzip units=MB [[0.0, 60.0], [0.0, 0.0]]",
           "/arrays/link_matrix/bandwidth float64 gzip units=GB/s [[nan, 15.0], [nan, nan]]"}));
}

TEST_F(Hdf5, HoldsStepTimesByRankAndStep) {
  writeThreeRanks(temp / "dumps");
  ASSERT_EQ(rankscope({"-d", temp / "dumps", "--export_type", "hdf5"}).status, 0);
  EXPECT_THAT(readBack(temp / "dumps/cluster_analysis_output/cluster_analysis.h5"),
              IsSupersetOf({"/arrays/step_times/rank int64 gzip [0, 1, 2]",
                            "/arrays/step_times/step int64 gzip [1, 2]",
                            "/arrays/step_times/computing float64 gzip units=us "
                            "[[10.0, 20.0], [11.0, 21.0], [12.0, 22.0]]"}));
}

TEST_F(Hdf5, KeepsTheTablesAndArraysOfOtherRuns) {
  write({numbers("A", {1}), numbers("B", {2}), links()});
  write({numbers("B", {3})});
  EXPECT_THAT(readBack(file), IsSupersetOf({"/tables/A/value int64 gzip [1]",
                                            "/arrays/link_matrix/rank int64 gzip [2, 70]"}));
  write({}, {links().sharedSchema()});
  EXPECT_THAT(readBack(file), UnorderedElementsAre("/tables/A/value int64 gzip [1]",
                                                   "/tables/B/value int64 gzip [3]"));
}

TEST_F(Hdf5, DoesNotOverwriteAFileThatItCannotRead) {
  putFile(file, "not HDF5");
  EXPECT_THAT([&] { write({numbers("A", {1})}); },
              ThrowsMessage<Error>(HasSubstr("earlier tables cannot be kept")));
  EXPECT_EQ(readFile(file), "not HDF5");
}

}  // namespace
}  // namespace rankscope::testing
