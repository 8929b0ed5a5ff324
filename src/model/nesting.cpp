#include "rankscope/nesting.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <numeric>

namespace rankscope {
namespace {

bool comesFirst(Interval a, Interval b) {
  return a.start != b.start ? a.start < b.start : a.end > b.end;
}

std::vector<Row> outermostFirst(std::span<const ThreadSpan> spans) {
  std::vector<Row> order(spans.size());
  std::iota(order.begin(), order.end(), 0);
  const auto before = [&](Row a, Row b) { return comesFirst(spans[a].span, spans[b].span); };
  if (!std::is_sorted(order.begin(), order.end(), before)) {
    std::stable_sort(order.begin(), order.end(), before);
  }
  return order;
}

/// For each thread, the intervals opened so far that no later one outlasts: their ends descend.
class OpenSpans {
 public:
  explicit OpenSpans(std::span<const ThreadSpan> spans) : spans_(spans) {}

  /// Rows are opened outermost first. Returns the parent.
  Row open(Row row) {
    std::vector<Row>& stack = stacks_[spans_[row].thread];
    while (!stack.empty() && spans_[stack.back()].span.end < spans_[row].span.end) stack.pop_back();
    const Row parent = stack.empty() ? kNoRow : stack.back();
    stack.push_back(row);
    return parent;
  }

  /// All rows that start no later than `inner`, and no others, must have been opened.
  Row holderOf(const ThreadSpan& inner) {
    const std::vector<Row>& stack = stacks_[inner.thread];
    const auto firstTooShort = std::partition_point(stack.begin(), stack.end(), [&](Row row) {
      return spans_[row].span.end >= inner.span.end;
    });
    return firstTooShort == stack.begin() ? kNoRow : firstTooShort[-1];
  }

 private:
  std::span<const ThreadSpan> spans_;
  tsl::robin_map<ThreadId, std::vector<Row>> stacks_;
};

}  // namespace

Nesting nest(std::span<const ThreadSpan> spans) {
  Nesting nesting{std::vector<Row>(spans.size()), outermostFirst(spans)};
  OpenSpans open(spans);
  for (const Row row : nesting.order) nesting.parents[row] = open.open(row);
  return nesting;
}

std::vector<Row> innermostHolders(std::span<const ThreadSpan> outer,
                                  std::span<const ThreadSpan> inner) {
  std::vector<Row> holders(inner.size());
  const std::vector<Row> outerOrder = outermostFirst(outer);
  auto next = outerOrder.begin();
  OpenSpans open(outer);
  for (const Row row : outermostFirst(inner)) {
    for (; next != outerOrder.end() && outer[*next].span.start <= inner[row].span.start; ++next) {
      open.open(*next);
    }
    holders[row] = open.holderOf(inner[row]);
  }
  return holders;
}

}  // namespace rankscope
