#include "recipes/data/dualpipe.hpp"

#include <fmt/core.h>

namespace rankscope::recipes {
namespace {

/// Each rank holds two chunks of the model. Micro-batch i passes the first chunk under the number
/// i, and the second, on its way back up the V, under `microBatches` + i.
class StageSchedule {
 public:
  StageSchedule(const DualPipe& pipe, int stage)
      : pipe_(pipe), stage_(stage), forward1_(pipe.microBatches), backward1_(pipe.microBatches) {
    const int laterStages = pipe.stages - 1 - stage;
    phase(2 * laterStages, [&](int) { add("{}", forward0_++); });
    phase(stage + 1, [&](int) { forwardBoth(); });
    phase(laterStages, [&](int) { splitBackwardThenForward(); });
    phase(pipe.microBatches - 2 * pipe.stages + stage + 1,
          [&](int repeat) { steady(laterStages == 0 && repeat == 0); });
    phase(laterStages, [&](int) { backwardThenOverlap(); });
    phase(stage + 1, [&](int) { drain(/*withLogits=*/true); });
    phase(pipe.stages, [&](int) { drain(/*withLogits=*/false); });
  }

  std::vector<ChartLabel> labels;

 private:
  void phase(int repeats, const auto& run) {
    for (int repeat = 0; repeat < repeats; ++repeat) run(repeat);
    ++phase_;
  }

  template <typename... Numbers>
  void add(fmt::format_string<Numbers...> format, Numbers&&... numbers) {
    labels.push_back({fmt::format(format, std::forward<Numbers>(numbers)...), phase_});
  }

  /// The V ends on the first stage, which computes the loss before each backward of that chunk.
  void logits() {
    if (stage_ == 0) add("logits");
  }

  void forwardBoth() {
    add("{}", forward0_++);
    add("{}", forward1_++);
  }

  void splitBackwardThenForward() {
    logits();
    add("{}b", backward1_);
    add("{}w", backward1_++);
    add("{}", forward1_++);
  }

  void steady(bool splitsFirstPair) {
    logits();
    if (splitsFirstPair) {
      add("{}F", forward0_++);
      add("{}B", backward1_++);
    } else {
      add("{}F+{}B", forward0_++, backward1_++);
    }
    add("{}F+{}B", forward1_++, backward0_++);
  }

  void backwardThenOverlap() {
    logits();
    add("{}B", backward1_++);
    add("{}F+{}B", forward1_++, backward0_++);
  }

  /// The chunks take turns, until one is done.
  void drain(bool withLogits) {
    const bool firstIsDone = backward0_ == pipe_.microBatches;
    const bool secondIsDone = backward1_ == 2 * pipe_.microBatches;
    const bool takesSecond = firstIsDone || (isSecondsTurn_ && !secondIsDone);
    if (takesSecond && withLogits) logits();
    add("{}B", takesSecond ? backward1_++ : backward0_++);
    isSecondsTurn_ = !takesSecond;
  }

  DualPipe pipe_;
  int stage_;
  int phase_ = 0;
  int forward0_ = 0;
  int backward0_ = 0;
  int forward1_;
  int backward1_;
  bool isSecondsTurn_ = true;
};

}  // namespace

std::vector<ChartLabel> DualPipe::labels(int stage) const {
  return StageSchedule(*this, stage).labels;
}

}  // namespace rankscope::recipes
