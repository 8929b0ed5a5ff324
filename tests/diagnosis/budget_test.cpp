// The budget and the opportunities: by worked examples, on real dumps, and on simulated jobs whose
// truth is the same seed with the change made.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "diagnosis/job_sketch.hpp"
#include "simulate/simulate.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using nlohmann::json;
using simulation::Scenario;
using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

/// Milliseconds by "part detail" or "kind detail".
using Times = std::map<std::string, double>;

struct Told {
  explicit Told(Diagnosed diagnosed)
      : analysed(std::move(diagnosed.analysed)),
        file(json::parse(analysed.files.at("verdict.json"))) {
    for (const json& line : file["budget"]) {
      budget[line.value("part", "") + " " + line.value("detail", "")] =
          line.value("us_per_step", 0.0) / 1e3;
    }
    for (const json& own : file["opportunities"]) {
      order.push_back(own.value("kind", ""));
      if (order.back() == "kernels" || order.back() == "overlap")
        order.back() += " " + own.value("detail", "");
      gains[order.back()] = own.value("gain_us_per_step", 0.0) / 1e3;
    }
  }

  double step() const { return file.value("step_us", 0.0) / 1e3; }
  double spent(std::string_view prefix) const {
    double total = 0;
    for (const auto& [name, time] : budget) total += name.starts_with(prefix) ? time : 0;
    return total;
  }

  Analysed analysed;
  json file;
  Times budget;
  Times gains;
  std::vector<std::string> order;
};

Told tell(const Scenario& scenario, simulation::Truth* truth = nullptr) {
  const TempDir dumps;
  const simulation::Truth own = simulation::simulate(scenario, dumps.path());
  if (truth != nullptr) *truth = own;
  return Told(diagnoseDumps(dumps.path()));
}

auto Line(const std::string& name, double ms) {
  return Pair(name, DoubleNear(ms, 0.01));
}

TEST(Budget, AStragglersVictimsWaitForAFault) {
  std::vector<TimelineSketch> ranks;
  for (int rank = 0; rank < 4; ++rank) {
    TimelineSketch& own = ranks.emplace_back(rank, "host" + std::to_string(rank));
    for (int step = 1; step <= 3; ++step)
      own.compute(rank == 2 ? 140 : 100).idle(2).op("allReduce", "all", 152 * step).endStep();
  }
  const Told told(diagnose(std::move(ranks)));
  EXPECT_THAT(told.budget,
              UnorderedElementsAre(Line("compute unknown", 110), Line("transfer 4", 10),
                                   Line("wait fault", 30), Line("idle unknown", 2)));
  EXPECT_THAT(told.analysed.summary, Contains("A step takes 152.0 ms on an average rank:"));
  // Rank 2 keeps three ranks waiting for 40 ms, in each of three all-reduces.
  EXPECT_EQ(told.analysed.rows("Stragglers", {"rank", "host", "waiting_caused", "waiting_suffered",
                                              "last_arrivals"}),
            (Rows{{2, "host2", 120000.0, 0.0, 3},
                  {0, "host0", 0.0, 40000.0, 0},
                  {1, "host1", 0.0, 40000.0, 0},
                  {3, "host3", 0.0, 40000.0, 0}}));
}

TEST(Budget, EvenStagesWaitOnlyInTheBubble) {
  // One microbatch: 10 ms forward and 20 backward on each stage, and 1 ms for each transfer.
  std::vector<TimelineSketch> ranks;
  for (const int rank : {0, 1}) ranks.emplace_back(rank, "a");
  ranks[0].compute(10).op("send", "pp", 11).op("receive", "pp", 42).compute(20);
  ranks[1].op("receive", "pp", 11).compute(30).op("send", "pp", 42);
  for (TimelineSketch& rank : ranks) rank.op("allReduce", "all", 63);
  const Told told(diagnose(std::move(ranks)));
  EXPECT_THAT(told.budget,
              UnorderedElementsAre(Line("compute unknown", 30), Line("transfer pp", 2),
                                   Line("transfer 2", 1), Line("bubble schedule", 30)));
  // A second microbatch adds 32 ms: two take 95, or 47.5 each.
  EXPECT_THAT(told.gains, ElementsAre(Line("microbatches", 15.5)));
}

