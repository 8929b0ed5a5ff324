// Why a device ran neither a kernel nor a communication op for a while.
#pragma once

#include <optional>
#include <vector>

#include "rankscope/profile.hpp"
#include "rankscope/text.hpp"

namespace rankscope::recipes {

struct GapReason {
  Text sentence;  ///< the table holds the English, which is msprof-analyze's
  /// From the end of the call behind the task before the gap to that behind the task after it.
  std::optional<Ns> frameworkIdle{};
  std::optional<Ns> cannIdle{};
};

/// Explains gaps that do not overlap each other in time linear in the rank's tasks, after a sort.
class GapExplainer {
 public:
  /// `rank` must outlive it.
  explicit GapExplainer(const RankProfile& rank);

  GapReason explain(Interval gap) const;

 private:
  struct End {
    Ns time;
    bool isDispatched;
    Row task;
  };

  // Of tasks that are equally near, these two choose one that has host calls.
  const Task* lastEndingBy(Ns time) const;
  const Task* firstStartingFrom(Ns time) const;

  std::vector<const Task*> strictlyInside(Interval gap) const;
  GapReason explainByHost(const Task& previous, const Task& next) const;

  const RankProfile& rank_;
  std::vector<End> ends_;  ///< of the tasks, ascending
};

}  // namespace rankscope::recipes
