#include "input/events/arrange.hpp"

#include <algorithm>
#include <boost/sort/spinsort/spinsort.hpp>
#include <map>
#include <optional>
#include <tuple>
#include <type_traits>

#include "input/events/id_map.hpp"
#include "input/events/linking.hpp"
#include "input/events/recorded.hpp"
#include "input/plausible_times.hpp"
#include "input/reader.hpp"
#include "support/allocator.hpp"

namespace rankscope::input::events {
namespace {

/// The rows that stay, in their new order. Absent leaves all as they are.
using Order = std::optional<std::vector<Row>>;

template <typename T>
void pick(std::vector<T>& values, const std::vector<Row>& rows) {
  std::vector<T> picked;
  reserveLarge(picked, rows.size());
  for (const Row row : rows) picked.push_back(values[row]);
  values = std::move(picked);
}

/// Where the rows of one member went.
class Moves {
 public:
  /// Applies `order` to `events`.
  template <typename Event>
  Moves(std::vector<Event>& events, const Order& order) {
    if (!order) return;
    newRows_.assign(events.size(), kNoRow);
    for (Row row = 0; row < nextRow(*order); ++row) newRows_[(*order)[row]] = row;
    pick(events, *order);
  }

  template <typename Event, typename Base>
  void mend(std::vector<Event>& events, Row Base::*link) const {
    if (newRows_.empty()) return;
    for (Event& event : events) {
      if (event.*link != kNoRow) event.*link = newRows_[event.*link];
    }
  }

