#include "rankscope/intervals.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace rankscope {
namespace {

bool startsBefore(Interval a, Interval b) {
  return a.start < b.start;
}

}  // namespace

Ns nsFromUs(double microseconds) {
  constexpr double kLimitUs = 4e15;  // the year 2096; any two times can be subtracted in 64 bits
  if (!(std::abs(microseconds) < kLimitUs)) return 0;
  const double whole = std::floor(microseconds);
  return static_cast<Ns>(whole) * 1000 + std::llround((microseconds - whole) * 1000);
}

double usFromNs(Ns nanoseconds) {
  constexpr Ns kExactInDouble = Ns{1} << 53;
  if (-kExactInDouble < nanoseconds && nanoseconds < kExactInDouble) {
    return static_cast<double>(nanoseconds) / 1000;
  }
  const Ns whole = nanoseconds / 1000;
  return static_cast<double>(whole) + static_cast<double>(nanoseconds % 1000) / 1000;
}

IntervalSet::IntervalSet(std::vector<Interval> intervals) {
  if (!std::is_sorted(intervals.begin(), intervals.end(), startsBefore)) {
    std::sort(intervals.begin(), intervals.end(), startsBefore);
  }
  std::size_t kept = 0;
  for (const Interval next : intervals) {
    if (next.end <= next.start) continue;
    if (kept > 0 && next.start <= intervals[kept - 1].end) {
      intervals[kept - 1].end = std::max(intervals[kept - 1].end, next.end);
    } else {
      intervals[kept++] = next;
    }
  }
  intervals.resize(kept);
  intervals_ = std::move(intervals);
}

Ns IntervalSet::length() const {
  Ns total = 0;
  for (const Interval interval : intervals_) total += interval.length();
  return total;
}

Interval IntervalSet::extent() const {
  return empty() ? Interval{} : Interval{intervals_.front().start, intervals_.back().end};
}

IntervalSet IntervalSet::gaps() const {
  IntervalSet result;
  for (std::size_t i = 1; i < intervals_.size(); ++i) {
    result.intervals_.push_back({intervals_[i - 1].end, intervals_[i].start});
  }
  return result;
}

IntervalSet IntervalSet::clippedTo(Interval window) const {
  IntervalSet result;
  if (window.end <= window.start) return result;
  auto next = std::partition_point(intervals_.begin(), intervals_.end(),
                                   [&](Interval i) { return i.end <= window.start; });
  for (; next != intervals_.end() && next->start < window.end; ++next) {
    result.intervals_.push_back(
        {std::max(next->start, window.start), std::min(next->end, window.end)});
  }
  return result;
}

IntervalSet operator|(const IntervalSet& a, const IntervalSet& b) {
  std::vector<Interval> both;
  both.reserve(a.intervals_.size() + b.intervals_.size());
  std::merge(a.intervals_.begin(), a.intervals_.end(), b.intervals_.begin(), b.intervals_.end(),
             std::back_inserter(both), startsBefore);
  return IntervalSet(std::move(both));
}

IntervalSet operator&(const IntervalSet& a, const IntervalSet& b) {
  IntervalSet result;
  auto left = a.intervals_.begin();
  auto right = b.intervals_.begin();
  while (left != a.intervals_.end() && right != b.intervals_.end()) {
    const Interval shared{std::max(left->start, right->start), std::min(left->end, right->end)};
    if (shared.start < shared.end) result.intervals_.push_back(shared);
    ++(left->end < right->end ? left : right);
  }
  return result;
}

IntervalSet operator-(const IntervalSet& a, const IntervalSet& b) {
  IntervalSet result;
  auto cut = b.intervals_.begin();
  for (Interval rest : a.intervals_) {
    for (; cut != b.intervals_.end() && cut->start < rest.end; ++cut) {
      if (rest.start < cut->start) result.intervals_.push_back({rest.start, cut->start});
      rest.start = std::max(rest.start, cut->end);
      if (cut->end > rest.end) break;  // it may cut the next interval too
    }
    if (rest.start < rest.end) result.intervals_.push_back(rest);
  }
  return result;
}

}  // namespace rankscope