TEST(Budget, OfALoneRankWithoutOps) {
  std::vector<TimelineSketch> ranks;
  ranks.emplace_back(0, "a").compute(30).idle(10);
  const Told told(diagnose(std::move(ranks)));
  EXPECT_THAT(told.budget, ElementsAre(Line("compute unknown", 30), Line("idle unknown", 10)));
  EXPECT_THAT(told.gains, ElementsAre(Line("dispatch", 10)));
}

TEST(Budget, AddsUpInEveryKindOfJob) {
  std::uint64_t seed = 7000;
  for (const std::string& family : simulation::familyNames()) {
    const Told told = tell(simulation::randomScenario(++seed, family));
    EXPECT_NEAR(told.spent(""), told.step(), 0.002) << family;
    for (const auto& [name, time] : told.budget) EXPECT_GT(time, 0) << family << ": " << name;
    for (const auto& [name, gain] : told.gains)
      EXPECT_LT(gain, told.step()) << family << ": " << name;
  }
}

TEST(Budget, IsOfOneStepWhereNoneWasMarked) {
  simulation::Truth truth;
  const Told told = tell({.steps = 6, .stepMarks = false}, &truth);
  EXPECT_NEAR(told.spent(""), truth.stepUs / 1e3, 0.02 * truth.stepUs / 1e3);
  EXPECT_THAT(told.analysed.summary, Contains(HasSubstr("A step takes")));
  EXPECT_EQ(told.analysed.rows("Stragglers").size(), 4U);
}

TEST(Budget, ExplainsQwen3) {
  REQUIRE_SHARED_DATA();
  const Told told(diagnoseDumps(realDump("qwen3-4rank")));
  // The means of Computing, Communication, and Free with Preparing in the four step_trace_time.csv.
  EXPECT_NEAR(told.spent("compute"), 315.9, 0.1);
  EXPECT_NEAR(told.spent("transfer") + told.spent("bubble") + told.spent("wait"), 350.3, 0.1);
  EXPECT_NEAR(told.spent("idle"), 143.9, 0.1);
  // In kernel_details.csv, 63.1 + 24.7 ms on the first stage and 63.0 + 24.5 on the last.
  EXPECT_NEAR(told.budget.at("compute attention"), 87.7, 0.2);
  ASSERT_GE(told.order.size(), 3U);
  EXPECT_THAT(std::span(told.order).first(3),
              ElementsAre("microbatches", "dispatch", "kernels loss"));
  // The loss's kernels take 99.8 ms, and the longest, Exp, 16.1.
  EXPECT_NEAR(told.gains.at("kernels loss"), 83.7, 4);
  EXPECT_THAT(told.analysed.summary, Contains(HasSubstr("4. Imbalance: The pipeline stage")));
  EXPECT_LE(told.analysed.summary.size(), 28U);
}

TEST(Budget, WaitingForRanksWithoutADumpIsNoTransfer) {
  REQUIRE_SHARED_DATA();
  // Two ranks of eight. On rank 0, all-reduces of 29 and 17 MB take 79 and 22 ms.
  const Told told(diagnoseDumps(realDump("pytorch-text-level1")));
  EXPECT_GT(told.budget.at("wait unknown"), 75);
  EXPECT_LT(told.spent("transfer"), 20);
}

TEST(Utilisation, FollowsFromTheModelsSizes) {
  const Scenario job{.pipeline = 1, .microbatches = 2, .hidden = 1024, .deviceInfo = true};
  const Told told = tell(job);
  // For each token a layer has 13 h^2 weights and the head 32000 h, at 6 operations each; causal
  // attention takes 6 s h. The chip's 24 cores do 8192 operations in each cycle, at 1800 MHz.
  const double operations = 2 * 4096 * 6 * (13.0 * 1024 + 32000 + 4096) * 1024;
  const double peak = 24 * 8192 * 1.8e9;
  EXPECT_NEAR(told.file["mfu"].value("of_step", 0.0), operations / peak / (told.step() / 1e3),
              1e-4);
  EXPECT_NEAR(told.file["mfu"].value("peak_tflops", 0.0), peak / 1e12, 0.01);
}

