// An input that holds several captures, as a user meets it.
#include <fmt/format.h>

#include <regex>

#include "testing/browser.hpp"
#include "testing/small_job.hpp"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;
using namespace ::testing;

const Arguments kSlow{"--fault", "rank=4,cause=compute,cost=30"};
const Arguments kHealthy{"--healthy"};

class SeveralCaptures : public SmallJob {
 protected:
  /// Puts a job below `dumps`, recorded at noon on that day of March.
  void add(const std::string& folder, int day, const Arguments& more) {
    const std::string made = temp / fmt::format("made{}", count_++);
    const Arguments shape{"--tp",     "1", "--pp",    "2", "--dp",           "3",
                          "--layers", "1", "--steps", "2", "--microbatches", "2"};
    ASSERT_EQ(
        rankscope(Arguments{"simulate", "-o", made, "--seed", std::to_string(day)} + shape + more)
            .status,
        0);
    fs::create_directories(dumps + "/" + folder);
    for (const fs::path& dump : std::vector<fs::path>(fs::directory_iterator(made), {})) {
      if (!fs::is_directory(dump)) continue;
      const std::string name =
          std::regex_replace(dump.filename().string(), std::regex(R"(_\d{17}_)"),
                             fmt::format("_202603{:02}120000000_", day));
      fs::rename(dump, fs::path(dumps) / folder / name);
    }
  }

  /// What the Python `expression` makes of `v`, the content of verdict.json.
  std::string verdict(const std::string& expression) const {
    return runCommand({"python3", "-c",
                       "import json, sys; v = json.load(open(sys.argv[1])); print(" + expression +
                           ", end='')",
                       results + "/verdict.json"})
        .out;
  }
  std::string culprits() const {
    return verdict("[(c['name'], [f['ranks'] for f in c['verdicts']]) for c in v['captures']]");
  }

 private:
  int count_ = 0;
};

TEST_F(SeveralCaptures, AFaultInAnyIsTheOutcomeAndTheTablesAreOfTheNewest) {
  add("rollout", 1, kHealthy);
  add("actor", 2, kSlow);
  add("critic", 3, kHealthy + Arguments{"--first_step", "20"});
  const Finished finished = run({"--fail-on-verdict"});
  EXPECT_EQ(finished.status, 4);
  EXPECT_THAT(finished.out,
              AllOf(HasSubstr("2. actor, 2026-03-02 12:00:00, 6 ranks, steps 13-14: FAULT: Rank 4"),
                    Not(HasSubstr("No fault found"))));
  EXPECT_EQ(culprits(), "[('rollout', []), ('actor', [[4]]), ('critic', [])]");
  EXPECT_EQ(verdict("v['outcome'], v['verdicts'], v['captures'][1]['time']"),
            "fault [] 2026-03-02T12:00:00");
  EXPECT_EQ(readFile(results + "/faulty_hosts.txt"), "node-000\n");
  EXPECT_THAT(select("SELECT DISTINCT step FROM ClusterStepTraceTime"), ElementsAre("20", "21"));
  EXPECT_THAT(select("SELECT name || ' ' || outcome FROM Captures"),
              ElementsAre("rollout no_fault", "actor fault", "critic no_fault"));

  const std::string plain = folderAsText(results);
  EXPECT_EQ(run({"--fail-on-verdict"}, 3).status, 4);
  EXPECT_EQ(folderAsText(results), plain);
}

TEST_F(SeveralCaptures, OneIsChosenByNameNumberOrStep) {
  add(".", 1, kSlow + Arguments{"--first_step", "3"});
  add(".", 2, kHealthy);
  for (const Arguments& choice : {Arguments{"--capture", "2026-03-01T12:00:00"},
                                  Arguments{"--capture", "1"}, Arguments{"--step_id", "3"}}) {
    ASSERT_EQ(run(choice).status, 0);
    EXPECT_EQ(verdict("v['verdicts'][0]['ranks'], [c['outcome'] for c in v['captures']]"),
              "[4] ['fault', 'no_fault']");
  }
  EXPECT_EQ(run({"--capture", "3"}).status, 2);
  EXPECT_EQ(run({"--step_id", "9"}).err,
            "error: no capture has step 9; give --step_id one of 3-4, 13-14\n");
  for (const char* command : {"inspect", "advisor"}) {
    const Arguments out =
        command == std::string("advisor") ? Arguments{"-o", temp / "advice"} : Arguments{};
    EXPECT_THAT(rankscope(Arguments{command, "-d", dumps, "-l", "en", "--capture", "1"} + out).out,
                HasSubstr("steps 3-4"));
  }
  EXPECT_THAT(rankscope({"advisor", "-d", dumps, "-o", temp / "advice"}).err,
              HasSubstr("warning: capture 2026-03-01T12:00:00: it has a fault"));
  EXPECT_THAT(rankscope({"inspect", "-d", dumps}).out,
              StartsWith("Found 2 captures, oldest first\n"
                         "  1. 2026-03-01T12:00:00, 6 ranks, steps 3-4\n"
                         "  2. 2026-03-02T12:00:00, 6 ranks, steps 13-14 (shown below)\n"));
}