 private:
  std::vector<Row> newRows_;
};

/// `choose(part, events)` gives each member's `Order`, before any row that it holds has changed.
void rearrange(RankProfile& profile, const auto& choose) {
  const auto apply = [&](Part part, auto& events) { return Moves(events, choose(part, events)); };

  const Order kernelOrder = choose(Part::Kernels, profile.kernels);
  if (kernelOrder) {
    pick(profile.kernels, *kernelOrder);
    for (KernelCounter& counter : profile.kernelCounters) pick(counter.values, *kernelOrder);
  }
  apply(Part::CommTasks, profile.commTasks);
  apply(Part::Tasks, profile.tasks);
  apply(Part::Marks, profile.marks);
  apply(Part::GcPauses, profile.gcPauses);
  apply(Part::StepWindows, profile.stepWindows);
  apply(Part::CommOps, profile.commOps).mend(profile.commTasks, &CommTask::op);

  const Moves launches = apply(Part::CannCalls, profile.cannCalls);
  const Moves calls = apply(Part::FrameworkCalls, profile.frameworkCalls);
  forEachDeviceMember(profile, [&](auto& events) {
    launches.mend(events, &DeviceEvent::launch);
    calls.mend(events, &DeviceEvent::frameworkCall);
  });
  calls.mend(profile.marks, &Mark::frameworkCall);
  calls.mend(profile.frameworkCalls, &FrameworkCall::forward);
}

constexpr auto kStartsBefore = [](const auto& a, const auto& b) {
  return a.span.start != b.span.start ? a.span.start < b.span.start : a.span.end > b.span.end;
};

struct Key {
  Interval span;
  Row row;
};

/// What two rows of one span have in common if they are one event. There is none for host calls,
/// of which one may wrap its namesake.
auto identityOf(const Kernel& kernel) {
  return std::tuple(kernel.name, kernel.device, kernel.stream, kernel.taskId, kernel.contextId);
}
auto identityOf(const Task& task) {
  return std::tuple(task.type, task.role, task.device, task.stream, task.taskId, task.contextId,
                    task.connectionId);
}
auto identityOf(const CommOp& op) {
  return std::tuple(op.name, op.group, op.device, op.stream);
}
auto identityOf(const CommTask& task) {
  return std::tuple(task.op, task.type, task.plane, task.source, task.destination, task.bytes);
}
StepId identityOf(const StepWindow& window) {
  return window.step;
}

template <typename Event>
bool areOneEvent(const Event& a, const Event& b) {
  if constexpr (requires { identityOf(a); }) {
    return a.span == b.span && a.span.length() > 0 && identityOf(a) == identityOf(b);
  }
  return false;
}

/// What was wrong with the rows of a file.
struct Damage {
  std::size_t impossible = 0;
  std::size_t repeated = 0;
};

/// Of an event that is there twice the later row stays, which is the one that others point to.
template <typename Event>
std::vector<Row> withoutRepeats(const std::vector<Key>& keys, const std::vector<Event>& events) {
  constexpr std::size_t kMostTies = 16;
  std::vector<Row> rows;
  rows.reserve(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    bool recurs = false;
    for (std::size_t tie = i + 1;
         tie < std::min(keys.size(), i + kMostTies) && keys[tie].span == keys[i].span; ++tie) {
      recurs = recurs || areOneEvent(events[keys[i].row], events[keys[tie].row]);
    }
    if (!recurs) rows.push_back(keys[i].row);
  }
  return rows;
}

/// Ties stay in the order of the file.
template <typename Event>
Order soundByStart(const std::vector<Event>& events, Damage& damage) {
  const RecordingTime recorded(events, [](const Event& event) {
    return isSound(event.span) ? std::optional(event.span.start) : std::nullopt;
  });
  const auto isPossible = [&](Interval span) {
    return isSound(span) && span.length() <= kLongestDuration && recorded.isNear(span.start);
  };
  const auto isInPlace = [&](const Event& event) {
    if (!isPossible(event.span)) return false;
    if (&event == events.data()) return true;
    const Event& before = (&event)[-1];
    return !kStartsBefore(event, before) && !areOneEvent(before, event);
  };
  if (std::ranges::all_of(events, isInPlace)) return std::nullopt;

  std::vector<Key> keys;
  reserveLarge(keys, events.size());
  keys.resize(events.size());
  std::size_t sound = 0;
  for (Row row = 0; row < nextRow(events); ++row) {
    if (isPossible(events[row].span)) {
      keys[sound++] = {events[row].span, row};
    } else if (events[row].span != kLeftOut) {
      ++damage.impossible;
    }
  }
  keys.resize(sound);
  // Files are nearly in order, which this sort finds out.
  boost::sort::spinsort(keys.begin(), keys.end(), kStartsBefore);
  std::vector<Row> rows = withoutRepeats(keys, events);
  damage.repeated += keys.size() - rows.size();
  return rows;
}

template <typename Event>
Order rowsWhere(const std::vector<Event>& events, const auto& stays) {
  std::vector<Row> rows;
  for (Row row = 0; row < nextRow(events); ++row) {
    if (stays(events[row])) rows.push_back(row);
  }
  return rows;
}

/// Keeps the samples inside `extent` and, for each device and die, the last one before it.
void keepFrequencies(std::vector<FrequencySample>& samples, Interval extent) {
  std::map<std::pair<DeviceId, std::int32_t>, Ns> inForceSince;
  for (const FrequencySample& sample : samples) {
    if (sample.time <= extent.start) inForceSince[{sample.device, sample.die}] = sample.time;
  }
  std::erase_if(samples, [&](const FrequencySample& sample) {
    return sample.time > extent.end ||
           (sample.time < extent.start && sample.time != inForceSince[{sample.device, sample.die}]);
  });
}

/// Keeps the samples inside `extent`, and the blocks that were held at some time in it.
void keepSamples(RankProfile& profile, std::optional<Interval> extent) {
  if (!extent) {
    profile.frequencies.clear();
    profile.systemCounters.clear();
    profile.memorySamples.clear();
    return profile.allocations.clear();
  }
  keepFrequencies(profile.frequencies, *extent);
  const auto isOutside = [&](const auto& sample) { return !extent->holds(sample.time); };
  for (CounterSeries& series : profile.systemCounters) std::erase_if(series.samples, isOutside);
  std::erase_if(profile.systemCounters,
                [](const CounterSeries& series) { return series.samples.empty(); });
  std::erase_if(profile.memorySamples, isOutside);
  std::erase_if(profile.allocations, [&](const Allocation& block) {
    return block.allocatedAt > extent->end ||
           block.releasedAt.value_or(extent->end) < extent->start;
  });
}

void keepSummaries(RankProfile& profile, StepId step) {
  const auto isOther = [&](const auto& row) { return row.step != step; };
  std::erase_if(profile.stepTimes, isOther);
  std::erase_if(profile.links, isOther);
  std::erase_if(profile.opSummaries, isOther);

  std::vector<OpTransfer> transfers;
  for (OpSummary& op : profile.opSummaries) {
    const auto own = profile.transfersOf(op);
    op.firstTransfer = static_cast<std::uint32_t>(transfers.size());
    transfers.insert(transfers.end(), own.begin(), own.end());
  }
  profile.opTransfers = std::move(transfers);
}

}  // namespace

void sortEvents(const Request& request, const std::string& file, RankProfile& profile) {
  Damage damage;
  damage.impossible = std::erase_if(profile.frequencies, [](const FrequencySample& sample) {
    return !isSound({sample.time, sample.time});
  });
  std::ranges::stable_sort(profile.frequencies, {}, &FrequencySample::time);
  std::ranges::sort(profile.kernelCounters, {},
                    [](const KernelCounter& counter) { return counter.name.view(); });
  rearrange(profile,
            [&](Part /*part*/, const auto& events) { return soundByStart(events, damage); });

  Text cause;
  if (damage.impossible > 0) {
    cause = tr("{} events have no valid start and end, and are left out",
               "{} 个事件没有有效的起止时间，已忽略", damage.impossible);
  }
  if (damage.repeated > 0) {
    if (!cause.empty()) cause += tr("; ", "；");
    cause +=
        tr("{} events are there twice, and count once", "{} 个事件重复，只计一次", damage.repeated);
  }
  if (cause.empty()) return;
  addOnce({Severity::Warning, request.dump.rank, file, cause,
           tr("if they are many, parse the dump anew", "若数量较多，请重新解析数据")},
          request.notices);
}

void keepParts(RankProfile& profile, Parts parts) {
  if (!parts.has(Part::KernelCounters)) profile.kernelCounters.clear();
  if (!parts.has(Part::Frequencies)) profile.frequencies.clear();
  rearrange(profile, [&](Part part, const auto& /*events*/) {
    return parts.has(part) ? Order() : Order(std::in_place);
  });
}

}  // namespace rankscope::input::events

namespace rankscope::input {

void keepStep(RankProfile& profile, StepId step) {
  events::keepSummaries(profile, step);
  std::optional<Interval> extent;
  for (const StepWindow& window : profile.stepWindows) {
    if (window.step == step) events::widen(extent, window.span);
  }
  events::keepSamples(profile, extent);

  const auto isInStep = [&]<typename Event>(const Event& event) {
    if constexpr (std::is_same_v<Event, CommTask>) {
      if (event.op == kNoRow) return extent && extent->holds(event.span.start);
      return profile.commOps[event.op].step == step;
    } else {
      return event.step == step;
    }
  };
  events::rearrange(profile, [&](Part /*part*/, const auto& member) {
    return events::rowsWhere(member, isInStep);
  });
}

}  // namespace rankscope::input
