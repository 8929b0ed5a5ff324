#include "rankscope/run.hpp"
#include "testing/small_job.hpp"

namespace rankscope::testing {
namespace {

using ::testing::HasSubstr;

class EarlyVerdict : public SmallJob {
 protected:
  static std::string textOf(const Outcome& outcome) {
    std::string text;
    for (const Text& line : outcome.summary) text += line.en + "\n";
    return text;
  }
};

TEST_F(EarlyVerdict, ComesAfterTheRecipesAndBeforeAnyFile) {
  simulate(dumps, {"--fault", "rank=4,cause=compute,factor=1.5"});
  std::string early;
  const auto onVerdict = [&](const Outcome& soFar) {
    early += textOf(soFar);
    EXPECT_EQ(soFar.ranks.size(), 6U);
    EXPECT_FALSE(exists(results + "/verdict.json"));
  };
  const Outcome outcome = Session().run({.settings = {dumps, temp / "out"},
                                         .modes = {"all", "communication_time_sum"},
                                         .onVerdict = onVerdict});
  EXPECT_THAT(early, ::testing::ContainsRegex("communication_time_sum:.*Rank 4"));
  EXPECT_EQ(textOf(outcome), early);
}

TEST_F(EarlyVerdict, IsPrintedOnce) {
  simulate(dumps, {"--fault", "rank=4,cause=compute,factor=1.5"});
  const Finished finished = run({"-m", "all,communication_time_sum"});
  for (const char* start : {"Read 6 ranks", "FAULT: ", "communication_time_sum:", "Results in"}) {
    EXPECT_THAT(finished.out, HasSubstr(start));
    EXPECT_EQ(finished.out.find(start), finished.out.rfind(start));
  }
}

}  // namespace
}  // namespace rankscope::testing
