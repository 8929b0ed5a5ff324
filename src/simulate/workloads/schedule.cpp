#include "simulate/workloads/schedule.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace rankscope::simulation {
namespace {

/// Passes are numbered from 0 in each direction, in the order in which the stage runs them.
class Scheduler {
 public:
  Scheduler(const Scenario& scenario, int stage)
      : stage_(stage),
        stages_(scenario.pipeline),
        chunks_(scenario.chunks),
        passes_(scenario.microbatches * scenario.chunks) {}

  Schedule plain() {
    const int warmUp = std::min(stages_ - stage_ - 1, passes_);
    for (int k = 0; k < warmUp; ++k) {
      exchange({input(kForward, k)});
      run(kForward, k);
      exchange({output(kForward, k)});
    }
    exchange({input(kForward, warmUp)});
    for (int k = 0; k + warmUp < passes_; ++k) {
      run(kForward, k + warmUp);
      exchange({output(kForward, k + warmUp), input(kBackward, k)});
      run(kBackward, k);
      exchange({output(kBackward, k), input(kForward, k + warmUp + 1)});
    }
    for (int k = passes_ - warmUp; k < passes_; ++k) {
      exchange({input(kBackward, k)});
      run(kBackward, k);
      exchange({output(kBackward, k)});
    }
    return std::move(schedule_);
  }

  Schedule interleaved() {
    const int filling = 2 * (stages_ - stage_ - 1) + (chunks_ - 1) * stages_;
    const int warmUp = passes_ == stages_ * chunks_ ? passes_ : std::min(filling, passes_);
    exchange({input(kForward, 0)});
    for (int k = 0; k < warmUp; ++k) {
      run(kForward, k);
      const bool turns = k + 1 == warmUp && warmUp < passes_;
      exchange({output(kForward, k), input(kForward, k + 1),
                turns ? input(kBackward, 0) : std::nullopt});
    }
    for (int k = 0; k + warmUp < passes_; ++k) {
      run(kForward, k + warmUp);
      run(kBackward, k);
      exchange({output(kForward, k + warmUp), input(kForward, k + warmUp + 1), output(kBackward, k),
                input(kBackward, k + 1)});
    }
    if (warmUp == passes_) exchange({input(kBackward, 0)});
    for (int k = passes_ - warmUp; k < passes_; ++k) {
      run(kBackward, k);
      exchange({output(kBackward, k), input(kBackward, k + 1)});
    }
    return std::move(schedule_);
  }

 private:
  static constexpr bool kForward = false;
  static constexpr bool kBackward = true;

  /// Microbatches go through a chunk in groups of as many as there are stages.
  Pass pass(bool backward, int k) const {
    const int chunk = k / stages_ % chunks_;
    return {backward, backward ? chunks_ - 1 - chunk : chunk,
            k / (stages_ * chunks_) * stages_ + k % stages_};
  }

  /// How many chunks of the whole model come before that pass, in its direction.
  int depth(const Pass& pass) const {
    const int fromFront = pass.chunk * stages_ + stage_;
    return pass.backward ? stages_ * chunks_ - 1 - fromFront : fromFront;
  }

  std::optional<Leg> input(bool backward, int k) const {
    if (k >= passes_ || depth(pass(backward, k)) == 0) return std::nullopt;
    return Leg{false, backward, pass(backward, k).microbatch};
  }

  std::optional<Leg> output(bool backward, int k) const {
    if (depth(pass(backward, k)) == stages_ * chunks_ - 1) return std::nullopt;
    return Leg{true, backward, pass(backward, k).microbatch};
  }

  void run(bool backward, int k) { schedule_.emplace_back(pass(backward, k)); }

  void exchange(std::initializer_list<std::optional<Leg>> legs) {
    Exchange posted;
    for (const std::optional<Leg>& leg : legs) {
      if (leg) posted.push_back(*leg);
    }
    if (!posted.empty()) schedule_.emplace_back(std::move(posted));
  }

  int stage_;
  int stages_;
  int chunks_;
  int passes_;
  Schedule schedule_;
};

}  // namespace

Schedule scheduleOf(const Scenario& scenario, int stage) {
  Scheduler scheduler(scenario, stage);
  return scenario.chunks > 1 ? scheduler.interleaved() : scheduler.plain();
}

}  // namespace rankscope::simulation
