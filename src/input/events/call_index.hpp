// Finding the host event that was running at a given time.
#pragma once

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "input/events/id_map.hpp"

namespace rankscope::input::events {

class CallIndex {
 public:
  /// Of the `events` for which `counts` holds, in any order.
  template <typename Event>
  CallIndex(const std::vector<Event>& events, const auto& counts) {
    for (Row row = 0; row < nextRow(events); ++row) {
      if (counts(events[row])) calls_.push_back({events[row].thread, events[row].span, row});
    }
    std::ranges::stable_sort(calls_, [](const Call& a, const Call& b) {
      return std::tie(a.thread, a.span.start, b.span.end) <
             std::tie(b.thread, b.span.start, a.span.end);
    });
    for (Row i = 1; i < nextRow(calls_); ++i) {
      calls_[i].parent = climb(i - 1, calls_[i].thread, calls_[i].span.end);
    }
  }

  /// The row of the innermost event of `thread` that holds `time`.
  Row at(ThreadId thread, Ns time) const {
    const auto later = std::ranges::upper_bound(
        calls_, std::pair(thread, time), {},
        [](const Call& call) { return std::pair(call.thread, call.span.start); });
    const Row call = climb(static_cast<Row>(later - calls_.begin()) - 1, thread, time);
    return call == kNoRow ? kNoRow : calls_[call].row;
  }

 private:
  struct Call {
    ThreadId thread;
    Interval span;
    Row row;
    Row parent = kNoRow;  ///< in `calls_`
  };

  /// From `call` outwards, the first that is on `thread` and lasts until `time`.
  Row climb(Row call, ThreadId thread, Ns time) const {
    if (call == kNoRow || calls_[call].thread != thread) return kNoRow;
    while (call != kNoRow && calls_[call].span.end < time) call = calls_[call].parent;
    return call;
  }

  std::vector<Call> calls_;
};

}  // namespace rankscope::input::events
