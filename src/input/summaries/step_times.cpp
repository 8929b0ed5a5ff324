#include "input/summaries/step_times.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "input/identity.hpp"
#include "input/plausible_times.hpp"
#include "input/recompute/recompute.hpp"
#include "input/summaries/fields.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

using Place = std::pair<StepId, DeviceId>;

Place placeOf(const StepTime& time) {
  return {time.step, time.device};
}

/// MindSpore cuts idle time at the host's step marks, so the wait for a step's first task is both
/// Preparing and Free. Nothing is Free before the first task of all.
void separatePreparing(std::vector<StepTime>& times) {
  for (StepTime& time : times) {
    const double preparing = time.preparing.value_or(0);
    if (time.step == times.front().step || preparing <= 0 || time.free < preparing) continue;
    time.free = time.free.value_or(0) - preparing;
    time.recordedFreeHasPreparing = true;
  }
}

/// The columns not named here are differences, which the profilers let go below zero.
bool isDamaged(const StepTime& time) {
  constexpr double kRoundingUs = 1;
  const auto isTooLong = [&](const StepTimeField& field) {
    return std::abs((time.*field.member).value_or(0)) > kLongestDuration / 1e3;
  };
  const auto isNegative = [](std::optional<double> us) { return us.value_or(0) < -kRoundingUs; };
  return !time.computing || !time.notOverlapped || !time.free ||
         std::ranges::any_of(kStepTimeFields, isTooLong) ||
         std::ranges::any_of(std::array{time.computing, time.notOverlapped, time.free,
                                        time.communication, time.bubble},
                             isNegative);
}

bool agree(const StepTime& a, const StepTime& b) {
  return std::ranges::all_of(kStepTimeFields, [&](const StepTimeField& field) {
    return a.*field.member == b.*field.member;
  });
}

std::string stepsOf(const std::set<Place>& places) {
  std::vector<int> steps;
  for (const auto& [step, device] : places) {
    if (step != kNoStep && (steps.empty() || steps.back() != step)) steps.push_back(step);
  }
  return rankRanges(steps);
}

Text damageAt(const std::set<Place>& places) {
  const std::string steps = stepsOf(places);
  return steps.empty() ? tr("its step times are empty, impossible or contradictory",
                            "迭代耗时为空、不可能成立或自相矛盾")
                       : tr("its times of step {} are empty, impossible or contradictory",
                            "迭代 {} 的耗时为空、不可能成立或自相矛盾", steps);
}

/// As the summaries can do without the events, a file that is damaged or too large is passed over.
std::vector<StepTime> timesOfEvents(OpenDump& source, const RankProfile& profile) {
  RankProfile events = identityOf(profile);
  if (!source.tryReadingEvents(kWindowParts | Part::Kernels, events)) return {};
  return recomputeStepTimes(events, deviceWindows(events));
}

/// A summary that names no device means the only one.
const StepTime* findAt(const std::vector<StepTime>& times, const Place& place) {
  const auto isThere = [&](const StepTime& time) {
    return time.step == place.first &&
           (time.device == place.second || time.device == kNoDevice || place.second == kNoDevice);
  };
  if (std::ranges::count_if(times, isThere) != 1) return nullptr;
  return &*std::ranges::find_if(times, isThere);
}

struct Doubts {
  std::set<Place> damaged;
  std::set<Place> idle;  ///< nothing was computed, which only the events can refute
};

Doubts doubtsAbout(const RankProfile& profile) {
  Doubts doubts;
  const std::vector<StepTime>& times = profile.stepTimes;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (isDamaged(times[i]) || (i > 0 && placeOf(times[i - 1]) == placeOf(times[i]))) {
      doubts.damaged.insert(placeOf(times[i]));
    }
  }
  for (const StepTime& time : profile.mainStepTimes()) {
    if (time.computing == 0.0) doubts.idle.insert(placeOf(time));
  }
  return doubts;
}

}  // namespace

std::vector<StepTime> readRecordedStepTimes(OpenDump& source) {
  std::vector<StepTime> times;
  source.withAnalysisDb([&](const auto& database) { times = readStepTimes(database); });
  if (times.empty()) {
    source.withFile(&DumpFiles::stepTrace,
                    [&](const std::string& path) { times = readStepTraceCsv(path); });
  }
  std::ranges::stable_sort(times, {}, placeOf);
  if (source.dump().producer == Producer::MindSpore) separatePreparing(times);
  return times;
}

void mendStepTimes(OpenDump& source, RankProfile& profile) {
  std::vector<StepTime>& times = profile.stepTimes;
  const auto report = [&](Severity severity, const Text& cause) {
    const DumpFiles& files = source.dump().files;
    const bool isText = !files.analysisDb.ends_with("analysis.db") && !files.stepTrace.empty();
    source.report(severity, isText ? files.stepTrace : files.analysisDb, cause,
                  tr("parse the dump anew", "请重新解析数据"));
  };
  const auto dropAdjacent = [&](const auto& isSame) {
    const std::size_t before = times.size();
    times.erase(std::unique(times.begin(), times.end(), isSame), times.end());
    return before - times.size();
  };
  const auto isSamePlace = [](const auto& a, const auto& b) { return placeOf(a) == placeOf(b); };
  if (const std::size_t repeats = dropAdjacent(
          [&](const StepTime& a, const StepTime& b) { return isSamePlace(a, b) && agree(a, b); })) {
    report(Severity::Warning, repeatedRows(repeats, Part::StepTimes));
  }

  auto [lost, idle] = doubtsAbout(profile);
  if (lost.empty() && idle.empty()) return;
  dropAdjacent(isSamePlace);
  const std::vector<StepTime> recomputed = timesOfEvents(source, profile);
  std::set<Place> mended;
  for (StepTime& time : times) {
    const Place place = placeOf(time);
    if (!lost.contains(place) && !idle.contains(place)) continue;
    const StepTime* twin = findAt(recomputed, place);
    if (twin == nullptr || isDamaged(*twin) || (!lost.contains(place) && twin->computing == 0.0)) {
      continue;
    }
    time = *twin;
    time.device = place.second;
    lost.erase(place);
    mended.insert(place);
  }
  std::erase_if(times,
                [&lost = lost](const StepTime& time) { return lost.contains(placeOf(time)); });

  if (!mended.empty()) {
    report(Severity::Warning, tr("{}, so they are recomputed from the events",
                                 "{}，已根据事件重新计算", damageAt(mended)));
  }
  if (!lost.empty()) {
    report(times.empty() ? Severity::Unreadable : Severity::Warning,
           tr("{}, and are left out, as no events replace them", "{}，且没有可替代的事件，未计入",
              damageAt(lost)));
  }
}

}  // namespace rankscope::input
