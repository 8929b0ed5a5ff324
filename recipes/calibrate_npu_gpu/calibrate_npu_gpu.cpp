// The modules of a model on NPUs, beside the same model's in an Nsight Systems profile of GPUs.
#include <algorithm>
#include <map>

#include "rankscope/phases.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "recipes/calibrate_npu_gpu/reports.hpp"
#include "recipes/modules/module_rows.hpp"

namespace rankscope::recipes {
namespace {

constexpr const char* kRecipe = "calibrate_npu_gpu";
constexpr const char* kGpuSide = "gpu_op_times";

const OptionSpec kModuleWords{"module_words", OptionType::Text,
                              "An NVTX range is a module if its name contains one of these",
                              "Qwen,Attention,Linear,RMSNorm,Embedding,Sampler,Logits"};

std::vector<std::string> moduleWordsOf(const Settings& settings) {
  const std::string list = settings.options.text(kModuleWords.name);
  std::vector<std::string> words;
  for (const std::string_view word : split(list, ',')) {
    if (!words.emplace_back(trimmed(word)).empty()) continue;
    throw UsageError(
        tr("--module_words '{}' has an empty word", "--module_words '{}' 含有空词", list),
        tr("separate words by ',', as in 'Attention,MLP'", "请用 ',' 分隔，例如 'Attention,MLP'"));
  }
  return words;
}

using OpTimesByRank = std::map<int, OpTimes>;

/// Leaves out the ranks without any.
OpTimesByRank withoutEmpty(OpTimesByRank byRank) {
  std::erase_if(byRank, [](const auto& entry) { return entry.second.empty(); });
  return byRank;
}

/// Runs on the baseline, where each GPU is a rank.
class GpuSide final : public Analysis {
 public:
  explicit GpuSide(const Settings& settings) : moduleWords_(moduleWordsOf(settings)) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    out.toRoot(gpuOpTimes(rank, moduleWords_));
  }
  void reduce(Cluster& cluster) override {
    for (const Message& summary : cluster.summaries())
      byRank_[summary.rank] = summary.as<OpTimes>();
    byRank_ = withoutEmpty(std::move(byRank_));
  }

  const OpTimesByRank& byRank() const { return byRank_; }

 private:
  std::vector<std::string> moduleWords_;
  OpTimesByRank byRank_;
};

/// The matched modules' time over all ranks.
class Totals {
 public:
  void add(std::span<const PairedModule> modules) {
    for (const PairedModule& module : modules) {
      if (!module.isMatched()) continue;
      byPath_[module.path].first += module.npuUs;
      byPath_[module.path].second += module.gpuUs;
    }
  }

  void say(std::size_t ranks, Cluster& cluster) const {
    std::vector<std::pair<std::string, Times>> modules(byPath_.begin(), byPath_.end());
    std::ranges::stable_sort(
        modules, {}, [](const auto& module) { return module.second.second - module.second.first; });
    cluster.say(tr("calibrate_npu_gpu: {} modules match on {} ranks",
                   "calibrate_npu_gpu：匹配到 {} 个模块（{} 个 rank）", modules.size(), ranks));
    for (const auto& [path, us] : leading(modules)) {
      cluster.say(tr("  {}: {:.1f} us on NPUs, {:.1f} us on GPUs",
                     "  {}：NPU {:.1f} us，GPU {:.1f} us", path, us.first, us.second));
    }
  }

 private:
  using Times = std::pair<double, double>;  ///< NPU and GPU, in us
  std::map<std::string, Times> byPath_;
};

/// `map` reads nothing: only the ranks that the baseline has too are worth reading.
class CalibrateNpuGpu final : public Analysis {
 public:
  explicit CalibrateNpuGpu(const Settings& settings)
      : baseline_{.input = settings.options.text("baseline_profiling_path"),
                  .force = settings.force,
                  .options = settings.options},
        threshold_(settings.options.share("fuzzy_threshold")),
        withPlatformReports_(settings.options.flag("dump_intermediate_results")) {
    moduleWordsOf(settings);  // refuses a wrong list before anything is read
  }