struct Change {
  const char* name;
  const char* opportunity;
  void (*before)(Scenario&);
  void (*after)(Scenario&);

  friend std::ostream& operator<<(std::ostream& out, const Change& change) {
    return out << change.name;
  }
};

class MadeChange : public ::testing::TestWithParam<Change> {};

TEST_P(MadeChange, GainsWhatWasQuoted) {
  Scenario job{.tensor = 2, .counters = simulation::Counters::None};
  GetParam().before(job);
  simulation::Truth before;
  const Told told = tell(job, &before);
  const int microbatches = job.microbatches;
  GetParam().after(job);
  job.summariesOnly = true;
  const TempDir dumps;
  const double after =
      simulation::simulate(job, dumps.path()).stepUs * microbatches / job.microbatches;
  const double gain = (before.stepUs - after) / 1e3;
  ASSERT_TRUE(told.gains.contains(GetParam().opportunity)) << told.file.dump(1);
  EXPECT_NEAR(told.gains.at(GetParam().opportunity), gain, 0.15 * gain);
}

void heal(Scenario& job) {
  job.faults.clear();
}

void strike(Scenario& job, const char* fault) {
  job.faults = {simulation::parseFault(fault)};
}

INSTANTIATE_TEST_SUITE_P(
    Opportunities, MadeChange,
    ::testing::Values(
        Change{"Dispatch", "dispatch", [](Scenario& job) { job.dispatchUs = 600; },
               [](Scenario& job) { job.dispatchUs = 5; }},
        Change{"Dataloader", "dataloader",
               [](Scenario& job) { strike(job, "all,cause=dataloader,ms=100"); }, heal},
        Change{"Gc", "gc", [](Scenario& job) { strike(job, "all,cause=gc,ms=100"); }, heal},
        Change{"Checkpoint", "host_call",
               [](Scenario& job) { strike(job, "all,cause=checkpoint,ms=100"); }, heal},
        Change{"Kernel", "kernels SwiGlu",
               [](Scenario& job) { strike(job, "all,cause=compute,kernels=SwiGlu,factor=8"); },
               [](Scenario& job) { strike(job, "all,cause=compute,kernels=SwiGluGrad,factor=8"); }},
        Change{"Microbatches", "microbatches", [](Scenario& /*job*/) {},
               [](Scenario& job) { job.microbatches *= 2; }},
        Change{"Overlap", "overlap gradients", [](Scenario& job) { job.pipeline = 1; },
               [](Scenario& job) { job.overlapGradients = true; }},
        Change{"Placement", "placement",
               [](Scenario& job) {
                 job = {.tensor = 8, .pipeline = 1, .dataBeforeTensor = true, .microbatches = 2};
               },
               [](Scenario& job) { job.dataBeforeTensor = false; }}),
    ::testing::PrintToStringParamName());

TEST(Opportunities, DoNotRepeatAFault) {
  Scenario job{.pipeline = 1, .data = 8, .microbatches = 2, .shortGcMs = 0};
  strike(job, "rank=6,cause=gc,cost=20");
  const Told told = tell(job);
  ASSERT_EQ(told.file["verdicts"].size(), 1U);
  EXPECT_THAT(told.order, Not(Contains("gc")));
}

TEST(Opportunities, OfferNothingThatIsDoneAlready) {
  const Told told = tell({.tensor = 4, .pipeline = 1, .data = 4, .overlapGradients = true});
  for (const char* kind : {"overlap gradients", "placement", "microbatches"})
    EXPECT_THAT(told.order, Not(Contains(kind)));
}

}  // namespace
}  // namespace rankscope::testing
