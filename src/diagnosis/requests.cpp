#include "diagnosis/requests.hpp"

#include "diagnosis/step/mail.hpp"
#include "diagnosis/step/replay.hpp"
#include "diagnosis/step/timelines.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the last step but one where there are several: the first and the last may be cut short.
OpPattern patternOf(const auto& steps, const auto& summaryOf) {
  if (steps.empty()) return {};
  return diagnosis::patternOf(summaryOf(std::prev(steps.end(), steps.size() > 2 ? 2 : 1)->second));
}

}  // namespace

void sendOutline(const RankProfile& rank, WorkerEmitter& out) {
  RankSteps steps = stepsOf(rank);
  if (steps.empty()) return;
  out.toRoot(RankOutline{patternOf(steps, std::identity()), landmarksOf(steps),
                         steps.rbegin()->first != kNoStep});
  for (auto& [id, step] : steps) sendToStep(id, 0, std::move(step), out);
}

void answer(const RankProfile& rank, const RankRequest& request, WorkerEmitter& out) {
  if (request.wantsCountersAlone) return out.toRoot(RankReply{.counters = counterFeaturesOf(rank)});
  const RankEvents events(rank, request.plan);
  RankReply reply{kernelFeaturesOf(events), hostFeaturesOf(events)};
  reply.summariesMislead = events.summariesMislead;
  if (request.sendsSteps)
    reply.pattern = patternOf(
        events.steps, [](const RankEvents::Step& step) -> auto& { return step.summary; });
  for (const auto& [id, step] : events.steps) {
    if (request.sendsSteps) sendToStep(id, roundOf(request.plan), step.summary, out);
    if (!step.work.empty()) sendToStep(id, roundOf(request.plan), events.timelineOf(step), out);
    if (events.steps.size() == 1)
      reply.tail =
          static_cast<double>(std::max<Ns>(0, step.window.length() - step.summary.span.length()));
  }
  out.toRoot(reply);
}

std::shared_ptr<const StepRequest> StepOwner::requestOf(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  if (!request_ || request_->serial != unpack<int>(bytes))
    request_ = std::make_shared<const StepRequest>(unpack<StepRequest>(bytes));
  return request_;
}

void StepOwner::answer(const GatheredStream& step, WorkerEmitter& out) {
  const std::shared_ptr<const StepRequest> request = requestOf(step.request);
  const StepId id = *parseInteger(step.key);
  graphs_.use(step, request->round, request->peers, [&](BuiltStep& built) {
    Graph& graph = built.graph;
    if (graph.tracks.empty()) return;
    if (!built.norms && id == request->firstStep) {
      built.norms = fitTimelines(graph, {}, {});
      if (alignStarts(graph, *built.norms)) built.norms.reset();
    }
    Timelines recorded;
    if (request->whatIf || request->round > 0)
      forEachOfKind<Timeline>(step,
                              [&](int rank, Timeline sent) { recorded[rank] = std::move(sent); });
    if (!built.norms || !recorded.empty())
      built.norms = fitTimelines(graph, recorded, request->lenders);
    if (!request->whatIf)
      return out.toRoot(StepReply{measureStep(graph, *built.norms, request->peers)});
    out.toRoot(StepReply{measureRanks(graph, *built.norms, request->peers),
                         replay(graph, *built.norms, id, *request->whatIf)});
  });
}

}  // namespace rankscope::diagnosis
