// Joining the rows of TASK to those of a table that describes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "input/events/id_map.hpp"
#include "support/allocator.hpp"

namespace rankscope::input::events {

/// Fills `events` in place: first with the descriptions, then with the times of the tasks.
///
/// A task id recurs when a graph is replayed. Its n-th task then takes its n-th description, or a
/// copy of the last.
template <typename Event>
class DescribedTasks {
 public:
  DescribedTasks(std::vector<Event>& events, std::size_t count) : events_(events), chains_(count) {
    reserveLarge(events_, count);
    next_.reserve(count);
    ends_.reserve(count);
  }

  Event& describe(std::int64_t taskId) {
    Row& chain = chains_[taskId];
    const Row row = append({});
    if (chain == kNoRow) {
      chain = nextRow(ends_);
      ends_.push_back({row, row, row});
    } else {
      extend(ends_[chain], row);
    }
    return events_.back();
  }

  /// The event for the next task of that id; null if none describes it.
  Event* claim(std::int64_t taskId) {
    const Row chain = chains_.find(taskId);
    if (chain == kNoRow) return nullptr;
    Chain& ends = ends_[chain];
    if (ends.unclaimed == kNoRow) {
      extend(ends, append(events_[ends.last]));
      return &events_.back();
    }
    const Row row = ends.unclaimed;
    ends.unclaimed = next_[row];
    return &events_[row];
  }

  /// The first event of an id, and the one after an event; `kNoRow` past the last.
  Row first(std::int64_t taskId) const {
    const Row chain = chains_.find(taskId);
    return chain == kNoRow ? kNoRow : ends_[chain].first;
  }
  Row after(Row row) const { return next_[row]; }

 private:
  struct Chain {
    Row first;
    Row unclaimed;
    Row last;
  };

  Row append(Event event) {
    events_.push_back(event);
    next_.push_back(kNoRow);
    return nextRow(events_) - 1;
  }

  void extend(Chain& chain, Row row) {
    next_[chain.last] = row;
    chain.last = row;
  }

  std::vector<Event>& events_;
  std::vector<Row> next_;
  RowsById chains_;
  std::vector<Chain> ends_;
};

}  // namespace rankscope::input::events
