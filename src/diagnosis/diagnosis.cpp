// The diagnosis as an analysis on the engine. Ranks send each step to its owner; owners report a
// few numbers per rank; the root has some ranks read again, applies the rules, and has the owners
// price what they find.
#include <algorithm>

#include "diagnosis/budget/budget.hpp"
#include "diagnosis/budget/opportunities.hpp"
#include "diagnosis/budget/output.hpp"
#include "diagnosis/budget/stragglers.hpp"
#include "diagnosis/captures/listing.hpp"
#include "diagnosis/changes/changes.hpp"
#include "diagnosis/changes/telling.hpp"
#include "diagnosis/judge/counter_evidence.hpp"
#include "diagnosis/judge/coverage.hpp"
#include "diagnosis/judge/imbalances.hpp"
#include "diagnosis/reading.hpp"
#include "diagnosis/results.hpp"
#include "diagnosis/wording.hpp"
#include "model/event_files.hpp"
#include "rankscope/registry.hpp"
#include "support/output_file.hpp"

namespace rankscope::diagnosis {
namespace {

template <typename T>
void append(std::vector<T>& to, std::vector<T> more) {
  std::ranges::move(more, std::back_inserter(to));
}

Suspects applyRules(Job& job, DevicePaces& paces) {
  Suspects suspects = slowDevice(job, paces);
  const Suspects slowHosts = slowDispatch(job);
  append(suspects, slowHosts);
  append(suspects, hostPause(job, slowHosts));
  append(suspects, unexplainedIdle(job));
  append(suspects, slowLink(job));
  append(suspects, slowGroup(job, suspects));

  std::set<int> ranks;
  double delay = 0;
  for (const Suspect& suspect : suspects) {
    for (const int rank : suspect.verdict.ranks) {
      if (job.peers.roles.contains(rank)) ranks.insert(rank);
    }
    delay = std::max(delay, suspect.delay);
  }
  readForBudget(job);
  readForPrices(job, ranks, delay);
  return suspects;
}

Diagnosis diagnose(Job& job, const Settings& settings) {
  readKernels(job);
  readHosts(job);
  DevicePaces paces = devicePacesOf(job);
  Suspects suspects = applyRules(job, paces);
  const Proposals proposals(job, suspects);
  Prices prices = price(std::move(suspects), proposals.edits(), job);

  Diagnosis diagnosis{.imbalances = findImbalances(prices, job),
                      .stepUs = (job.meanPeriod + job.tail) / 1e3,
                      .stepCount = job.steps.size(),
                      .bubble = measureBubble(job)};
  diagnosis.coverage =
      coverageOf(job, paces, settings, std::ranges::count(settings.selected, kDiagnosis) > 0);
  const Sample sample(job, prices.faults);
  diagnosis.budget = budgetOf(job, sample, prices, diagnosis);
  diagnosis.mfu = utilisationOf(job, sample, diagnosis.stepUs);
  diagnosis.opportunities = proposals.priced(prices.ofOthers, prices.faults, diagnosis);
  std::vector<Text> notes;
  for (Suspect& fault : prices.faults) {
    if (fault.verdict.pricedWith.empty() || &fault == &prices.faults.front())
      quoteCounters(fault.verdict, job);
    diagnosis.verdicts.push_back(std::move(fault.verdict));
    if (!fault.caveat.empty()) notes.push_back(std::move(fault.caveat));
  }
  for (std::vector<Verdict>* list : {&diagnosis.verdicts, &diagnosis.imbalances}) {
    for (Verdict& verdict : *list) {
      if (!job.isMarked()) verdict.steps.clear();
      putIntoWords(verdict, job.cluster);
    }
  }
  if (isComparing(settings)) compareRuns(job, settings, diagnosis);
  append(notes, std::move(job.notes));
  append(notes, limitsOf(job, paces));
  for (Text& note : notes) {
    if (std::ranges::count(diagnosis.notes, note) == 0) diagnosis.notes.push_back(std::move(note));
  }
  job.cluster.emit(stragglersTable(job.steps, job.cluster));
  diagnosis.steps = std::move(job.otherSteps);
  if (job.isMarked() || !diagnosis.steps.contains(kNoStep)) diagnosis.steps.merge(job.steps);
  std::erase_if(job.kernels, [](const auto& entry) { return entry.second.steps.empty(); });
  diagnosis.kernels = std::move(job.kernels);
  return diagnosis;
}

class DiagnosisAnalysis final : public Analysis {
 public:
  explicit DiagnosisAnalysis(Settings settings) : settings_(std::move(settings)) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override { sendOutline(rank, out); }

  void combine(const Gathered& gathered, WorkerEmitter& out) const override {
    owner_.answer(gathered, out);
  }

  void reduce(Cluster& cluster) override {
    std::map<int, RankOutline> outlines;
    for (const Message& message : cluster.summaries())
      outlines[message.rank] = message.as<RankOutline>();
    if (outlines.empty()) {
      cluster.emit(stragglersTable({}, cluster));
      diagnosis_.coverage = coverageOfNone(cluster);
      diagnosis_.notes.push_back(tr("The dumps have no step times, so no rank could be judged; {}.",
                                    "数据中没有迭代耗时，无法判断任何 rank；{}。",
                                    settingFor(Part::StepTimes)));
    } else {
      const Options& options = settings_.options;
      const Rule rules =
          options.has(kResolvedRules) ? unpack<Rule>(options.text(kResolvedRules)) : builtInRules();
      Job job(cluster, visits_, rules["diagnosis"], outlines);
      diagnosis_ = diagnose(job, settings_);
    }
    publish(cluster);
  }

  const Diagnosis& diagnosis() const { return diagnosis_; }

 private:
  void publish(Cluster& cluster) const {
    cluster.emit(verdictTable(diagnosis_, settings_.language));
    cluster.emit(waitingTable(diagnosis_.steps));
    cluster.emit(budgetTable(diagnosis_));
    cluster.emit(opportunitiesTable(diagnosis_, settings_.language));
    const std::vector<CaptureVerdict> captures = capturesOf(cluster, diagnosis_);
    writeFile(cluster.stageFile(kVerdictFile),
              toJson(diagnosis_, captures, settings_.language, 1) + "\n");
    cluster.tellAgent("verdict", toJson(diagnosis_, captures, settings_.language, -1));
    tellChanges(diagnosis_, settings_.language, cluster);
    const bool mayGiveAllClear = outcomeOf(captures) == Outcome::NoFault;
    for (Text& line : linesOf(diagnosis_, mayGiveAllClear)) cluster.say(std::move(line));
    listCaptures(captures, settings_.language, cluster);
  }

  Settings settings_;
  RankVisits visits_{*this};
  mutable StepOwner owner_;
  Diagnosis diagnosis_;
};

const Registration<DiagnosisAnalysis> registration({
    .name = kDiagnosis,
    .wants = kSummaryParts,
    .options = {baselineOption()},
    .tables = resultSchemas(),
    .files = {kVerdictFile},
    .after = {kTopology, kOtherCaptures, kEventFiles},
    .streamsMessages = true,
});

}  // namespace

const Diagnosis& diagnosisOf(const Cluster& cluster) {
  return diagnosisOf(cluster.finding(kDiagnosis));
}

const Diagnosis& diagnosisOf(const Finding& finding) {
  return finding.result<DiagnosisAnalysis>().diagnosis();
}

}  // namespace rankscope::diagnosis