  void reduce(Cluster& cluster) override {
    const OpTimesByRank gpus = readBaseline(cluster);
    const OpTimesByRank npus = readCounterparts(gpus, cluster);
    Totals totals;
    for (const auto& [rank, npu] : npus) {
      const OpTimes& gpu = gpus.at(rank);
      const std::vector<PairedModule> modules = pairModules(npu, gpu, threshold_);
      totals.add(modules);
      cluster.emit(comparisonReport(rank, modules));
      if (!withPlatformReports_) continue;
      cluster.emit(platformReport(Platform::Npu, rank, npu));
      cluster.emit(platformReport(Platform::Gpu, rank, gpu));
    }
    totals.say(npus.size(), cluster);
  }

 private:
  Finding analyseBaseline(Cluster& cluster) const {
    try {
      return cluster.analyseOther(baseline_, kGpuSide);
    } catch (const ResourceError&) {
      throw;
    } catch (const Error& failure) {  // its remedy would send the user to -d
      throw UsageError(
          tr("there is no GPU profile here: {}", "此处没有 GPU 性能数据：{}", failure.cause()),
          tr("give --baseline_profiling_path an SQLite export of Nsight Systems",
             "请为 --baseline_profiling_path 指定 Nsight Systems 导出的 SQLite 文件"),
          baseline_.input);
    }
  }

  OpTimesByRank readBaseline(Cluster& cluster) const {
    const Finding finding = analyseBaseline(cluster);
    const auto* side = finding.as<GpuSide>();
    if (side != nullptr && !side->byRank().empty()) return side->byRank();
    throw CannotRun(tr("the baseline has no kernels inside NVTX ranges named like {}",
                       "基线中没有位于名称含 {} 的 NVTX 区间内的算子",
                       baseline_.options.text(kModuleWords.name)),
                    tr("give an SQLite export of `nsys profile --trace=cuda,nvtx`, and the names "
                       "of its modules in --module_words",
                       "请提供 `nsys profile --trace=cuda,nvtx` 导出的 SQLite 文件，并用 "
                       "--module_words 指定其模块名"),
                    baseline_.input);
  }

  OpTimesByRank readCounterparts(const OpTimesByRank& gpus, Cluster& cluster) const {
    std::vector<int> paired;
    std::vector<int> unpaired;
    for (const RankInfo& rank : cluster.ranks()) {
      (gpus.contains(rank.rank) ? paired : unpaired).push_back(rank.rank);
    }
    const Text alone = tr("the baseline has no GPU of the same number as rank {}",
                          "基线中没有与 rank {} 编号相同的 GPU", rankRanges(unpaired));
    if (paired.empty())
      throw CannotRun(alone, tr("profile the same ranks on both", "请在两侧采集相同的 rank"));
    if (!unpaired.empty()) cluster.notify({.severity = Severity::Note, .cause = alone});

    OpTimesByRank npus = withoutEmpty(readNpus_.run(cluster, paired, kModuleNeeds | kModuleWants));
    if (npus.empty()) throw noModules().obstacle();
    for (const int rank : paired) {
      if (!npus.contains(rank)) cluster.notify(noModules().warning(kRecipe, rank));
    }
    return npus;
  }

  Settings baseline_;
  double threshold_;
  bool withPlatformReports_;
  Revisit<OpTimes()> readNpus_{
      *this, [](const RankProfile& rank, WorkerEmitter& /*out*/) { return npuOpTimes(rank); }};
};

const Registration<GpuSide> gpuSide({
    .name = kGpuSide,
    .needs = Part::Marks | Part::CannCalls,
    .wants = Part::Kernels | Part::CommOps,
    .options = {kModuleWords},
});

const Registration<CalibrateNpuGpu> registration({
    .name = kRecipe,
    .category = "Breakdown",
    .summary = "Device time by module and op, beside that of a GPU profile of the same model",
    .options = {{.name = "baseline_profiling_path",
                 .help = "The GPU profile: an SQLite export of Nsight Systems",
                 .required = true},
                {"fuzzy_threshold", OptionType::Real,
                 "The least similarity, from 0 to 1, at which unequal module paths match", "0.8"},
                {"dump_intermediate_results", OptionType::Flag, "Also write each platform's table"},
                kModuleWords},
    .tables = calibrationTables(),
});

}  // namespace
}  // namespace rankscope::recipes
