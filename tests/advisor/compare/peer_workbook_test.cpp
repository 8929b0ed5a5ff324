// The workbook of `compare` beside that of msprof-analyze 26.1.0, run with the same arguments.
// Every figure is from that tool's workbook, unless its test says otherwise.
#include <gmock/gmock.h>

#include <map>

#include "testing/agent.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

double sumOf(const Json& sheet, std::size_t column) {
  double sum = 0;
  for (const Json& row : sheet.at("data"))
    sum += row.at(column).is_number() ? row[column].get<double>() : 0;
  return sum;
}

/// `sums` are by column. The tool's times have a few digits of rounding noise.
void expectSums(const Json& sheet, std::size_t rows, const std::map<std::size_t, double>& sums) {
  ASSERT_EQ(sheet.at("data").size(), rows) << sheet["headers"];
  for (const auto& [column, sum] : sums)
    EXPECT_NEAR(sumOf(sheet, column), sum, 0.02 + 1e-4 * std::abs(sum))
        << column << sheet["headers"];
}

struct OverallRow {
  const char* name;
  double baseMs;
  double comparisonMs;
};

void expectOverall(const Json& book, const std::vector<OverallRow>& expected) {
  const Json& rows = book.at("OverallMetrics").at("data");
  auto row = rows.begin();
  for (const auto& [name, base, comparison] : expected) {
    row = std::find_if(row, rows.end(), [key = name](const Json& each) { return each[0] == key; });
    ASSERT_NE(row, rows.end()) << name;
    EXPECT_NEAR(row->at(1), base, 0.0015) << name;
    EXPECT_NEAR(row->at(4), comparison, 0.0015) << name;
  }
}

class PeerWorkbook : public ::testing::Test {
 protected:
  void SetUp() override { REQUIRE_SHARED_DATA(); }

  /// Of rank 0 of `dump`, against its rank 1 unless `more` names a benchmark.
  Json workbookOf(const std::string& dump, Arguments more = {}) const {
    if (std::ranges::count(more, "-bp") == 0)
      more = more + Arguments{"-bp", realDump(dump + "/rank1_ascend_pt")};
    const Json answer = askAgent(Arguments{"compare", "-d", realDump(dump + "/rank0_ascend_pt"),
                                           "-o", out_.path(), "--reports"} +
                                 more);
    const Finished read =
        runCommand({"/usr/bin/python3", sourcePath("tests/advisor/compare/peer_sheets.py"),
                    answer.at("message").at("result_files").at("xlsx")});
    return Json::parse(read.out);
  }

 private:
  TempDir out_;
};

TEST_F(PeerWorkbook, OfTextDumpsWithModules) {
  const Json book = workbookOf("pytorch-text-level1");
  expectOverall(book, {{"Computing Time", 8.878, 8.874},
                       {"\tConv (Forward)", 1.118, 1.116},
                       {"\t\tConv (Forward) (Cube)", 0.722, 0.723},
                       {"\t\tConv (Forward) (Vector)", 0.395, 0.393},
                       {"\tConv (Backward)", 1.962, 1.966},
                       {"\t\tConv (Backward) (Cube)", 1.092, 1.085},
                       {"\t\tConv (Backward) (Vector)", 0.87, 0.881},
                       {"\tMatmul", 1.089, 1.066},
                       {"\t\tMatmul (Cube)", 1.023, 0.997},
                       {"\t\tMatmul (Vector)", 0.066, 0.069},
                       {"\tVector", 4.133, 4.146},
                       {"\t\tVector (Trans)", 0.474, 0.477},
                       {"\t\tVector (No Trans)", 3.659, 3.668},
                       {"\tSDMA (Tensor Move)", 0.572, 0.574},
                       {"\tOther", 0.006, 0.006},
                       {"Uncovered Communication Time", 96.359, 101.963},
                       {"\tGroup 0 Communication", 96.359, 101.963},
                       {"Free Time", 26.675, 25.744},
                       {"E2E Time", 131.913, 136.581}});
  expectSums(book["CommunicationCompare"], 5,
             {{3, 300},
              {4, 224703.37},
              {5, 26726.52},
              {6, 148873.15},
              {7, 2283.93},
              {10, 300},
              {11, 246078.78},
              {12, 28266.37},
              {13, 160088.76},
              {14, 2284.79},
              {15, 5616.59},
              {16, 1.06}});
  expectSums(book["ModuleCompareStatistic"], 105,
             {{2, 420},
              {6, 15.95},
              {7, 122},
              {8, 14.92},
              {10, 15.96},
              {11, 122},
              {12, 14.87},
              {13, -0.04},
              {14, 0.04},
              {15, 105.13}});
  expectSums(book["ModuleCompare"], 122,
             {{2, 374},
              {6, 15946.56},
              {7, 14916.6},
              {10, 15962.88},
              {11, 14870.54},
              {12, -46.06},
              {13, 16.32},
              {14, 122.05}});
  expectSums(book["MemoryCompareStatistic"], 35,
             {{2, 553.09}, {3, 1426.02}, {4, 115}, {5, 540.49}, {6, 1426.02}, {7, 115}, {9, 35}});
  expectSums(book["MemoryCompare"], 115, {{5, 1460243.5}, {10, 1460243.5}, {12, 115}});
  expectSums(book["ApiCompare"], 133,
             {{2, 336.48},
              {3, 145.89},
              {4, 77.68},
              {5, 859},
              {6, 340.55},
              {7, 148.93},
              {8, 75.4},
              {9, 859},
              {10, 129.95},
              {11, 131.85},
              {12, 129.33},
              {13, 133}});
  expectSums(book["KernelCompare"], 128,
             {{3, 109253.5},
              {4, 31719.1},
              {5, 80234.86},
              {6, 8820.07},
              {7, 191},
              {8, 114865.55},
              {9, 33098.47},
              {10, 85835.5},
              {11, 8791.99},
              {12, 191},
              {13, 128.78},
              {14, 128.78}});
  EXPECT_THAT(book["OverallMetrics"]["headers"],
              ElementsAre("Index", "Duration(ms)", "Duration Ratio", "Number", "Duration(ms)",
                          "Duration Ratio", "Number", "Diff Duration(ms)", "Diff Ratio"));
}

