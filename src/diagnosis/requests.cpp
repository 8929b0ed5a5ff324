#include "diagnosis/requests.hpp"

#include "diagnosis/step/mail.hpp"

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
  for (auto& [id, step] : steps) sendToStep(id, rank.info.rank, 0, std::move(step), out);
}

namespace {

RankReply answer(const RankProfile& rank, const RankRequest& request, WorkerEmitter& out) {
  const RankEvents events(rank, request.plan);
  RankReply reply{kernelFeaturesOf(events), hostFeaturesOf(events)};
  reply.summariesMislead = events.summariesMislead;
  if (request.sendsSteps)
    reply.pattern = patternOf(
        events.steps, [](const RankEvents::Step& step) -> auto& { return step.summary; });
  const int edition = editionOf(request.plan);
  for (const auto& [id, step] : events.steps) {
    if (request.sendsSteps) sendToStep(id, rank.info.rank, edition, step.summary, out);
    if (!step.work.empty()) sendToStep(id, rank.info.rank, edition, events.timelineOf(step), out);
    if (events.steps.size() == 1)
      reply.tail =
          static_cast<double>(std::max<Ns>(0, step.window.length() - step.summary.span.length()));
  }
  return reply;
}

}  // namespace

RankVisits::RankVisits(Analysis& analysis)
    : events(analysis, answer),
      counters(analysis, [](const RankProfile& rank, WorkerEmitter& /*out*/) {
        return counterFeaturesOf(rank);
      }) {}

}  // namespace rankscope::diagnosis
