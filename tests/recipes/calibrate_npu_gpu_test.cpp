#include <fmt/format.h>
#include <rapidcheck.h>

#include "rank_sketch.hpp"
#include "recipes/calibrate_npu_gpu/similarity.hpp"
#include "support/sqlite.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kReport = "CompareProfileReportRank0";

/// An export of Nsight Systems with one process, whose kernels run on GPU 0.
class Baseline {
 public:
  void range(std::string_view name, Interval span, int thread = 1) {
    rows_ += fmt::format("INSERT INTO NVTX_EVENTS VALUES ({}, {}, 59, '{}', {});", span.start,
                         span.end, name, kProcess + thread);
  }

  void kernel(std::string_view name, Ns launch, Ns duration) {
    rows_ += fmt::format(
        "INSERT INTO StringIds VALUES ({0}, '{1}');"
        "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES ({2}, {2} + 500, {4} + 1, {0});"
        "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (9000, 9000 + {3}, 0, {4}, {0}, {0});",
        ++kernels_, name, launch, duration, kProcess);
  }

  Analysed compareWith(std::vector<RankProfile> npus, Settings settings = {}) const {
    const TempDir folder;
    auto database = sqlite::Database::createForLoading(folder / "gpu.sqlite");
    database.execute(kTables + rows_);
    database.close();
    settings.options.add("baseline_profiling_path", folder / "gpu.sqlite");
    return analyse("calibrate_npu_gpu", std::move(npus), std::move(settings));
  }

 private:
  static constexpr std::int64_t kProcess = 77 << 24;
  static constexpr const char* kTables =
      "CREATE TABLE StringIds (id, value);"
      "CREATE TABLE NVTX_EVENTS (start, end, eventType, text, globalTid);"
      "CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId);"
      "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL "
      "(start, end, deviceId, globalPid, correlationId, demangledName);";

  std::string rows_;
  int kernels_ = 0;
};

Baseline gpuModel() {
  Baseline gpu;
  gpu.range("QwenLayer", {0, 100});
  gpu.range("step", {1, 99});
  gpu.range("Linear", {10, 40});
  gpu.range("RMSNorm", {5, 45}, 2);
  gpu.range("aten::mm, op_id = 1", {11, 30});
  gpu.kernel("splitK", 11, 1000);
  gpu.kernel("gemm", 12, 2000);
  gpu.kernel("gemm", 13, 3000);
  gpu.kernel("ncclAllReduce", 30, 2000);
  gpu.range("SelfAttention", {50, 60});
  gpu.kernel("flash", 55, 2000);
  gpu.kernel("unowned", 200, 5000);
  return gpu;
}

std::vector<RankProfile> npuModel(int id = 0) {
  RankSketch npu(id);
  npu.range("Module", "QwenLayer", {0, 100});
  npu.range("Module", "AscendLinear", {10, 40});
  npu.opWithKernel("mm", {11, 12}, 12000);
  npu.range("Module", "SelfAttn", {50, 60});
  npu.opWithKernel("fa", {51, 52}, 3000);
  npu.range("Module", "Head", {200, 210});
  npu.opWithKernel("head", {201, 202}, 5000);
  return finished(npu);
}

TEST(CalibrateNpuGpu, LinesUpModulesByPathAndOpsByTime) {
  const Analysed result = gpuModel().compareWith(npuModel());
  EXPECT_THAT(
      result.rows(kReport),
      ElementsAre(RowIs("", "Head", "", "Head", " ", "head", 1, "khead", 5, "25.00%", 5, " ", kNull,
                        " ", kNull, " ", kNull, " ", kNull),
                  RowIs("QwenLayer", "Linear", "QwenLayer", "AscendLinear", "rule", "mm", 1, "kmm",
                        12, "60.00%", 12, "aten::mm", 3, "gemm, splitK", 6, "60.00%", 2, "1.50", 4),
                  RowIs("QwenLayer", "Linear", "QwenLayer", "Linear", " ", " ", kNull, " ", kNull,
                        " ", kNull, "None", 1, "ncclAllReduce", 2, "20.00%", 2, "1.50", 4),
                  RowIs("QwenLayer", "SelfAttention", "QwenLayer", "SelfAttn", "fuzzy", "fa", 1,
                        "kfa", 3, "15.00%", 3, "None", 1, "flash", 2, "20.00%", 2, "1.50", 1)));
  EXPECT_FALSE(result.has("NPUProfileRank0"));
  EXPECT_EQ(result.summary.at(0), "calibrate_npu_gpu: 2 modules match on 1 ranks");
}

