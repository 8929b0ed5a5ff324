// Where MindSpore's profiler differs from PyTorch's, by its ascend_*_viewer.py.
#include <algorithm>

#include "simulate/expand/expand.hpp"

namespace rankscope::simulation {
namespace {

/// Free is what the host's window holds of the gaps, Bubble every send and receive, and Stage the
/// span of the communication less that.
void restateStepTimes(const Timeline& timeline, RankProfile& profile) {
  const IntervalSet communicating = IntervalSet::covering(profile.commOps);
  const IntervalSet gaps = (IntervalSet::covering(profile.kernels) | communicating).gaps();
  const Interval capture{timeline.steps.front().span.start, timeline.steps.back().span.end};
  auto op = profile.commOps.begin();
  for (std::size_t i = 0; i < profile.stepTimes.size(); ++i) {
    StepTime& time = profile.stepTimes[i];
    const Interval window = time.step == kNoStep ? capture : timeline.steps[i].span;
    Ns bubble = 0;
    for (; op != profile.commOps.end() && op->step == time.step; ++op)
      bubble += isPointToPoint(op->kind) ? op->span.length() : 0;
    time.step = std::max<StepId>(time.step, 0);
    time.free = usFromNs(gaps.clippedTo(window).length());
    time.bubble = usFromNs(bubble);
    time.stage = usFromNs(communicating.clippedTo(window).extent().length() - bubble);
    time.notOverlappedExcludingReceive = time.notOverlapped.value_or(0) - usFromNs(bubble);
  }
}

/// The simulator has no model of MindSpore's own host events.
void keepOnlyStepCalls(RankProfile& profile) {
  std::erase_if(profile.frameworkCalls, [](const FrameworkCall& call) {
    return !call.name.view().starts_with("ProfilerStep#");
  });
  profile.gcPauses.clear();
  for (Kernel& kernel : profile.kernels) kernel.frameworkCall = kNoRow;
  for (CommOp& op : profile.commOps) op.frameworkCall = kNoRow;
  for (Task& task : profile.tasks) task.frameworkCall = kNoRow;
}

}  // namespace

void restateForMindSpore(const Job& job, const Timeline& timeline, RankProfile& profile) {
  restateStepTimes(timeline, profile);
  keepOnlyStepCalls(profile);
  if (job.scenario().stepMarks && !job.scenario().graphMode) return;
  for (OpSummary& op : profile.opSummaries) op.step = 0;
  for (Link& link : profile.links) link.step = 0;
  for (Kernel& kernel : profile.kernels) kernel.step = kNoStep;
  for (CommOp& op : profile.commOps) op.step = kNoStep;
}

}  // namespace rankscope::simulation