TEST_F(PeerWorkbook, OfOperatorsAndKernelTypes) {
  const Json book = workbookOf("pytorch-text-level1", {"--disable_module", "--use_kernel_type"});
  expectSums(book["OperatorCompareStatistic"], 35,
             {{2, 110.55}, {3, 115}, {4, 115.73}, {5, 115}, {6, 5.18}, {7, 34.41}});
  expectSums(book["OperatorCompare"], 115,
             {{5, 110550.65}, {10, 115730.77}, {11, 5180.12}, {12, 115.04}});
  expectSums(book["KernelTypeCompare"], 33,
             {{3, 8878.29},
              {4, 2064.13},
              {5, 3241.48},
              {6, 1587.83},
              {7, 187},
              {8, 8873.75},
              {9, 2065.3},
              {10, 3233.78},
              {11, 1585.27},
              {12, 187},
              {13, 32.94},
              {14, 32.94}});
  EXPECT_FALSE(book.contains("ModuleCompare"));
  EXPECT_THAT(book["OperatorCompareStatistic"]["headers"],
              ElementsAre("Top", "Operator Name", "Base Device Duration(ms)",
                          "Base Operator Number", "Comparison Device Duration(ms)",
                          "Comparison Operator Number", "Diff Duration(ms)", "Diff Ratio"));
}

TEST_F(PeerWorkbook, OfOneStep) {
  const Json book = workbookOf("pytorch-text-level2", {"--base_step=50", "--comparison_step=50"});
  expectSums(book["CommunicationCompare"], 5,
             {{3, 300},
              {4, 247763.53},
              {5, 26242.89},
              {6, 169829.87},
              {7, 2213.92},
              {10, 300},
              {11, 263130.84},
              {12, 26989.46},
              {13, 174859.45},
              {14, 2213.02},
              {15, 2517.95},
              {16, 1.03}});
  expectSums(book["ModuleCompareStatistic"], 105,
             {{2, 420},
              {6, 16.01},
              {7, 122},
              {8, 14.97},
              {10, 15.96},
              {11, 122},
              {12, 14.91},
              {13, -0.07},
              {14, -0.06},
              {15, 102.97}});
  expectSums(book["MemoryCompareStatistic"], 35,
             {{2, 552.17}, {3, 1426.02}, {4, 115}, {5, 534.48}, {6, 1426.02}, {7, 115}, {9, 35}});
  expectSums(book["ApiCompare"], 133,
             {{2, 327.67},
              {3, 141.43},
              {4, 77.75},
              {5, 859},
              {6, 324.03},
              {7, 141.55},
              {8, 74},
              {9, 859},
              {10, 132.01},
              {11, 133.47},
              {12, 129.92},
              {13, 133}});
  expectSums(book["KernelCompare"], 128,
             {{3, 106357.55},
              {4, 31012.98},
              {5, 90739.99},
              {6, 8773.95},
              {7, 191},
              {8, 108841.44},
              {9, 31622.36},
              {10, 93242.14},
              {11, 8750.63},
              {12, 191},
              {13, 127.34},
              {14, 127.34}});
}

