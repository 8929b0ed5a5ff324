// Ranks whose AI Cores left their rated clock.
#include <fmt/format.h>

#include <algorithm>
#include <map>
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
const Schema kAbnormal = frequencyTable("AbnormalFrequencyRanks",
                                        "A rank that ran at neither its rated clock nor 800 MHz",
                                        "FreqAnalysis/abnormal_frequency_ranks.csv");

struct Clocks {
  std::vector<int> seen;  ///< ascending
  int recordedRating = 0;

  void serialize(auto& archive) { archive(seen, recordedRating); }
};

/// For ranks that record none: the rating that most do, else the top clock that most reach.
int usualRating(const std::vector<Clocks>& ranks) {
  std::map<int, std::pair<int, int>> votes;
  for (const Clocks& rank : ranks) {
    if (rank.recordedRating > 0) ++votes[rank.recordedRating].first;
    if (rank.seen.back() > FrequencySample::kIdleMegahertz) ++votes[rank.seen.back()].second;
  }
  const auto weight = [](const auto& entry) { return std::pair(entry.second, entry.first); };
  return votes.empty() ? 0 : std::ranges::max_element(votes, {}, weight)->first;
}

class FreqAnalysis final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    std::set<int> seen;
    for (const FrequencySample& sample : rank.frequencies) seen.insert(sample.megahertz);
    if (seen.empty()) return;
    out.toRoot(Clocks{{seen.begin(), seen.end()},
                      static_cast<int>(rank.hardware.value_or(Hardware()).megahertz)});
  }

  void reduce(Cluster& cluster) override {
    Table free(kFree);
    Table abnormal(kAbnormal);
    std::vector<int> freeRanks;
    std::vector<int> abnormalRanks;
    std::vector<Clocks> ranks;
    for (const Message& message : cluster.summaries()) ranks.push_back(message.as<Clocks>());
    const int usual = usualRating(ranks);
    for (std::size_t i = 0; const Message& message : cluster.summaries()) {
      const Clocks& clocks = ranks[i++];
      const std::vector<int>& seen = clocks.seen;
      const auto count = [&](int megahertz) { return std::ranges::count(seen, megahertz); };
      const auto rated = count(clocks.recordedRating > 0 ? clocks.recordedRating : usual);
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
                   total - freeRanks.size() - abnormalRanks.size(), total, usual));
    if (std::ranges::count(ranks, 0, &Clocks::recordedRating) == std::ssize(ranks)) {
      cluster.say(tr("  the dumps record no rated clock; that is the top clock of most ranks",
                     "  数据中没有额定频率，该值是多数 rank 达到的最高频率"));
    }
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
    .wants = Part::Hardware,
    .tables = {kFree, kAbnormal},
});

}  // namespace
}  // namespace rankscope::recipes
