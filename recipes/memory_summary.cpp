// Each rank's peak memory beside that of its pipeline stage, and the operators that hold it.
#include <algorithm>
#include <map>

#include "rankscope/columns.hpp"
#include "rankscope/memory_use.hpp"
#include "rankscope/operators.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::recipes {
namespace {

/// An outlier holds this much more than the usual rank of its stage.
constexpr double kOutlierExcess = 0.05;
constexpr const char* kEarlier = "(allocated before the capture)";
constexpr const char* kOthers = "(other operators)";

Column sizeColumn(std::string name, std::string meaning) {
  return {std::move(name), ColumnType::Real, "MiB", std::move(meaning)};
}

const Schema kSummary = declareTable({
    .name = "MemorySummary",
    .meaning = "A rank; the outliers come first",
    .columns = {rankColumn("rank"),
                {"stage", ColumnType::Integer, "", "Its pipeline stage, if the job has stages"},
                sizeColumn("peakAllocated", "The most that tensors took"),
                sizeColumn("peakReserved", "The most that the allocator took from the device"),
                sizeColumn("peakOfProcess", "The same with CANN's and HCCL's memory, if recorded"),
                {"fragmentation", ColumnType::Real, "%",
                 "The part of peakReserved that peakAllocated leaves unused"},
                {"releases", ColumnType::Integer, "",
                 "How often cached memory went back to the device, as before a retry"},
                {"excess", ColumnType::Real, "%",
                 "By how much either peak exceeds the lower median of its stage; null if it is "
                 "alone there"},
                {"isOutlier", ColumnType::Integer, "", "1 if that is over 5%"}},
    .textFile = "MemorySummary/memory_summary.csv",
    .plotted = "peakAllocated",
});

const Schema kHolders = declareTable({
    .name = "MemoryPeakHolders",
    .meaning = "An operator whose blocks were held at a rank's peak",
    .columns = {rankColumn("rank"),
                {"operator", ColumnType::Text, "", "The outermost operator that allocated them"},
                {"blocks", ColumnType::Integer, "", "How many; null for the earlier ones"},
                sizeColumn("size", "Their size"),
                {"share", ColumnType::Real, "%", "Of peakAllocated"}},
    .textFile = "MemorySummary/memory_peak_holders.csv",
    .plotted = "size",
});

struct Holder {
  std::string name;
  std::int64_t blocks = 0;
  std::int64_t bytes = 0;

  void serialize(auto& archive) { archive(name, blocks, bytes); }
};

struct RankMemory {
  MemoryUse use;
  std::vector<Holder> holders;  ///< largest first; they add up to the peak
  int rank = 0;
  int stage = -1;
  std::optional<double> excess{};  ///< absent if no other rank of its stage has records

  bool isOutlier() const { return excess > kOutlierExcess; }
  void serialize(auto& archive) { archive(use, holders); }
};

bool isHeldAtPeak(const Allocation& block, const MemoryUse& use) {
  return block.device == use.device && block.bytes > 0 && block.allocatedAt &&
         *block.allocatedAt <= use.peakTime &&
         (!block.releasedAt || *block.releasedAt > use.peakTime);
}

std::vector<Holder> holdersOf(const RankProfile& rank, const MemoryUse& use, std::size_t limit) {
  if (rank.allocations.empty()) return {};
  const std::vector<Row> calls = allocatingOperators(rank);
  const std::vector<Row> outermost = outermostOperators(rank, nestEvents(rank.frameworkCalls));
  std::map<std::string_view, Holder> byName;
  Holder rest{kOthers};
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const Allocation& block = rank.allocations[i];
    if (!isHeldAtPeak(block, use)) continue;
    const Symbol name =
        calls[i] == kNoRow ? block.name : rank.frameworkCalls[outermost[calls[i]]].name;
    for (Holder* holder : {&rest, &byName[name.viewOr("(unnamed)")]}) {
      ++holder->blocks;
      holder->bytes += block.bytes;
    }
  }
  const Holder earlier{kEarlier, 0, use.peakAllocated - rest.bytes};
  std::vector<Holder> holders;
  holders.reserve(byName.size());
  for (const auto& [name, sum] : byName)
    holders.push_back({std::string(name), sum.blocks, sum.bytes});
  keepLargest(holders, limit, &Holder::bytes);
  for (const Holder& holder : holders) {
    rest.blocks -= holder.blocks;
    rest.bytes -= holder.bytes;
  }
  for (const Holder& holder : {rest, earlier}) {
    if (holder.bytes > 0) holders.push_back(holder);
  }
  return holders;
}

