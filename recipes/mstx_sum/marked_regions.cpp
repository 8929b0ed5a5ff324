#include "recipes/mstx_sum/marked_regions.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "rankscope/nesting.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

constexpr std::string_view kStart = "_start";
constexpr std::string_view kStop = "_stop";
/// Deeper ranges keep their own names, so that the names do not outgrow the dump.
constexpr int kDeepestPath = 100;

StepId stepOf(const Mark& mark) {
  return mark.step == kNoStep ? 0 : mark.step;
}

std::optional<Ns> unrecorded(const RankProfile& rank, Part layer) {
  return rank.info.present.has(layer) ? std::nullopt : std::optional<Ns>(0);
}

MarkedRegion between(const RankProfile& rank, std::string_view name, const Mark& start,
                     const Mark& stop) {
  MarkedRegion region{std::string(name),
                      stepOf(start),
                      {unrecorded(rank, Part::FrameworkCalls), stop.span.start - start.span.start,
                       unrecorded(rank, Part::Tasks)}};
  if (start.frameworkCall != kNoRow && stop.frameworkCall != kNoRow) {
    region.durations[Framework] = rank.frameworkCalls[stop.frameworkCall].span.start -
                                  rank.frameworkCalls[start.frameworkCall].span.start;
  }
  if (start.deviceSpan && stop.deviceSpan) {
    region.durations[Device] = stop.deviceSpan->start - start.deviceSpan->start;
  }
  return region;
}

/// Returns the marks without a partner.
std::vector<const Mark*> addPairs(const RankProfile& rank, std::vector<MarkedRegion>& regions) {
  std::map<std::pair<ThreadId, std::string_view>, std::vector<const Mark*>> open;
  std::vector<const Mark*> single;
  for (const Mark& mark : rank.marks) {
    if (mark.kind != MarkKind::Instant) continue;
    std::string_view name = mark.name.view();
    if (name.ends_with(kStart)) {
      name.remove_suffix(kStart.size());
      open[{mark.thread, name}].push_back(&mark);
    } else if (name.ends_with(kStop)) {
      name.remove_suffix(kStop.size());
      std::vector<const Mark*>& starts = open[{mark.thread, name}];
      if (starts.empty()) {
        single.push_back(&mark);
        continue;
      }
      regions.push_back(between(rank, name, *starts.back(), mark));
      starts.pop_back();
    }
  }
  for (const auto& starts : open) {
    single.insert(single.end(), starts.second.begin(), starts.second.end());
  }
  return single;
}

void addRanges(const RankProfile& rank, std::vector<MarkedRegion>& regions) {
  std::vector<Mark> ranges;
  std::ranges::copy_if(rank.marks, std::back_inserter(ranges), [](const Mark& mark) {
    return mark.kind == MarkKind::Range && (mark.connectionId != kUnknown || mark.deviceSpan);
  });
  const Nesting nesting = nestEvents(ranges);
  std::vector<int> depths(ranges.size(), 1);
  const std::size_t first = regions.size();
  regions.resize(first + ranges.size());
  for (const Row row : nesting.order) {
    const Mark& range = ranges[row];
    MarkedRegion& region = regions[first + row];
    if (const Row parent = nesting.parents[row]; parent != kNoRow) {
      depths[row] = depths[parent] + 1;
      if (depths[row] <= kDeepestPath) region.name = regions[first + parent].name + "::";
    }
    region.name += range.name.viewOr(kNotAvailable);
    region.step = stepOf(range);
    region.durations = {
        0, range.span.length(),
        range.deviceSpan ? range.deviceSpan->length() : unrecorded(rank, Part::Tasks)};
  }
}

void numberNamesakes(std::vector<MarkedRegion>& regions) {
  std::map<StepId, std::unordered_map<std::string, std::vector<MarkedRegion*>>> namesakes;
  for (MarkedRegion& region : regions) namesakes[region.step][region.name].push_back(&region);
  for (const auto& ofStep : namesakes) {
    for (const auto& [name, members] : ofStep.second) {
      if (members.size() == 1) continue;
      for (std::size_t i = 0; i < members.size(); ++i) members[i]->name += '_' + std::to_string(i);
    }
  }
}

}  // namespace

std::vector<MarkedRegion> markedRegions(const RankProfile& rank, Emitter& out) {
  std::vector<MarkedRegion> regions;
  if (const std::vector<const Mark*> single = addPairs(rank, regions); !single.empty()) {
    out.notify({.rank = rank.info.rank,
                .cause = tr("mstx_sum leaves out {} marks without a partner, the first '{}'",
                            "mstx_sum 未计入 {} 个无法配对的打点，第一个为 '{}'", single.size(),
                            std::ranges::min(single)->name.view()),
                .remedy = tr("follow each X_start by an X_stop on the same thread",
                             "请在同一线程上为每个 X_start 添加对应的 X_stop")});
  }
  addRanges(rank, regions);
  numberNamesakes(regions);
  return regions;
}

}  // namespace rankscope::recipes
