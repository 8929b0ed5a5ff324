#include "input/discovery/captures.hpp"

#include <algorithm>
#include <tuple>

#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

using Candidates = std::vector<ChosenDump>;
using Clock = Ns Capture::*;

/// Ranks profiled together start and end within seconds of each other.
constexpr Ns kMinute = Ns{60} * 1'000'000'000;
constexpr Ns kMaxSpread = 10 * kMinute;

/// The two times are in different time zones, so one serves for all dumps.
Clock commonClock(const std::vector<Candidates>& ranks) {
  const auto isStamped = [](const ChosenDump& each) { return each.dump.capture.namedAt != 0; };
  const bool allStamped = std::ranges::all_of(
      ranks, [&](const Candidates& dumps) { return std::ranges::all_of(dumps, isStamped); });
  return allStamped ? &Capture::namedAt : &Capture::endedAt;
}

/// Smaller where two dumps are likelier to be of one capture: first by the folders that they
/// share, then by time.
using Distance = std::pair<std::ptrdiff_t, Ns>;

Distance distance(const Dump& a, const Dump& b, Clock clock) {
  const auto end = std::ranges::mismatch(a.path, b.path).in1;
  return {-std::count(a.path.begin(), end, '/'), std::abs(a.capture.*clock - b.capture.*clock)};
}

/// For each dump of `anchors`, which stands for a capture, the rank's dump in that capture if it
/// has one. A dump is in the captures that it is nearest to.
std::vector<std::optional<std::size_t>> placeInCaptures(const Candidates& dumps,
                                                        const Candidates& anchors, Clock clock) {
  std::vector<std::optional<std::size_t>> places(anchors.size());
  std::vector<Distance> nearest(anchors.size(), {1, 0});
  std::vector<Distance> distances(anchors.size());
  for (std::size_t i = 0; i < dumps.size(); ++i) {
    std::ranges::transform(anchors, distances.begin(), [&](const ChosenDump& anchor) {
      return distance(dumps[i].dump, anchor.dump, clock);
    });
    const Distance least = std::ranges::min(distances);
    for (std::size_t capture = 0; capture < anchors.size(); ++capture) {
      if (distances[capture] == least && least < nearest[capture]) {
        nearest[capture] = least;
        places[capture] = i;
      }
    }
  }
  return places;
}

/// Of two copies of one capture, the original is the one whose path begins more like `usualPath`,
/// or else is shorter.
void sortNewestFirst(Candidates& dumps, Clock clock, const std::string& usualPath) {
  const auto age = [&](const ChosenDump& each) {
    const Dump& dump = each.dump;
    const auto likeness = std::ranges::mismatch(dump.path, usualPath).in1 - dump.path.begin();
    return std::tuple(-(dump.capture.*clock), -dump.capture.namedAt, -likeness, dump.path.size(),
                      std::string_view(dump.path));
  };
  std::ranges::stable_sort(dumps, {}, age);
}

Text keepOneCapture() {
  return tr("to analyse another capture, give -d a folder that holds it alone",
            "如需分析其他采集，请让 -d 指向只含该次采集的目录");
}

Notice repeatedNotice(const std::vector<int>& ranks, const Dump& first) {
  Text cause = tr("the rank was dumped more than once, and this dump was used",
                  "该 rank 有多份数据，已使用这一份");
  if (ranks.size() > 1) {
    cause =
        tr("ranks {} were dumped more than once; this dump and those captured with it were used",
           "rank {} 有多份数据，已使用这一份及与其同次采集的数据", rankRanges(ranks));
  }
  return {Severity::Note, first.rank, first.path, cause, keepOneCapture()};
}

void warnOfStrangers(const std::vector<ChosenDump>& chosen, std::vector<bool> isStranger,
                     Clock clock, std::vector<Notice>& notices) {
  std::vector<Ns> times;
  for (const ChosenDump& each : chosen) {
    if (each.dump.capture.*clock != 0) times.push_back(each.dump.capture.*clock);
  }
  std::ranges::sort(times);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Dump& dump = chosen[i].dump;
    const Ns time = dump.capture.*clock;
    const Ns offset = time == 0 ? 0 : std::abs(time - times[times.size() / 2]);
    if (!isStranger[i] && offset <= kMaxSpread) continue;
    Text cause = tr("this dump seems to be of another capture than the other ranks'",
                    "这份数据似乎与其他 rank 不是同一次采集");
    if (offset >= kMinute) cause += tr(" ({} min apart)", "（相差 {} 分钟）", offset / kMinute);
    notices.push_back(
        {Severity::Warning, dump.rank, dump.path, cause,
         tr("keep the dumps of one capture in the input", "请只在输入目录中保留同一次采集的数据")});
  }
}

}  // namespace

std::vector<ChosenDump> chooseCapture(std::vector<Candidates> candidates,
                                      std::vector<Notice>& notices) {
  const Clock clock = commonClock(candidates);
  const auto single = std::ranges::find(candidates, std::size_t{1}, &Candidates::size);
  const std::string usualPath = single == candidates.end() ? "" : single->front().dump.path;
  for (Candidates& dumps : candidates) sortNewestFirst(dumps, clock, usualPath);
  const Candidates anchors = std::ranges::max(candidates, {}, &Candidates::size);

  std::vector<std::vector<std::optional<std::size_t>>> places;
  std::vector<std::size_t> ranksInCapture(anchors.size());
  for (const Candidates& dumps : candidates) {
    places.push_back(placeInCaptures(dumps, anchors, clock));
    for (std::size_t i = 0; i < anchors.size(); ++i) ranksInCapture[i] += places.back()[i] ? 1 : 0;
  }
  const std::size_t capture = std::ranges::max_element(ranksInCapture) - ranksInCapture.begin();

  std::vector<ChosenDump> chosen;
  std::vector<bool> isStranger;
  std::vector<int> repeated;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const std::optional<std::size_t> place = places[i][capture];
    chosen.push_back(std::move(candidates[i][place.value_or(0)]));
    isStranger.push_back(!place);
    if (candidates[i].size() > 1) repeated.push_back(chosen.back().dump.rank);
  }
  for (const ChosenDump& each : chosen) {
    if (!repeated.empty() && each.dump.rank == repeated.front()) {
      notices.push_back(repeatedNotice(repeated, each.dump));
    }
  }
  warnOfStrangers(chosen, std::move(isStranger), clock, notices);
  return chosen;
}

}  // namespace rankscope::input