TEST_F(PeerWorkbook, OfLevel0) {
  const Json book = workbookOf("pytorch-text-level0");
  expectOverall(book, {{"Computing Time", 8.813, 8.827},
                       {"\tOther", 8.813, 8.827},
                       {"Uncovered Communication Time", 64.616, 81.516},
                       {"\tGroup 0 Communication", 64.616, 81.516},
                       {"Free Time", 27.173, 25.908},
                       {"E2E Time", 100.602, 116.251}});
  expectSums(book["CommunicationCompare"], 1,
             {{3, 4},
              {4, 68605.71},
              {5, 17151.43},
              {6, 56083.72},
              {7, 2191.16},
              {10, 4},
              {11, 85516.89},
              {12, 21379.22},
              {13, 72994.44},
              {14, 2193.58},
              {15, 16911.18},
              {16, 1.25}});
  expectSums(book["ModuleCompareStatistic"], 105,
             {{2, 420},
              {6, 15.85},
              {7, 122},
              {8, 14.8},
              {10, 15.9},
              {11, 122},
              {12, 14.83},
              {13, 0.02},
              {14, 0.04},
              {15, 104.96}});
  expectSums(book["ApiCompare"], 133,
             {{2, 267.2},
              {3, 112.57},
              {4, 77.07},
              {5, 859},
              {6, 301},
              {7, 128.83},
              {8, 74.99},
              {9, 859},
              {10, 132.39},
              {11, 135.2},
              {12, 131.23},
              {13, 133}});
}

TEST_F(PeerWorkbook, OfDatabases) {
  const Json book = workbookOf("pytorch-db-level1");
  expectOverall(book, {{"Computing Time", 8.916, 8.903},
                       {"\tConv (Forward)", 1.121, 1.115},
                       {"\t\tConv (Forward) (Cube)", 0.723, 0.724},
                       {"\t\tConv (Forward) (Vector)", 0.398, 0.391},
                       {"\tConv (Backward)", 1.967, 1.971},
                       {"\t\tConv (Backward) (Cube)", 1.105, 1.101},
                       {"\t\tConv (Backward) (Vector)", 0.862, 0.87},
                       {"\tMatmul", 1.117, 1.103},
                       {"\t\tMatmul (Cube)", 1.051, 1.034},
                       {"\t\tMatmul (Vector)", 0.066, 0.069},
                       {"\tVector", 4.135, 4.13},
                       {"\t\tVector (Trans)", 0.463, 0.473},
                       {"\t\tVector (No Trans)", 3.671, 3.657},
                       {"\tSDMA (Tensor Move)", 0.576, 0.584},
                       {"Uncovered Communication Time", 94.556, 98.072},
                       {"Free Time", 30.556, 30.944},
                       {"E2E Time", 134.027, 137.919}});
  expectSums(book["CommunicationCompare"], 5,
             {{3, 300},
              {4, 250217.29},
              {5, 26546.7},
              {6, 172412.96},
              {7, 2182.96},
              {10, 300},
              {11, 278190.93},
              {12, 27640.45},
              {13, 179412.21},
              {14, 2184.04},
              {15, 3517.91},
              {16, 1.04}});
  expectSums(book["ApiCompare"], 133,
             {{3, 140.83}, {4, 75.17}, {7, 144.42}, {8, 76.18}, {11, 138.8}, {13, 133}});
  expectSums(book["KernelCompare"], 127,
             {{3, 8915.57},
              {4, 6668.48},
              {5, 6806.67},
              {6, 6580.17},
              {7, 187},
              {8, 8903.36},
              {9, 6660.04},
              {10, 6796.89},
              {11, 6576.49},
              {12, 187},
              {13, 126.71},
              {14, 126.72}});
  // From databases it loses kernels and blocks, and counts a call once for each of its launches.
  // These are its figures for text dumps of the same program.
  expectSums(book["MemoryCompareStatistic"], 35, {{3, 1426.02}, {6, 1426.02}});
  EXPECT_EQ(sumOf(book["ApiCompare"], 5), 859);
  EXPECT_NEAR(sumOf(book["ModuleCompareStatistic"], 8), 14.92, 0.15);
}

TEST_F(PeerWorkbook, OfOperatorsThatAreOpenedAndMatchedByShape) {
  const Json book = workbookOf("pytorch-db-level2",
                               {"--disable_module", "--use_input_shape", "--max_kernel_num=4"});
  // The times are those of all kernels, as in its KernelCompare.
  expectSums(book["OperatorCompareStatistic"], 48, {{3, 201}, {5, 201}});
  expectSums(book["OperatorCompare"], 201, {{5, 8926.27}, {10, 8900.38}});
}

