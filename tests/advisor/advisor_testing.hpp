// Hand-made ranks, and the advisor's report on them. Times are in microseconds.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "advisor/advice.hpp"
#include "testing/analysis.hpp"

namespace rankscope::advisor {

using namespace ::rankscope::testing;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

struct KernelSpec {
  std::string name = "Add";
  std::string type = "Add";
  std::string core = "AI_VECTOR_CORE";
  std::string inputs{};
  std::string outputs{};
  std::string dataTypes{};
  std::string state{};
  int blocks = kUnknown;
  int mixBlocks = kUnknown;
  std::vector<std::pair<std::string, double>> counters{};
  Row call = kNoRow;
};

/// Events are added in order of their start. Step 1 lasts a second; `steps` adds more.
class Rank {
 public:
  explicit Rank(int id = 0, int steps = 1);

  Rank& kernel(double start, double duration, const KernelSpec& spec = {});
  Rank& collective(double start, double duration,
                   const std::string& name = "hcom_allReduce__1_0_1");
  /// A summary of an op of group `g` that moves `mb` in `transitMs`.
  Rank& transfer(double start, double elapsedMs, Transport transport, double mb, double transitMs,
                 const std::string& name = "hcom_allReduce__1_0_1");
  Rank& cann(double start, double duration, const std::string& name,
             CannLayer layer = CannLayer::Acl);
  Rank& call(double start, double duration, const std::string& name, const std::string& stack = "",
             ThreadId thread = 1);
  Rank& gc(double start, double duration);

  RankProfile* operator->() { return &profile_; }
  Symbol symbol(const std::string& text);
  RankProfile take() { return std::move(profile_); }

 private:
  void place(auto& event, double start, double duration);

  RankProfile profile_;
};

/// `rules` is YAML that overrides the built-in rules.
Report advise(std::vector<RankProfile> ranks, const std::string& rules = "",
              Settings settings = {});
Report advise(Rank& rank, const std::string& rules = "", Settings settings = {});
Report adviseOnDumps(const std::string& folder, Scope scope = Scope::All, Settings settings = {});

std::vector<Advice> findingsOf(const Report& report, std::string_view check);
/// Throws unless the check has exactly one.
Advice findingOf(const Report& report, std::string_view check);
CheckStatus statusOf(const Report& report, std::string_view check);
Overview overviewOf(const Report& report, std::string_view check);
/// `fired`, `clean`, or `reason; remedy` if it was skipped.
std::string outcomeOf(const Report& report, std::string_view check);
std::vector<std::string> firedChecks(const Report& report);
/// In English, one a line.
std::string remediesOf(const Advice& advice);
Rows evidenceOf(const Advice& advice, const ColumnNames& columns = {});

}  // namespace rankscope::advisor
