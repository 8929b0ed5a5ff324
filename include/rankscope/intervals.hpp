// Time, and sets of time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace rankscope {

/// Nanoseconds: a duration, or a time since the Unix epoch on the clock of the rank's host.
using Ns = std::int64_t;

/// The summary files hold microseconds since the epoch as doubles. These two lose no digit.
Ns nsFromUs(double microseconds);
double usFromNs(Ns nanoseconds);

constexpr double msFromNs(double nanoseconds) {
  return nanoseconds / 1e6;
}

struct Interval {
  Ns start = 0;
  Ns end = 0;

  Ns length() const { return end - start; }
  /// Both ends count as inside.
  bool holds(Ns time) const { return start <= time && time <= end; }
  bool holds(Interval inner) const { return start <= inner.start && inner.end <= end; }
  bool operator==(const Interval&) const = default;
  void serialize(auto& archive) { archive(start, end); }
};

/// Ascending intervals that neither overlap nor touch. Every operation is one linear pass.
class IntervalSet {
 public:
  IntervalSet() = default;
  /// The union of `intervals`, in any order. Those without positive length vanish.
  explicit IntervalSet(std::vector<Interval> intervals);

  /// The union of the `span` members of `events`.
  template <typename Events>
  static IntervalSet covering(const Events& events) {
    std::vector<Interval> spans;
    spans.reserve(std::size(events));
    for (const auto& event : events) spans.push_back(event.span);
    return IntervalSet(std::move(spans));
  }

  std::span<const Interval> intervals() const { return intervals_; }
  bool empty() const { return intervals_.empty(); }
  Ns length() const;
  /// First start to last end; zero if empty.
  Interval extent() const;
  /// The stretches between neighbours.
  IntervalSet gaps() const;
  /// The part inside `window`, in time logarithmic plus the size of the result.
  IntervalSet clippedTo(Interval window) const;

  friend IntervalSet operator|(const IntervalSet& a, const IntervalSet& b);
  friend IntervalSet operator&(const IntervalSet& a, const IntervalSet& b);
  friend IntervalSet operator-(const IntervalSet& a, const IntervalSet& b);

 private:
  std::vector<Interval> intervals_;
};

}  // namespace rankscope