TEST_F(PeerWorkbook, OfAGpuTrace) {
  const Json book =
      workbookOf("pytorch-text-level1", {"-bp", sharedPath("data/gpu/pytorch-alexnet.json.gz")});
  expectOverall(book, {{"Computing Time", 10.63, 8.874},
                       {"\tConv (Forward)", 6.329, 1.116},
                       {"\t\tConv (Forward) (Cube)", 2.46, 0.723},
                       {"\t\tConv (Forward) (Vector)", 3.869, 0.393},
                       {"\tConv (Backward)", 0, 1.966},
                       {"\t\tConv (Backward) (Cube)", 0, 1.085},
                       {"\t\tConv (Backward) (Vector)", 0, 0.881},
                       {"\tMatmul", 2.66, 1.066},
                       {"\t\tMatmul (Cube)", 2.621, 0.997},
                       {"\t\tMatmul (Vector)", 0.039, 0.069},
                       {"\tVector", 1.703, 4.146},
                       {"\t\tVector (Trans)", 0, 0.477},
                       {"\t\tVector (No Trans)", 1.703, 3.668},
                       {"\tSDMA (Tensor Move)", 0, 0.574},
                       {"\tOther", 0, 0.006},
                       {"Uncovered Communication Time", 0, 101.963},
                       {"\tGroup 0 Communication", 0, 101.963},
                       {"Free Time", 12909.614, 25.744},
                       {"E2E Time", 12920.244, 136.581}});
  expectSums(book["CommunicationCompare"], 5,
             {{10, 300},
              {11, 246078.78},
              {12, 28266.37},
              {13, 160088.76},
              {14, 2284.79},
              {15, 105991.88}});
  expectSums(book["OperatorCompareStatistic"], 37,
             {{2, 66.19}, {3, 2}, {4, 115.73}, {5, 115}, {6, 49.5}, {7, 14}});
  expectSums(book["OperatorCompare"], 117, {{5, 66195}, {10, 115730.77}, {11, 49535.77}, {12, 41}});
  expectSums(book["MemoryCompareStatistic"], 37,
             {{4, 2}, {5, 540.49}, {6, 1426.02}, {7, 115}, {8, 1426.01}, {9, 19}});
  expectSums(book["MemoryCompare"], 117, {{10, 1460243.5}, {11, 1460243.5}, {12, 78}});
  expectSums(book["ApiCompare"], 170,
             {{2, 264258.26},
              {3, 43425.36},
              {4, 81900.37},
              {5, 728},
              {6, 340.55},
              {7, 148.93},
              {8, 75.4},
              {9, 859},
              {10, 148.55},
              {12, 119.87},
              {13, 34.53}});
  EXPECT_FALSE(book.contains("KernelCompare"));
}

TEST_F(PeerWorkbook, HasOnlyTheSheetsThatWereAskedFor) {
  const auto sheetsWith = [&](const Arguments& options) {
    std::vector<std::string> names;
    const Json book = workbookOf("pytorch-db-level0", options);
    for (const auto& sheet : book.items()) names.push_back(sheet.key());
    return names;
  };
  EXPECT_THAT(sheetsWith({"--enable_memory_compare", "--disable_details"}),
              ElementsAre("MemoryCompareStatistic"));
  EXPECT_THAT(sheetsWith({"--enable_profiling_compare", "--enable_communication_compare"}),
              ElementsAre("CommunicationCompare", "OverallMetrics"));
}

TEST_F(PeerWorkbook, MeetsOperatorsUnderTheirMappedNames) {
  const Json book =
      workbookOf("pytorch-db-level0", {"--enable_operator_compare", "--disable_module",
                                       "--op_name_map={'aten::to': 'copy', 'aten::item': 'copy'}"});
  EXPECT_TRUE(rowWith(book["OperatorCompareStatistic"], "aten::item").is_null());
  EXPECT_GT(rowWith(book["OperatorCompareStatistic"], "copy")["Base Operator Number"], 5);
}

TEST_F(PeerWorkbook, RefusesWrongValues) {
  const std::string dump = realDump("pytorch-db-level0");
  for (const char* option : {"--max_kernel_num=3", "--op_name_map=[1]", "--op_name_map={a: [b]}"}) {
    const Finished run = rankscope({"compare", "-d", dump, "-bp", dump, option});
    EXPECT_EQ(run.status, 2) << option;
    EXPECT_THAT(run.err, HasSubstr("cannot be")) << option;
  }
}

}  // namespace
}  // namespace rankscope::testing
