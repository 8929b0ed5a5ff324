// The diagnosis as an analysis on the engine. Ranks send each step to its owner; owners report a
// few numbers per rank; the root picks suspects, has them read again, and has the owners price
// them.
#include "diagnosis/captures/listing.hpp"
#include "diagnosis/judge/gaps_in_data.hpp"
#include "diagnosis/judge/imbalances.hpp"
#include "diagnosis/judge/suspects.hpp"
#include "diagnosis/results.hpp"
#include "diagnosis/step/graph_store.hpp"
#include "diagnosis/wording.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "support/output_file.hpp"

namespace rankscope::diagnosis {
namespace {

void addUnique(std::vector<Text>& notes, Text note) {
  if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(std::move(note));
}

Diagnosis judge(Inquiry& inquiry, const Settings& settings) {
  Diagnosis diagnosis{
      .coverage = {std::ssize(inquiry.peers.roles),
                   inquiry.peers.roles.size() > 1 ? std::ssize(inquiry.peers.roles) : 0},
      .stepUs = inquiry.meanPeriod / 1e3,
      .stepCount = inquiry.steps.size()};
  if (diagnosis.coverage.judgedRanks > 0) {
    std::vector<Suspicion> suspicions;
    for (const auto find : {findSlowDevices, findStarvedDevices, findLinkFaults, findSlowGroups}) {
      for (Suspicion& suspicion : find(inquiry)) suspicions.push_back(std::move(suspicion));
    }
    const Prices prices = price(std::move(suspicions), inquiry);
    for (const Suspicion& fault : prices.faults) {
      diagnosis.verdicts.push_back(fault.verdict);
      if (!fault.caveat.empty()) addUnique(diagnosis.notes, fault.caveat);
    }
    diagnosis.imbalances = findImbalances(prices, inquiry);
    diagnosis.bubble = measureBubble(inquiry);
  }
  for (Verdict& verdict : diagnosis.verdicts) putIntoWords(verdict, inquiry.topology);
  for (Verdict& verdict : diagnosis.imbalances) putIntoWords(verdict, inquiry.topology);

  for (Verdict& verdict : diagnosis.verdicts) {
    for (Device& device : verdict.devices) {
      const std::vector<DeviceId>& ids = inquiry.cluster.rankInfo(device.rank)->devices;
      if (!ids.empty()) device.device = ids.front();
    }
  }
  noteGapsInData(inquiry, settings);
  for (Text& note : inquiry.notes) addUnique(diagnosis.notes, std::move(note));
  diagnosis.kernels = inquiry.kernels.takeAll();
  return diagnosis;
}

class DiagnosisAnalysis final : public StreamingAnalysis {
 public:
  explicit DiagnosisAnalysis(Settings settings) : settings_(std::move(settings)) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    const std::map<StepId, RankStep> steps = stepsOf(rank);
    for (const auto& [id, step] : steps) out.toOwner(std::to_string(id), step);
    if (!steps.empty()) out.toRoot(patternOf(steps.rbegin()->second));
  }

  void combineStream(const GatheredStream& gathered, WorkerEmitter& out) const override {
    const auto request = unpack<StepRequest>(gathered.request);
    graphs_.use(gathered, request.peers, /*willBeUsedAgain=*/!request.whatIf,
                [&](const Graph& graph, const Norms& norms) {
                  if (request.whatIf) {
                    out.toRoot(replay(graph, norms, *parseInteger(gathered.key), *request.whatIf));
                  } else {
                    out.toRoot(measureStep(graph, norms, request.peers));
                  }
                });
  }

  void revisit(const RankProfile& rank, std::string_view request,
               WorkerEmitter& out) const override {
    answerLook(rank, request, out);
  }

  void reduce(Cluster& cluster) override {
    std::map<int, OpPattern> patterns;
    for (const Message& message : cluster.summaries())
      patterns[message.rank] = message.as<OpPattern>();
    if (patterns.empty()) {
      diagnosis_.notes.push_back(tr("The dumps have no step times, so no rank could be judged; {}.",
                                    "数据中没有迭代耗时，无法判断任何 rank；{}。",
                                    settingFor(Part::StepTimes)));
      return publish(cluster, {});
    }
    const Topology& topology = topologyOf(cluster);
    const Peers peers = findPeers(topology, patterns);
    std::map<StepId, StepReport> reports;
    for (const Message& reply : cluster.combine(pack(StepRequest{peers}))) {
      reports[*parseInteger(reply.key)] = reply.as<StepReport>();
    }
    Inquiry inquiry(cluster, topology, peers, std::move(reports));
    diagnosis_ = judge(inquiry, settings_);
    diagnosis_.steps = std::move(inquiry.steps);
    publish(cluster, diagnosis_.steps);
  }

  const Diagnosis& diagnosis() const { return diagnosis_; }

 private:
  void publish(Cluster& cluster, const std::map<StepId, StepReport>& steps) const {
    cluster.emit(verdictTable(diagnosis_, settings_.language));
    cluster.emit(waitingTable(steps));
    const std::vector<CaptureVerdict> captures = capturesOf(cluster, diagnosis_);
    writeFile(cluster.stageFile(kVerdictFile),
              toJson(diagnosis_, captures, settings_.language, 1) + "\n");
    cluster.tellAgent("verdict", toJson(diagnosis_, captures, settings_.language, -1));
    const bool mayGiveAllClear = outcomeOf(captures) == Outcome::NoFault;
    for (Text& line : linesOf(diagnosis_, mayGiveAllClear)) cluster.say(std::move(line));
    listCaptures(captures, settings_.language, cluster);
  }

  Settings settings_;
  mutable GraphStore graphs_;
  Diagnosis diagnosis_;
};

const Registration<DiagnosisAnalysis> registration({
    .name = kDiagnosis,
    .wants = Part::StepTimes | Part::OpSummaries | Part::Links | Part::CommOpsIfNoSummaries,
    .tables = resultSchemas(),
    .files = {kVerdictFile},
    .after = {kTopology, kOtherCaptures},
});

}  // namespace

const Diagnosis& diagnosisOf(const Cluster& cluster) {
  return cluster.finding(kDiagnosis).as<DiagnosisAnalysis>()->diagnosis();
}

}  // namespace rankscope::diagnosis