/// Stages hold different layers and numbers of microbatches, so only ranks of one stage compare.
void measureExcess(std::vector<RankMemory>& ranks) {
  for (const auto peak : {&MemoryUse::peakAllocated, &MemoryUse::peakReserved}) {
    std::map<int, std::vector<std::int64_t>> byStage;
    for (const RankMemory& each : ranks) byStage[each.stage].push_back(each.use.*peak);
    for (auto& [stage, peaks] : byStage) std::ranges::sort(peaks);
    for (RankMemory& each : ranks) {
      const std::vector<std::int64_t>& peaks = byStage[each.stage];
      const auto usual = static_cast<double>(peaks[(peaks.size() - 1) / 2]);
      if (peaks.size() < 2 || usual <= 0) continue;
      each.excess =
          std::max(each.excess.value_or(0), static_cast<double>(each.use.*peak) / usual - 1);
    }
  }
}

class MemorySummary final : public Analysis {
 public:
  explicit MemorySummary(const Settings& settings) : limit_(settings.options.positive("top_num")) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    if (const std::optional<MemoryUse> use = memoryUseOf(rank)) {
      return out.toRoot(RankMemory{*use, holdersOf(rank, *use, limit_)});
    }
    out.notify({.rank = rank.info.rank,
                .cause = tr("left out of memory_summary: the allocator's totals were not recorded",
                            "未计入 memory_summary：没有记录分配器的总量"),
                .remedy = settingFor(Part::Memory)});
  }

  void reduce(Cluster& cluster) override {
    std::vector<RankMemory> ranks;
    for (const Message& message : cluster.summaries()) {
      RankMemory& each = ranks.emplace_back(message.as<RankMemory>());
      each.rank = message.rank;
      each.stage = topologyOf(cluster).placements.at(message.rank).stage;
    }
    if (ranks.empty()) {
      throw CannotRun(tr("no rank recorded its memory", "没有 rank 记录内存数据"),
                      settingFor(Part::Memory));
    }
    measureExcess(ranks);
    std::ranges::stable_sort(ranks, std::greater(), [](const RankMemory& each) {
      return std::pair(each.isOutlier() ? each.excess : 0.0, each.use.peakAllocated);
    });
    emitTables(ranks, cluster);
    say(ranks, cluster);
  }

 private:
  static void emitTables(const std::vector<RankMemory>& ranks, Cluster& cluster) {
    Table summary(kSummary);
    Table holders(kHolders);
    for (const RankMemory& each : ranks) {
      const MemoryUse& use = each.use;
      summary.add(each.rank, each.stage < 0 ? Cell() : Cell(each.stage),
                  mebibytes(use.peakAllocated), mebibytes(use.peakReserved),
                  use.peakOfProcess ? Cell(mebibytes(*use.peakOfProcess)) : Cell(),
                  100 * use.fragmentation(), use.releases,
                  each.excess ? Cell(100 * *each.excess) : Cell(), each.isOutlier() ? 1 : 0);
      for (const Holder& holder : each.holders) {
        holders.add(each.rank, holder.name, holder.blocks > 0 ? Cell(holder.blocks) : Cell(),
                    mebibytes(holder.bytes),
                    100 * mebibytes(holder.bytes) / mebibytes(use.peakAllocated));
      }
    }
    cluster.emit(std::move(summary));
    cluster.emit(std::move(holders));
  }

  static void say(const std::vector<RankMemory>& ranks, Cluster& cluster) {
    const auto compared = std::ranges::count_if(
        ranks, [](const RankMemory& each) { return each.excess.has_value(); });
    cluster.say(
        compared == 0
            ? tr("memory_summary: no stage has two ranks to compare",
                 "memory_summary：没有哪个流水线阶段有两个可比对的 rank")
            : tr("memory_summary: {} of {} ranks hold over {:g}% more than is usual in their stage",
                 "memory_summary：{} 个 rank（共 {} 个）的内存比同阶段的通常值高 {:g}% 以上",
                 std::ranges::count_if(ranks, &RankMemory::isOutlier), compared,
                 100 * kOutlierExcess));
    for (const RankMemory& each : leading(ranks)) {
      cluster.say(tr("  rank {}{}: {}", "  rank {}{}：{}", each.rank,
                     each.isOutlier()
                         ? tr(" (+{:.0f}%)", "（+{:.0f}%）", 100 * each.excess.value_or(0))
                         : Text(),
                     describe(each.use)));
      if (each.holders.empty() || each.holders[0].name == kEarlier) continue;
      cluster.say(tr("    of the operators, {} holds most: {:.2f} GiB",
                     "    算子中 {} 占用最多：{:.2f} GiB", each.holders[0].name,
                     gibibytes(each.holders[0].bytes)));
    }
  }

  std::size_t limit_;
};

const Registration<MemorySummary> registration({
    .name = "memory_summary",
    .category = "Computation",
    .summary = "Each rank's peak memory, its fragmentation, and the operators that hold the peak",
    .needs = Part::Memory,
    .wants = Part::FrameworkCalls,
    .options = {{"top_num", OptionType::Integer, "How many operators to name for each rank", "15"}},
    .tables = {kSummary, kHolders},
    .after = {kTopology},
});

}  // namespace
}  // namespace rankscope::recipes
