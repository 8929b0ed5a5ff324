#include "diagnosis/captures/captures.hpp"

#include <algorithm>

#include "diagnosis/faulty_hosts.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::diagnosis {
namespace {

const Registration<OtherCaptures> others({.name = kOtherCaptures});
const Registration<CaptureSummary> summary({.name = kCaptureSummary,
                                            .after = {kDiagnosis, kFaultyHosts}});

Text headlineOf(const Diagnosis& diagnosis) {
  if (diagnosis.outcome() == Outcome::NoFault) return tr("no fault", "无故障");
  if (diagnosis.outcome() == Outcome::Inconclusive) {
    return tr("inconclusive: {0} of {1} ranks were compared with a peer",
              "无法判断：{1} 个 rank 中有 {0} 个与同类做了比较", diagnosis.coverage.judgedRanks,
              diagnosis.coverage.jobRanks);
  }
  Text line = sentenceOf(diagnosis.verdicts.front(), diagnosis);
  if (const std::size_t more = diagnosis.verdicts.size() - 1; more > 0) {
    line += tr(" And {0} more fault{1}.", "另有 {0} 个故障。{1:.0}", more, more == 1 ? "" : "s");
  }
  return line;
}

CaptureVerdict summarize(const Cluster& cluster, const Diagnosis& diagnosis) {
  CaptureVerdict capture{.outcome = diagnosis.outcome(),
                         .verdicts = diagnosis.verdicts,
                         .headline = headlineOf(diagnosis)};
  const Topology& topology = topologyOf(cluster);
  for (const RankInfo& rank : cluster.ranks()) {
    const auto placement = topology.placements.find(rank.rank);
    if (placement == topology.placements.end()) continue;
    if (auto host = nodeName(topology.hosts[placement->second.host].name)) {
      capture.devices.push_back(
          {rank.rank, std::move(*host), rank.devices.empty() ? kNoDevice : rank.devices[0]});
    }
  }
  return capture;
}

}  // namespace

void CaptureSummary::reduce(Cluster& cluster) {
  verdict = summarize(cluster, diagnosisOf(cluster));
  verdict.faultyHosts = cluster.finding(kFaultyHosts).result<FaultyHosts>().names();
}

std::vector<CaptureVerdict> capturesOf(const Cluster& cluster, const Diagnosis& own) {
  std::vector<CaptureVerdict> captures =
      cluster.finding(kOtherCaptures).result<OtherCaptures>().all;
  for (CaptureVerdict& capture : captures) {
    if (!capture.isChosen) continue;
    CaptureLabel label = std::move(capture.label);
    capture = summarize(cluster, own);
    capture.label = std::move(label);
    capture.isChosen = true;
  }
  return captures;
}

Outcome outcomeOf(const std::vector<CaptureVerdict>& captures) {
  for (const Outcome outcome : {Outcome::Fault, Outcome::Inconclusive}) {
    if (std::ranges::count(captures, outcome, &CaptureVerdict::outcome) > 0) return outcome;
  }
  return Outcome::NoFault;
}

}  // namespace rankscope::diagnosis
