#include "input/discovery/affinity.hpp"

#include <algorithm>
#include <cmath>

#include "input/names.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

/// Nothing keeps the hosts' clocks together.
constexpr Ns kMostDrift = 30 * kMinute;
/// From Los Angeles in winter to Beijing.
constexpr Ns kMostZones = 16 * 60 * kMinute;
constexpr Ns kSpreadAcrossZones = 5 * kMinute;
/// Steps of one wall-clock time are the same steps, whatever each rank's counter calls them.
constexpr Ns kSameMoment = 30 * kSecond;

std::optional<Ns> difference(const Candidate& a, const Candidate& b, Ns Capture::*clock) {
  const Ns first = a.dump.capture.*clock;
  const Ns second = b.dump.capture.*clock;
  return first == 0 || second == 0 ? std::nullopt : std::optional(first - second);
}

bool shareHost(const Candidate& a, const Candidate& b) {
  if (!a.traits.host.empty() && !b.traits.host.empty()) return a.traits.host == b.traits.host;
  return !a.worker.empty() && a.worker == b.worker;
}

int zonesIn(Ns difference) {
  return static_cast<int>(std::lround(static_cast<double>(difference) / kZoneStep));
}

int differingFields(const auto& a, const auto& b) {
  int differing = static_cast<int>(std::max(a.size(), b.size()));
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) differing -= a[i] == b[i] ? 1 : 0;
  return differing;
}

}  // namespace

Candidate::Candidate(ChosenDump chosen, bool parsed)
    : ChosenDump(std::move(chosen)), isParsed(parsed) {
  for (const std::string_view name : split(parentOf(dump.path), '/')) {
    if (!name.empty()) folders.emplace_back(name);
  }
  if (dump.producer != Producer::PyTorch && dump.producer != Producer::MindSpore) return;
  const std::string_view before =
      parseStampedName(fileName(dump.path)).value_or(StampedName{}).before;
  const std::size_t mark = before.rfind('_');
  if (mark == std::string_view::npos) return;
  worker = before.substr(0, mark);
  pid = std::max<std::int64_t>(parseInteger(before.substr(mark + 1)).value_or(0), 0);
}

std::optional<TimeGap> timeBetween(const Candidate& a, const Candidate& b) {
  const std::optional<Ns> ended = difference(a, b, &Capture::endedAt);
  const std::optional<Ns> named = difference(a, b, &Capture::namedAt);
  const bool isOneClock = shareHost(a, b);
  const Ns plain = ended.value_or(named.value_or(0));
  if (std::abs(plain) <= (isOneClock ? kUsualSpread : kMostDrift)) return TimeGap{std::abs(plain)};
  if (isOneClock || !named || std::abs(plain) > kMostZones + kSpreadAcrossZones)
    return std::nullopt;
  // The recorded time is UTC, unless a host's clock is set to local time: then the names agree.
  const Ns gap = std::abs(ended ? *named : *named - zonesIn(*named) * kZoneStep);
  return gap <= kSpreadAcrossZones ? std::optional(TimeGap{gap, zonesIn(plain)}) : std::nullopt;
}

int timeOrder(const Candidate& a, const Candidate& b) {
  const Ns later =
      difference(a, b, &Capture::endedAt).value_or(difference(a, b, &Capture::namedAt).value_or(0));
  return static_cast<int>(std::clamp<Ns>(later, -1, 1));
}

std::optional<Distance> distanceBetween(const Candidate& a, const Candidate& b, bool hasRivals) {
  const std::optional<TimeGap> time = timeBetween(a, b);
  if (!time) return std::nullopt;
  const Traits& own = a.traits;
  const Traits& other = b.traits;
  Distance distance{.time = *time};
  if (!own.steps.empty() && !other.steps.empty()) {
    // A rank may begin a step late, which at one step a capture leaves none in common.
    const StepId between =
        std::max(own.steps.front() - other.steps.back(), other.steps.front() - own.steps.back());
    if (between > 1 && (hasRivals || time->gap > kSameMoment || time->zone != 0))
      return std::nullopt;
    distance.steps = std::abs(own.steps.front() - other.steps.front());
  }
  distance.folders = differingFields(a.folders, b.folders);
  distance.otherSettings =
      a.isParsed && b.isParsed && (own.level != other.level || a.dump.format != b.dump.format);
  const bool isOneHost = shareHost(a, b);
  distance.otherPlacement = !isOneHost || own.device == kNoDevice || other.device == kNoDevice ||
                            own.device - other.device != a.dump.rank - b.dump.rank;
  distance.workerFields = differingFields(split(a.worker, '_'), split(b.worker, '_'));
  distance.pids = isOneHost ? std::abs(a.pid - b.pid) : 0;
  distance.path = a.dump.path.begin() - std::ranges::mismatch(a.dump.path, b.dump.path).in1;
  return distance;
}

bool areCopies(const Candidate& a, const Candidate& b) {
  const std::optional<Ns> ended = difference(a, b, &Capture::endedAt);
  const std::optional<Ns> named = difference(a, b, &Capture::namedAt);
  if (ended.value_or(0) != 0 || named.value_or(0) != 0) return false;
  if (a.traits.content != 0 && b.traits.content != 0) return a.traits.content == b.traits.content;
  return ended || (named && fileName(a.dump.path) == fileName(b.dump.path));
}

}  // namespace rankscope::input
