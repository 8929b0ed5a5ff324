#include "engine/rank_checks.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "engine/views.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::engine {
namespace {

std::string stepList(const auto& steps) {
  const std::vector<int> numbers(steps.begin(), steps.end());
  return rankRanges(numbers);
}

/// `trait` describes a rank, or is empty if that is not known of it.
void warnOfMinority(std::span<const RankInfo> ranks, const auto& trait, const Text& remedy,
                    std::vector<Notice>& notices) {
  std::map<std::string, std::size_t> counts;
  Text usual;
  for (const RankInfo& rank : ranks) {
    const Text own = trait(rank);
    if (own.empty()) continue;
    const std::size_t count = ++counts[own.en];
    if (usual.empty() || count > counts[usual.en]) usual = own;
  }
  if (counts.size() < 2) return;
  for (const RankInfo& rank : ranks) {
    const Text own = trait(rank);
    if (own.empty() || own == usual) continue;
    notices.push_back(
        {.rank = rank.rank,
         .cause = tr("{}, where others have {}, so it is analysed as far as that goes",
                     "为{}，而其他 rank 为{}，仅按现有数据分析", own, usual),
         .remedy = remedy});
  }
}

void checkStep(std::span<const RankInfo> ranks, StepId step) {
  std::set<StepId> steps;
  for (const RankInfo& rank : ranks) steps.insert(rank.steps.begin(), rank.steps.end());
  if (steps.contains(step)) return;
  throw Error(
      tr("the dumps have no step {}", "数据中没有迭代 {}", step),
      steps.empty()
          ? tr("they have no step marks: leave out --step_id", "数据没有迭代标记，请去掉 --step_id")
          : tr("give --step_id one of {}", "请从 {} 中选择 --step_id", stepList(steps)));
}

std::string canonical(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(path, ignored);
}

bool areSingleDumps(const std::vector<std::string>& inputs, std::span<const RankInfo> ranks) {
  return std::ranges::all_of(inputs, [&](const std::string& input) {
    return std::ranges::any_of(
        ranks.first(std::min(ranks.size(), inputs.size())),
        [&](const RankInfo& rank) { return isWithin(canonical(input), canonical(rank.path)); });
  });
}

}  // namespace

void checkRanks(std::span<const RankInfo> ranks, const Settings& settings,
                std::vector<Notice>& notices) {
  if (ranks.empty()) {
    throw Error(tr("no rank's files could be read", "所有 rank 的文件均无法读取"),
                tr("see the warnings above", "请查看上方的警告"));
  }
  if (settings.step) checkStep(ranks, *settings.step);

  const Text remedy = tr("profile all ranks with the same settings", "请用相同的设置采集所有 rank");
  const auto format = [](const RankInfo& rank) {
    return tr("{} files", " {} 格式", nameOf(rank.format));
  };
  const auto level = [](const RankInfo& rank) {
    return rank.level == Level::Unknown ? Text() : tr("{}", " {}", nameOf(rank.level));
  };
  const auto steps = [](const RankInfo& rank) {
    if (!rank.steps.empty()) return tr("steps {}", "迭代 {}", stepList(rank.steps));
    return rank.present.empty() ? Text() : tr("no step marks", "无迭代标记");
  };
  warnOfMinority(ranks, format, remedy, notices);
  warnOfMinority(ranks, level, remedy, notices);
  warnOfMinority(ranks, steps, remedy, notices);
}

void warnOfAbsentRanks(std::span<const RankInfo> ranks, std::int64_t jobSize,
                       const Settings& settings, std::vector<Notice>& notices) {
  if (!settings.ranks.empty() || areSingleDumps(settings.inputs(), ranks)) return;
  std::set<int> accountedFor;
  for (const RankInfo& rank : ranks) accountedFor.insert(rank.rank);
  for (const Notice& notice : notices) {
    if (notice.rank) accountedFor.insert(*notice.rank);
  }
  for (const int rank :
       absentRanks(jobSize, [&](int each) { return accountedFor.contains(each); })) {
    notices.push_back({.rank = rank,
                       .file = settings.input,
                       .cause = tr("the dump is missing, so only the other ranks are analysed",
                                   "缺少数据，仅分析其余 rank"),
                       .remedy = tr("copy it there, or profile every rank",
                                    "请将其数据复制到该目录，或采集所有 rank")});
  }
}

}  // namespace rankscope::engine
