// Hand-made ranks for the recipes on kernels, host calls and MSTX events.
#pragma once

#include <string_view>
#include <vector>

#include "rankscope/profile.hpp"
#include "testing/analysis.hpp"

namespace rankscope::testing {

/// Framework and CANN calls must be added by start; all else in any order. The references that
/// are returned last until the next event of that kind is added.
class RankSketch {
 public:
  static constexpr ThreadId kMainThread = 1;

  explicit RankSketch(int rank) { profile_.info.rank = rank; }

  /// Absent for the empty string.
  Symbol symbol(std::string_view text);

  void step(StepId step, Interval span) { profile_.stepWindows.push_back({step, span}); }
  void group(std::string_view hash, std::string_view role, std::vector<int> ranks = {});
  void frequency(int megahertz) { profile_.frequencies.push_back({.megahertz = megahertz}); }
  void chip(int cores, double megahertz) { profile_.hardware = {cores, 0, megahertz}; }

  Row op(std::string_view name, Interval span, ThreadId thread = kMainThread, Row forward = kNoRow);
  Row call(std::string_view name, Interval span);

  Kernel& kernel(std::string_view name, Interval span, Row op = kNoRow);
  CommOp& commOp(std::string_view group, Interval span, Row op = kNoRow);
  Task& task(std::string_view type, Interval span, Row op = kNoRow, Row launch = kNoRow);

  Mark& mark(std::string_view name, Ns time, ThreadId thread = kMainThread);
  Mark& range(std::string_view domain, std::string_view name, Interval span,
              ThreadId thread = kMainThread);

  /// An op at `span` with one kernel, named `k<op>`, that runs for `duration`.
  Row opWithKernel(std::string_view name, Interval span, Ns duration,
                   ThreadId thread = kMainThread);

  RankProfile finish();

 private:
  RankProfile profile_;
};

template <typename... Sketches>
std::vector<RankProfile> finished(Sketches&&... sketches) {
  std::vector<RankProfile> ranks;
  (ranks.push_back(sketches.finish()), ...);
  return ranks;
}

}  // namespace rankscope::testing