TEST(CalibrateNpuGpu, UsesTheThresholdThatItIsGiven) {
  // `QwenLayer/SelfAttn` and `QwenLayer/SelfAttention` match in 18 of 18 and 23 bytes: 0.878.
  const auto matchTypes = [](const char* threshold) {
    const Settings settings = withOptions({{"fuzzy_threshold", threshold}});
    return gpuModel().compareWith(npuModel(), settings).rows(kReport, {"Match Type"});
  };
  EXPECT_THAT(matchTypes("0.87"), Contains(RowIs("fuzzy")));
  EXPECT_THAT(matchTypes("0.88"), Not(Contains(RowIs("fuzzy"))));
  EXPECT_THAT(gpuModel().compareWith(npuModel(), withOptions({{"fuzzy_threshold", "80"}})).failure,
              HasSubstr("from 0 to 1"));
}

TEST(CalibrateNpuGpu, TakesOtherModuleWordsAndWritesEachSide) {
  const Analysed result = gpuModel().compareWith(
      npuModel(), withOptions({{"module_words", "step"}, {"dump_intermediate_results", "true"}}));
  EXPECT_THAT(result.rows("GPUProfileRank0"),
              ElementsAre(RowIs("", "step", "None", 2, "flash, ncclAllReduce", 4, 2),
                          RowIs("", "step", "aten::mm", 3, "gemm, splitK", 6, 2)));
  EXPECT_EQ(result.table("NPUProfileRank0").rowCount(), 3);
}

TEST(CalibrateNpuGpu, NamesWhatEitherSideLacks) {
  const TempDir folder;
  const Settings absent = withOptions({{"baseline_profiling_path", folder / "absent.sqlite"}});
  EXPECT_THAT(analyse("calibrate_npu_gpu", npuModel(), absent).failure,
              HasSubstr("give --baseline_profiling_path"));
  const Settings empty = withOptions({{"baseline_profiling_path", folder.path()}});
  EXPECT_THAT(analyse("calibrate_npu_gpu", npuModel(), empty).failure,
              HasSubstr("give --baseline_profiling_path"));
  EXPECT_THAT(gpuModel().compareWith(npuModel(), withOptions({{"module_words", "Conv"}})).failure,
              HasSubstr("named like Conv"));
  EXPECT_THAT(gpuModel().compareWith(npuModel(5)).failure, HasSubstr("same number as rank 5"));
  EXPECT_THAT(gpuModel().compareWith(finished(RankSketch(0))).failure, HasSubstr("`Module`"));
}

TEST(CalibrateNpuGpu, ReadsARealExport) {
  REQUIRE_SHARED_DATA();
  const Settings settings =
      withOptions({{"baseline_profiling_path", sharedPath("data/gpu/nsys-2gpu.sqlite")},
                   {"module_words", "FlashAttnFunc"},
                   {"dump_intermediate_results", "true"}});
  const Rows rows =
      analyse("calibrate_npu_gpu", npuModel(), settings)
          .rows("GPUProfileRank0", {"Op Name", "Op Count", "Total Kernel Duration(us)"});
  double kernels = 0;
  double us = 0;
  for (const Values& row : rows) {
    EXPECT_EQ(row[0], "flash_attn::_flash_attn_forward");
    kernels += row[1].number();
    us += row[2].number();
  }
  // Counted in SQL, joining kernels to their runtime calls by process and correlation id.
  EXPECT_EQ(kernels, 30);
  EXPECT_NEAR(us, 120358.06, 1e-6);
}

TEST(Similarity, AgreesWithPythonsDifflib) {
  EXPECT_DOUBLE_EQ(recipes::similarity("WIKIMEDIA", "WIKIMANIA"), 14.0 / 18);
  EXPECT_DOUBLE_EQ(recipes::similarity("GESTALT PATTERN MATCHING", "GESTALT PRACTICE"), 24.0 / 40);
  EXPECT_DOUBLE_EQ(recipes::similarity("GESTALT PRACTICE", "GESTALT PATTERN MATCHING"), 26.0 / 40);
  EXPECT_EQ(recipes::similarity("", ""), 1);
}

TEST(Similarity, PruningNeverChangesTheBestMatch) {
  EXPECT_TRUE(rc::check([] {
    const auto word =
        rc::gen::resize(8, rc::gen::container<std::string>(rc::gen::inRange('a', 'd')));
    const std::string name = *word;
    const auto candidates = *rc::gen::container<std::vector<std::string>>(6, word);
    const double threshold = *rc::gen::inRange(0, 11) / 10.0;
    std::pair<double, std::string> best;
    for (const std::string& candidate : candidates) {
      best = std::max(best, {recipes::similarity(candidate, name), candidate});
    }
    const std::vector<std::string_view> views(candidates.begin(), candidates.end());
    RC_ASSERT(std::string(recipes::mostSimilar(name, views, threshold).value_or("none")) ==
              (best.first >= threshold ? best.second : "none"));
  }));
}

}  // namespace
}  // namespace rankscope::testing
