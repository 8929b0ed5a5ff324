// Which host interval lies in which. Only intervals of one thread nest.
#pragma once

#include <span>
#include <vector>

#include "rankscope/events.hpp"

namespace rankscope {

struct ThreadSpan {
  Interval span{};
  ThreadId thread = kUnknown;
};

/// A forest over rows of the input, of any depth.
struct Nesting {
  /// Of each row: the innermost other row that holds it, ends included, or `kNoRow`. Of two equal
  /// intervals the earlier row is the parent. Intervals that only overlap do not nest.
  std::vector<Row> parents{};
  /// All rows by start, the longer first: a parent comes before its children.
  std::vector<Row> order{};
};

/// One pass if `spans` are by start and the longer first, as a `RankProfile`'s events are.
Nesting nest(std::span<const ThreadSpan> spans);

/// The same for anything with a `span` and a `thread`.
template <typename Events>
Nesting nestEvents(const Events& events) {
  std::vector<ThreadSpan> spans;
  spans.reserve(events.size());
  for (const auto& event : events) spans.push_back({event.span, event.thread});
  return nest(spans);
}

/// For each of `inner`, the innermost row of `outer` that holds it, or `kNoRow`.
std::vector<Row> innermostHolders(std::span<const ThreadSpan> outer,
                                  std::span<const ThreadSpan> inner);

}  // namespace rankscope
