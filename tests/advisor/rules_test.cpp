#include <rapidcheck.h>
#include <cstdlib>
#include "advisor/advisor_testing.hpp"
#include "advisor/check.hpp"
#include "advisor/checks/shared/sequence_matcher.hpp"
#include "testing/files.hpp"

namespace rankscope::advisor {
namespace {

class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};

std::string refusalOf(const std::string& rules, const Settings& settings = {}) {
  try {
    advise(Rank().gc(0, 1), rules, settings);
  } catch (const UsageError& failure) {
    return failure.what();
  }
  return "accepted";
}

TEST(Rules, AFileChangesThresholdsAndTables) {
  Rank rank;
  rank.gc(0, 500)
      .cann(0, 20'000, "aclrtFree")
      .cann(30'000, 20'000, "myAlloc")
      .call(0, 5, "aten::gelu");
  const Report report = advise(rank,
                               "\xEF\xBB\xBF"
                               R"(gc: {min_duration_us: 100}
disabled: [affinity_api]
memory_operators:
  remedy_table: {aclrtFree: null, myAlloc: Use the pool.}
)");
  EXPECT_EQ(outcomeOf(report, "gc"), "fired");
  EXPECT_THAT(outcomeOf(report, "affinity_api"), HasSubstr("disabled"));
  EXPECT_EQ(remediesOf(findingOf(report, "memory_operators")), "Use the pool.\n");
}

TEST(Rules, AMistakeIsRefusedByName) {
  EXPECT_THAT(refusalOf("gc: {min_duration: 1}"),
              HasSubstr("no rule gc.min_duration; use one of min_duration_us"));
  EXPECT_THAT(refusalOf("gc: {min_duration_us: -1}"),
              HasSubstr("gc.min_duration_us must be a number"));
  EXPECT_THAT(refusalOf("gc: 5"), HasSubstr("gc must be a map"));
  EXPECT_THAT(refusalOf("byte_alignment: {alignment_bytes: 0}"), HasSubstr("from 1 to"));
  EXPECT_THAT(refusalOf("disabled: [gcc]"), HasSubstr("gcc is not"));
  EXPECT_THAT(refusalOf("gc: [1"), HasSubstr("is not YAML"));
  EXPECT_THAT(refusalOf("gc: &loop [*loop]"), HasSubstr("levels"));
  EXPECT_THAT(refusalOf("affinity_api: {sequence_table: {7.0.0: {f: ['a{2']}}}"),
              HasSubstr("`a{2`"));
  EXPECT_THAT(refusalOf("", withOptions({{"rules", "/nonexistent.yaml"}})),
              HasSubstr("cannot be read"));
  EXPECT_THAT(refusalOf("", withOptions({{"cann_version", "new"}})), HasSubstr("not a version"));
}

TEST(Rules, ThePeersVariablesApply) {
  const Variable affinity("DISABLE_AFFINITY_API", "True");
  const Variable gap("FREE_DURATION_FOR_GC_ANALYSIS", "50000");
  const Variable suffix("ATT_ADVISOR_GRAPH_FILE", "PreRun.txt");
  const Report report = advise(Rank().cann(0, 5, "aclnnAdd").kernel(0, 9).kernel(60'000, 9));
  EXPECT_THAT(outcomeOf(report, "affinity_api"), HasSubstr("DISABLE_AFFINITY_API"));
  EXPECT_EQ(outcomeOf(report, "conjectured_gc"), "fired");
  EXPECT_THAT(outcomeOf(report, "graph_fusion"), HasSubstr("*PreRun.txt"));

  const Variable wrong("FREE_DURATION_FOR_GC_ANALYSIS", "soon");
  EXPECT_THAT(refusalOf(""), HasSubstr("FREE_DURATION_FOR_GC_ANALYSIS"));
}

TEST(Rules, ThePeersAffinityFileReplacesTheTable) {
  const TempDir folder;
  putFile(folder / "a/timeline_fusion_ops.yaml", R"(
- cann_version: 7.0.0
  operator_rules:
    aten:
      add: {my.fused: ["(sin|cos)-(neg){0,1}-exp"], my.old: [tanh]}
- cann_version: 8.0.0
  operator_rules:
    aten:
      exclude: [my.old]
)");
  const Variable path("ADVISOR_RULE_PATH", folder.path());
  Rank rank;
  rank.call(0, 1, "aten::cos")
      .call(2, 1, "aten::exp")
      .call(4, 1, "aten::tanh")
      .call(6, 1, "aten::gelu");
  EXPECT_THAT(evidenceOf(findingOf(advise(rank), "affinity_api"), {"Affinity API"}),
              ElementsAre(RowIs("my.fused")));
}

TEST(Version, CandidatesComeBeforeTheirRelease) {
  std::optional<Version> earlier;
  for (const char* text :
       {"6.3.RC2", "7.0.RC1", "7.0.0", "8.0.RC1.alpha3", "8.0.RC3", "8.0.0", "8.3.RC1", "10.1"}) {
    EXPECT_TRUE(earlier < Version::parse(text)) << text;
    earlier = Version::parse(text);
  }
}

/// -1 if there is no match.
int longestByTrying(std::span<const PatternElement> pattern, std::string_view text) {
  if (pattern.empty()) return 0;
  int longest = -1;
  for (std::size_t taken = 0; taken <= std::min(pattern[0].most, text.size()); ++taken) {
    if (taken > 0 && std::ranges::count(pattern[0].names, text.substr(taken - 1, 1)) == 0) break;
    const int rest =
        taken < pattern[0].least ? -1 : longestByTrying(pattern.subspan(1), text.substr(taken));
    if (rest >= 0) longest = std::max(longest, static_cast<int>(taken) + rest);
  }
  return longest;
}

TEST(SequenceMatcher, AgreesWithTryingEveryWay) {
  EXPECT_TRUE(rc::check([] {
    const auto below = [](std::size_t end) {
      return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, end));
    };
    const auto letter = [&] { return std::string(1, "abc"[below(3)]); };
    Pattern pattern(1 + below(4));
    for (PatternElement& element : pattern)
      element = {{letter(), letter()}, below(2), 1 + below(3)};
    Vocabulary vocabulary;
    const SequenceMatcher matcher(pattern, vocabulary);
    std::string text;
    std::vector<Vocabulary::Word> words(below(9));
    for (Vocabulary::Word& word : words) {
      text += letter();
      word = vocabulary.find(text.substr(text.size() - 1));
    }
    RC_ASSERT(static_cast<int>(matcher.match(words)) ==
              std::max(0, longestByTrying(pattern, text)));
  }));
}

TEST(Manual, DescribesEveryCheckAndThreshold) {
  const std::string manual = readFile(sourcePath("docs/checks.md"));
  for (const CheckInfo* check : checksOf(Scope::All))
    EXPECT_THAT(manual, HasSubstr('`' + check->name + '`'));
  for (const Rule& section : builtInRules().children) {
    if (section.key == "diagnosis") continue;  // It has a page of its own.
    for (const Rule& rule : section.children) EXPECT_THAT(manual, HasSubstr('`' + rule.key + '`'));
  }
}

}  // namespace
}  // namespace rankscope::advisor
