#include "inspection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/registry.hpp"
#include "model/job_size.hpp"
#include "model/modes.hpp"
#include "model/rank_list.hpp"
#include "rankscope/strings.hpp"
#include "run/selection.hpp"

namespace rankscope::cli {
namespace {

using input::Probe;
using Probes = std::span<const Probe>;
using Lines = std::vector<Text>;

constexpr std::size_t kLongestList = 16;
constexpr std::size_t kLineWidth = 96;

std::vector<int> ranksWhere(Probes probes, const auto& holds) {
  std::vector<int> ranks;
  for (const Probe& probe : probes) {
    if (holds(probe)) ranks.push_back(probe.info.rank);
  }
  return ranks;
}

/// A line for each distinct `trait`, with the ranks that have it. An empty trait is left out.
Lines linesByTrait(Probes probes, const auto& trait) {
  std::map<std::string, std::size_t> places;
  std::vector<std::pair<Text, std::vector<int>>> groups;
  for (const Probe& probe : probes) {
    const Text own = trait(probe.info);
    if (own.empty()) continue;
    const auto [place, isNew] = places.emplace(own.en, groups.size());
    if (isNew) groups.push_back({own, {}});
    groups[place->second].second.push_back(probe.info.rank);
  }
  Lines lines;
  for (const auto& [text, ranks] : groups)
    lines.push_back(tr("{}: {}", "{}：{}", describeRanks(ranks), text));
  return lines;
}

Text kindOf(const RankInfo& rank) {
  Text kind = Text::verbatim(fmt::format("{} {}", nameOf(rank.producer), nameOf(rank.format)));
  kind += rank.level == Level::Unknown ? tr(", level unknown", "，级别未知")
                                       : tr(", {}", "，{}", nameOf(rank.level));
  const std::vector<int> steps(rank.steps.begin(), rank.steps.end());
  kind += steps.empty() ? tr(", no step marks", "，无迭代标记")
                        : tr(", step{1} {0}", "，迭代 {0}{1:.0}", rankRanges(steps),
                             steps.size() == 1 ? "" : "s");
  if (!rank.cannVersion.empty()) kind += tr(", CANN {}", "，CANN {}", rank.cannVersion);
  return kind;
}

Lines cutShort(Lines lines, bool eachRank) {
  if (eachRank || lines.size() <= kLongestList) return lines;
  const std::size_t more = lines.size() - kLongestList / 2;
  lines.resize(kLongestList / 2);
  lines.push_back(
      tr("and {} more; --each_rank lists them", "另有 {} 项，可用 --each_rank 列出", more));
  return lines;
}

Lines ranksWithoutDump(Probes probes) {
  const auto hasDump = [&](int rank) {
    return std::ranges::binary_search(probes, rank, {},
                                      [](const Probe& probe) { return probe.info.rank; });
  };
  const std::vector<int> absent =
      absentRanks(std::ranges::max_element(probes, {}, &Probe::jobSize)->jobSize, hasDump);
  if (absent.empty()) return {};
  return {tr("{}: no dump", "{}：没有数据", describeRanks(absent))};
}

/// What the analyses would read, in the order of `Part`.
std::vector<Part> partsInUse() {
  Parts parts;
  for (const AnalysisInfo* info : allAnalyses()) parts |= info->needs | info->wants;
  return parts.dataParts();
}

Lines whatIsMissing(Probes probes) {
  Lines lines = ranksWithoutDump(probes);
  for (const Part part : partsInUse()) {
    const std::vector<int> ranks = ranksWhere(probes, [&](const Probe& probe) {
      return !(probe.info.present | probe.perhaps).has(part);
    });
    if (ranks.empty()) continue;
    const Text who =
        ranks.size() == probes.size() ? tr("all ranks", "所有 rank") : describeRanks(ranks);
    lines.push_back(tr("{}: no {}; {}", "{}：没有{}；{}", who, nameOf(part), settingFor(part)));
  }
  return lines;
}

/// The values of `-m`, with what each cannot do without.
std::vector<std::pair<std::string, Parts>> modes() {
  std::vector<std::pair<std::string, Parts>> all{
      {kAllMode, Part::StepTimes}, {kTimeMode, Part::OpSummaries}, {kMatrixMode, Part::Links}};
  for (const AnalysisInfo* info : allRecipes()) all.emplace_back(info->name, info->needs);
  return all;
}

Text verdictOn(Parts needs, Probes probes) {
  const auto ranksWith = [&](auto partsOf) {
    return ranksWhere(probes, [&](const Probe& probe) {
      return needs.without(partsOf(probe)).dataParts().empty();
    });
  };
  const std::vector<int> sure = ranksWith([](const Probe& probe) { return probe.info.present; });
  if (sure.size() == probes.size()) return tr("Possible", "可以运行");
  if (!sure.empty()) return tr("Possible for {}", "可对 {} 运行", describeRanks(sure));
  if (!ranksWith([](const Probe& probe) { return probe.info.present | probe.perhaps; }).empty()) {
    return tr("Possible if the traces hold their events", "trace 中有相应事件时可以运行");
  }
  const Probe& first = probes.front();
  const Part lacking = needs.without(first.info.present | first.perhaps).dataParts().front();
  return tr("Not possible without {}", "缺少{}，无法运行", nameOf(lacking));
}

Lines whatCanRun(Probes probes) {
  std::vector<Lines> paragraphs;
  for (const auto& [mode, needs] : modes()) {
    const Text heading = verdictOn(needs, probes) + tr(":", "：");
    auto found = std::ranges::find(paragraphs, heading, [](const Lines& each) { return each[0]; });
    Lines& paragraph = found != paragraphs.end() ? *found : paragraphs.emplace_back(Lines{heading});
    if (paragraph.size() == 1 || paragraph.back().en.size() + mode.size() > kLineWidth) {
      paragraph.push_back(Text::verbatim(" "));
    }
    paragraph.back() += Text::verbatim(" " + mode);
  }
  Lines lines;
  for (const Lines& paragraph : paragraphs)
    lines.insert(lines.end(), paragraph.begin(), paragraph.end());
  return lines;
}

}  // namespace

Lines describeCaptures(const engine::Captures& captures) {
  if (captures.all.size() == 1) return {};
  Lines lines{
      tr("Found {} captures, oldest first", "找到 {} 次采集，从早到晚排列", captures.all.size())};
  for (std::size_t i = 0; i < captures.all.size(); ++i) {
    lines.push_back(tr("  {}. {}", "  {}. {}", i + 1, describe(captures.all[i].label)));
    if (captures.all[i].catalog.empty()) lines.back() += tr(" (not parsed yet)", "（尚未解析）");
    if (i == captures.chosen) lines.back() += tr(" (shown below)", "（详见下文）");
  }
  lines.emplace_back();
  return lines;
}

Lines describeDumps(Probes probes, bool eachRank) {
  Lines lines{tr("Found {0} rank{1}", "找到 {0} 个 rank{1:.0}", probes.size(),
                 probes.size() == 1 ? "" : "s")};
  const auto addIndented = [&](const Lines& body) {
    for (const Text& line : body) lines.push_back(Text::verbatim("  ") + line);
  };
  const auto addSection = [&](const Text& heading, const Lines& body) {
    if (body.empty()) return;
    lines.insert(lines.end(), {Text(), heading});
    addIndented(body);
  };
  const auto host = [](const RankInfo& rank) { return Text::verbatim(rank.hostName); };
  const auto place = [](const RankInfo& rank) {
    if (rank.devices.empty()) return Text::verbatim(rank.path);
    return tr("{} (device {})", "{}（device {}）", rank.path, rankRanges(rank.devices));
  };
  addIndented(cutShort(linesByTrait(probes, kindOf), eachRank));
  addSection(tr("Hosts", "主机"), cutShort(linesByTrait(probes, host), eachRank));
  addSection(tr("Dumps", "数据"), cutShort(linesByTrait(probes, place), eachRank));
  addSection(tr("Missing", "缺少"), whatIsMissing(probes));
  addSection(tr("Analyses (rankscope cluster -m NAME)", "分析（rankscope cluster -m 名称）"),
             whatCanRun(probes));
  return lines;
}

}  // namespace rankscope::cli
