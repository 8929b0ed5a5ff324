// Bringing the hosts' clocks together. Nothing synchronises them, but the members of a collective
// end at nearly the same moment, and none ends before all have started.
#pragma once

#include <span>
#include <vector>

#include "rankscope/intervals.hpp"

namespace rankscope::diagnosis {

class ClockSolver {
 public:
  /// `hosts[i]` is the host of rank i. Ranks of a host share its clock, unless their ops disprove
  /// it.
  explicit ClockSolver(std::vector<int> hosts) : hosts_(std::move(hosts)) {}

  /// The two ranks' ops, each on its own clock, ran together.
  void addMeetings(int first, int second, std::span<const std::pair<Interval, Interval>> ops);

  struct Clock {
    Ns offset = 0;   ///< to subtract from the rank's times
    int anchor = 0;  ///< offsets are comparable between ranks with the same anchor
  };
  /// By rank.
  std::vector<Clock> solve() const;

 private:
  /// The second's clock less the first's.
  struct Edge {
    int first;
    int second;
    Ns offset;
    double error;  ///< ns
  };

  std::vector<int> hosts_;
  std::vector<Edge> edges_;
};

}  // namespace rankscope::diagnosis
