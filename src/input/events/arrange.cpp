#include "input/events/arrange.hpp"

#include <algorithm>
#include <boost/sort/spinsort/spinsort.hpp>
#include <optional>
#include <type_traits>

#include "input/events/id_map.hpp"
#include "input/events/large_rows.hpp"
#include "input/events/linking.hpp"
#include "input/events/recorded.hpp"
#include "input/reader.hpp"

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

/// Ties stay in the order of the file.
template <typename Event>
Order soundByStart(const std::vector<Event>& events) {
  const auto isInPlace = [&](const Event& event) {
    return isSound(event.span) && (&event == events.data() || !kStartsBefore(event, (&event)[-1]));
  };
  if (std::ranges::all_of(events, isInPlace)) return std::nullopt;

  std::vector<Key> keys;
  reserveLarge(keys, events.size());
  keys.resize(events.size());
  std::size_t sound = 0;
  for (Row row = 0; row < nextRow(events); ++row) {
    if (isSound(events[row].span)) keys[sound++] = {events[row].span, row};
  }
  keys.resize(sound);
  // Files are nearly in order, which this sort finds out.
  boost::sort::spinsort(keys.begin(), keys.end(), kStartsBefore);
  std::vector<Row> rows(keys.size());
  std::ranges::transform(keys, rows.begin(), &Key::row);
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

/// Keeps the samples inside `extent` and, for each device, the last one before it.
void keepFrequencies(std::vector<FrequencySample>& samples, Interval extent) {
  tsl::robin_map<DeviceId, Ns, IdHash> inForceSince;
  for (const FrequencySample& sample : samples) {
    if (sample.time <= extent.start) inForceSince[sample.device] = sample.time;
  }
  std::erase_if(samples, [&](const FrequencySample& sample) {
    return sample.time > extent.end ||
           (sample.time < extent.start && sample.time != inForceSince[sample.device]);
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
  std::size_t dropped = std::erase_if(profile.frequencies, [](const FrequencySample& sample) {
    return !isSound({sample.time, sample.time});
  });
  std::ranges::stable_sort(profile.frequencies, {}, &FrequencySample::time);
  std::ranges::sort(profile.kernelCounters, {},
                    [](const KernelCounter& counter) { return counter.name.view(); });
  rearrange(profile, [&](Part /*part*/, const auto& events) {
    Order order = soundByStart(events);
    if (order && order->size() < events.size()) {
      dropped += std::ranges::count_if(
          events, [](const auto& event) { return !isSound(event.span) && event.span != kLeftOut; });
    }
    return order;
  });
  if (dropped == 0) return;
  addOnce({Severity::Warning, request.dump.rank, file,
           tr("{} events have no valid start and end, and are left out",
              "{} 个事件没有有效的起止时间，已忽略", dropped),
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
  if (extent) {
    events::keepFrequencies(profile.frequencies, *extent);
  } else {
    profile.frequencies.clear();
  }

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
