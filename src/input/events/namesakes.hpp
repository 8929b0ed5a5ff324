// Finding in one file the event that another lists.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "input/events/id_map.hpp"
#include "input/events/recorded.hpp"

namespace rankscope::input::events {

/// The files of a dump round times differently, so events are matched by name and nearest start.
template <typename Event>
class Namesakes {
 public:
  /// `events` must outlive this.
  explicit Namesakes(const std::vector<Event>& events) : events_(events) {
    for (Row row = 0; row < nextRow(events); ++row) {
      if (isSound(events[row].span)) entries_.emplace_back(keyOf(events[row]), row);
    }
    std::ranges::sort(entries_);
  }

  /// `kNoRow` if none of that name starts within `tolerance` of `event`.
  Row nearest(const Event& event, Ns tolerance) const {
    const auto later = std::ranges::lower_bound(entries_, keyOf(event), {}, &Entry::first);
    Row best = kNoRow;
    const auto consider = [&](const Entry& entry) {
      const Ns distance = std::abs(entry.first.second - event.span.start);
      if (events_[entry.second].name != event.name || distance > tolerance) return;
      best = entry.second;
      tolerance = distance;
    };
    if (later != entries_.begin()) consider(later[-1]);
    if (later != entries_.end()) consider(*later);
    return best;
  }

 private:
  using Key = std::pair<std::uint32_t, Ns>;
  using Entry = std::pair<Key, Row>;

  static Key keyOf(const Event& event) { return {event.name.index(), event.span.start}; }

  const std::vector<Event>& events_;
  std::vector<Entry> entries_;
};

}  // namespace rankscope::input::events