TEST_F(SeveralCaptures, EachInputCounts) {
  simulate(dumps, kSlow);
  simulate(temp / "second", kHealthy);
  EXPECT_EQ(run({"-d", temp / "second", "-d", dumps, "--fail-on-verdict"}).status, 4);
  EXPECT_EQ(culprits(), "[('dumps', [[4]]), ('second', [])]");
  fs::create_directory(temp / "empty");
  EXPECT_EQ(run({"-d", temp / "empty"}).status, 3);
  EXPECT_EQ(run({"-d", temp / "absent"}).status, 2);
}

TEST_F(SeveralCaptures, InputsThatCompleteEachOtherAreOneAndEndTheList) {
  add("a", 1, kSlow);
  add("b", 2, kSlow);
  ASSERT_EQ(run().status, 0);
  fs::create_directory(dumps + "/c");
  fs::rename(dumpOf(dumps + "/a", 4), dumps + "/c/4_ascend_pt");
  const Finished finished = rankscope({"-d", dumps + "/a", "-d", dumps + "/c", "-o", temp / "out"});
  EXPECT_EQ(finished.err, "");
  EXPECT_EQ(verdict("'captures' in v, v['verdicts'][0]['ranks']"), "False [4]");
  EXPECT_THAT(select("SELECT name FROM sqlite_master"),
              Not(AnyOf(Contains("Captures"), Contains("RepeatOffenders"))));
}

TEST_F(SeveralCaptures, OneThatCannotBeReadIsNeverCalledHealthy) {
  add("sound", 1, kHealthy);
  add("damaged", 2, kHealthy);
  add("raw", 3, kHealthy);
  for (int rank = 0; rank < 6; ++rank) {
    putFile(dumpOf(dumps + "/damaged", rank) + "/ASCEND_PROFILER_OUTPUT/analysis.db", "damaged");
    fs::remove(dumpOf(dumps + "/damaged", rank) +
               fmt::format("/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_{}.db", rank));
    fs::remove_all(dumpOf(dumps + "/raw", rank) + "/ASCEND_PROFILER_OUTPUT");
  }
  const Finished finished = run();
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, AllOf(HasSubstr("warning: capture damaged: rank 0: "),
                                  HasSubstr("warning: capture raw: rank 5: ")));
  EXPECT_THAT(finished.out, Not(HasSubstr("No fault found")));
  EXPECT_EQ(verdict("v['outcome'], [(c['outcome'], c['chosen']) for c in v['captures']]"),
            "inconclusive [('no_fault', True), ('inconclusive', False), ('inconclusive', False)]");
}

TEST_F(SeveralCaptures, ADeviceThatIsSlowAgainIsNamedWithItsDates) {
  const std::string markup = "<img src=x onerror=alert(1)>";
  add(markup, 1, kSlow);
  add("day2", 2, kSlow);
  add("day3", 3, kHealthy);
  EXPECT_THAT(run().out,
              HasSubstr("Repeat offender: device 4 of node-000 was slow in 2 of 3 captures: "
                        "2026-03-01 12:00 (compute), 2026-03-02 12:00 (compute).\n"));
  EXPECT_EQ(verdict("[[o[k] for k in ('host', 'device', 'captures', 'of', 'causes')] for o in "
                    "v['repeat_offenders']]"),
            "[['node-000', 4, 2, 3, ['compute']]]");
  EXPECT_THAT(select("SELECT capture FROM RepeatOffenders"), ElementsAre(markup, "day2"));
  REQUIRE_BROWSER();
  EXPECT_TRUE(passesInBrowser("captures_page.js", {results + "/report.html", markup}));
}

}  // namespace
}  // namespace rankscope::testing
