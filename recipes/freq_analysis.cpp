// Ranks whose AI Cores left their rated clock.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rankscope/columns.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::recipes {
namespace {

Schema frequencyTable(std::string name, std::string meaning, std::string textFile) {
  return declareTable({std::move(name),
                       std::move(meaning),
                       {rankColumn("rankId"),
                        {"aicoreFrequency", ColumnType::Text, "MHz",
                         "The frequencies that it ran at, ascending: `[800, 1800]`"}},
                       std::move(textFile)});
}

const Schema kFree =
    frequencyTable("FreeFrequencyRanks", "A rank that dropped to the idle clock of 800 MHz",
                   "FreqAnalysis/free_frequency_ranks.csv");
const Schema kAbnormal =
    frequencyTable("AbnormalFrequencyRanks", "A rank that ran at neither 1800 nor 800 MHz",
                   "FreqAnalysis/abnormal_frequency_ranks.csv");

class FreqAnalysis final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    std::set<int> seen;
    for (const FrequencySample& sample : rank.frequencies) seen.insert(sample.megahertz);
    out.toRoot(std::vector(seen.begin(), seen.end()));
  }

  void reduce(Cluster& cluster) override {
    Table free(kFree);
    Table abnormal(kAbnormal);
    std::vector<int> freeRanks;
    std::vector<int> abnormalRanks;
    for (const Message& message : cluster.summaries()) {
      const auto seen = message.as<std::vector<int>>();
      const auto count = [&](int megahertz) { return std::ranges::count(seen, megahertz); };
      const auto rated = count(FrequencySample::kRatedMegahertz);
      if (rated == std::ssize(seen)) continue;
      const bool isFree = rated + count(FrequencySample::kIdleMegahertz) == std::ssize(seen);
      (isFree ? free : abnormal).add(message.rank, fmt::format("[{}]", fmt::join(seen, ", ")));
      (isFree ? freeRanks : abnormalRanks).push_back(message.rank);
    }
    cluster.emit(std::move(free));
    cluster.emit(std::move(abnormal));

    const std::size_t total = cluster.summaries().size();
    cluster.say(tr("freq_analysis: {} of {} ranks stay at {} MHz",
                   "freq_analysis：{} 个 rank（共 {} 个）保持在 {} MHz",
                   total - freeRanks.size() - abnormalRanks.size(), total,
                   FrequencySample::kRatedMegahertz));
    if (!abnormalRanks.empty()) {
      cluster.say(
          tr("  abnormal clock: rank {}", "  频率异常：rank {}", rankRanges(abnormalRanks)));
    }
    if (!freeRanks.empty()) {
      cluster.say(tr("  idle at times: rank {}", "  出现空闲：rank {}", rankRanges(freeRanks)));
    }
  }
};

const Registration<FreqAnalysis> registration({
    .name = "freq_analysis",
    .category = "Computation",
    .summary = "Ranks whose AI Core clock dropped to idle or was throttled",
    .needs = Part::Frequencies,
    .tables = {kFree, kAbnormal},
});

}  // namespace
}  // namespace rankscope::recipes
