// truth.json: what was put into the job, and what kind of job it is.
#include <nlohmann/json.hpp>

#include "rankscope/strings.hpp"
#include "simulate/truth.hpp"

namespace rankscope::simulation {
namespace {

using Json = nlohmann::ordered_json;

Json findingsJson(const std::vector<TrueFinding>& findings) {
  Json list = Json::array();
  for (const TrueFinding& finding : findings) {
    Json entry{{"kind", finding.kind},
               {"ranks", finding.ranks},
               {"lost_us_per_step", finding.lostUsPerStep}};
    if (!finding.cause.empty()) {
      entry.update({{"hosts", finding.hosts},
                    {"cause", finding.cause},
                    {"steps", finding.steps},
                    {"size", finding.size},
                    {"injected", finding.injected}});
    }
    if (!finding.call.empty()) entry["call"] = finding.call;
    if (!finding.links.empty()) entry["links"] = finding.links;
    list.push_back(std::move(entry));
  }
  return list;
}

Json jobJson(const Scenario& scenario) {
  return {{"seed", scenario.seed},
          {"family", scenario.family},
          {"workload", kWorkloadNames.at(static_cast<std::size_t>(scenario.workload))},
          {"tp", scenario.tensor},
          {"pp", scenario.pipeline},
          {"dp", scenario.data},
          {"ep", scenario.expert},
          {"chunks", scenario.chunks},
          {"microbatches", scenario.microbatches},
          {"batched_exchange", scenario.batchedExchange},
          {"sequence_parallel", scenario.sequenceParallel},
          {"overlap", scenario.overlapGradients},
          {"barrier", kBarrierNames.at(static_cast<std::size_t>(scenario.barrier))},
          {"fused", scenario.fused},
          {"twins", kTwinNames.at(static_cast<std::size_t>(scenario.twins))},
          {"documents", scenario.documents},
          {"sequence_spread", scenario.sequenceSpread},
          {"dispatch_us", scenario.dispatchUs},
          {"kernel_noise", scenario.kernelNoise},
          {"host_spread", scenario.hostSpread},
          {"process_spread", scenario.processSpread},
          {"host_jitter", scenario.hostJitter},
          {"link_spread", scenario.linkSpread},
          {"tail", scenario.tail},
          {"contention", scenario.contention},
          {"ring_coupling", scenario.ringCoupling},
          {"warm_up_ms", scenario.warmUpMs},
          {"megahertz", scenario.megahertz},
          {"steps", scenario.steps},
          {"step_marks", scenario.stepMarks},
          {"stagger", scenario.stagger},
          {"late_rank", scenario.lateRank ? Json(*scenario.lateRank) : Json()},
          {"producer", lowerCase(nameOf(scenario.producer))},
          {"names", kNamingNames.at(static_cast<std::size_t>(scenario.naming))},
          {"format", lowerCase(nameOf(scenario.format))},
          {"level", nameOf(scenario.level)},
          {"summaries_only", scenario.summariesOnly},
          {"trace", scenario.trace},
          {"metadata", scenario.metadata},
          {"absent_ranks", scenario.absentRanks}};
}

}  // namespace

std::string toJson(const Truth& truth, const Scenario& scenario) {
  return Json{{"format", 1},
              {"step_us", truth.stepUs},
              {"idle_share", truth.idleShare},
              {"verdicts", findingsJson(truth.verdicts)},
              {"imbalances", findingsJson(truth.imbalances)},
              {"shared", findingsJson(truth.shared)},
              {"job", jobJson(scenario)}}
             .dump(1) +
         "\n";
}

}  // namespace rankscope::simulation
