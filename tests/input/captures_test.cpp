// Telling captures apart. A dump's job is known to the test, and must be found from the rest.
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <filesystem>
#include <map>

#include "example.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

constexpr std::time_t kNoon = 1'772'366'400;  // 2026-03-01 12:00:00
constexpr int kMinute = 60;
constexpr int kHour = 3600;
constexpr int kDay = 24 * kHour;
constexpr Ns kSecond = 1'000'000'000;

/// Some ranks of a job, two to a host. Times are seconds from noon.
struct Piece {
  char job = 'a';
  std::vector<int> ranks{0, 1, 2, 3};
  int at = 0;
  int zone = 0;                ///< what the folders' names are ahead
  std::optional<int> ended{};  ///< the recorded time
  std::string folder{};
  std::vector<StepId> steps{3, 4};
  int world = 0;
  int firstDevice = 0;
  bool isParsed = true;
};

class Input {
 public:
  Input& add(const Piece& piece) {
    for (const int rank : piece.ranks) {
      const std::string host = fmt::format("node{}", rank / 2);
      const std::time_t named = kNoon + piece.at + piece.zone;
      const std::string path =
          fmt::format("/in{}/{}_{}_{:%Y%m%d%H%M%S}000_ascend_pt", piece.folder, host,
                      100 + piece.firstDevice + rank, fmt::gmtime(named));
      (piece.isParsed ? listing_.dumps : listing_.unparsed)
          .push_back(
              {.rank = rank,
               .path = path,
               .capture = {named * kSecond,
                           piece.ended ? (kNoon + *piece.ended) * kSecond + piece.job : 0, path}});
      jobs_[path] = piece.job;
      traits_[path] = {.worldSize = piece.world,
                       .steps = piece.steps,
                       .host = host,
                       .device = piece.firstDevice + rank % 2,
                       .content = static_cast<std::uint64_t>(piece.job),
                       .isReadable = true};
    }
    return *this;
  }

  /// For each capture, the job of each of its dumps.
  std::vector<std::string> sorted() {
    found = input::findCaptures({&listing_, 1}, std::vector<std::size_t>{0}, "/in",
                                [&](const auto& dumps) {
                                  std::vector<input::Traits> traits;
                                  for (const input::ChosenDump* each : dumps)
                                    traits.push_back(traits_.at(each->dump.path));
                                  examined += dumps.size();
                                  return traits;
                                });
    std::vector<std::string> captures;
    for (const input::FoundCapture& capture : found.captures) {
      std::string& jobs = captures.emplace_back();
      for (const input::ChosenDump& each : capture.dumps) jobs += jobs_.at(each.dump.path);
    }
    return captures;
  }

  std::vector<std::string> names() {
    sorted();
    std::vector<std::string> all;
    for (const input::FoundCapture& capture : found.captures) all.push_back(capture.label.name);
    return all;
  }

  input::FoundCaptures found;
  std::size_t examined = 0;

 private:
  input::Listing listing_;
  std::map<std::string, char> jobs_;
  std::map<std::string, input::Traits> traits_;
};

Input inputOf(const std::vector<Piece>& pieces) {
  Input input;
  for (const Piece& piece : pieces) input.add(piece);
  return input;
}

std::vector<std::string> sorted(const std::vector<Piece>& pieces) {
  return inputOf(pieces).sorted();
}

const std::vector<int> kFirstHost{0, 1};
const std::vector<int> kSecondHost{2, 3};

TEST(OneCapture, IsNotSplitByWhatDiffersBetweenItsHosts) {
  for (const Piece& second : std::vector<Piece>{{.at = 4 * kMinute},
                                                {.at = 20, .zone = 8 * kHour},
                                                {.zone = -5 * kHour - 30 * kMinute},
                                                {.zone = 8 * kHour, .ended = 1},
                                                {.ended = 8 * kHour},
                                                {.folder = "/node1"},
                                                {.at = 5, .steps = {4, 5}},
                                                {.at = 40, .steps = {5, 6}},
                                                {.steps = {}},
                                                {.world = 4}}) {
    Piece piece = second;
    piece.ranks = kSecondHost;
    Input input = inputOf(
        {{.ranks = kFirstHost, .ended = second.ended ? std::optional(0) : std::nullopt}, piece});
    EXPECT_THAT(input.sorted(), ElementsAre("aaaa")) << second.at << ' ' << second.zone;
    EXPECT_THAT(input.found.captures[0].notices, Each(Field(&Notice::severity, Severity::Note)));
  }
}

TEST(OneCapture, WarnsOfAHostWhoseClockIsFarOff) {
  Input input = inputOf({{.ranks = kFirstHost}, {.ranks = kSecondHost, .at = 20 * kMinute}});
  EXPECT_THAT(input.sorted(), ElementsAre("aaaa"));
  EXPECT_THAT(linesOf(input.found.captures[0].notices),
              ElementsAre(StartsWith("rank 2: recorded over 10 minutes"), StartsWith("rank 3")));
}

TEST(OneCapture, SaysSoIfNothingConfirmsThatHostsMinutesApartAreOneJob) {
  for (const int world : {0, 4}) {
    Input input =
        inputOf({{.ranks = kFirstHost, .world = world}, {.ranks = kSecondHost, .at = 5 * kMinute}});
    input.sorted();
    EXPECT_THAT(input.found.captures[0].notices, SizeIs(world == 0 ? 2 : 0));
  }
}

TEST(OneCapture, IsRecognisedFromAFewOfItsDumps) {
  Input input;
  for (int host = 0; host < 500; ++host) {
    input.add({.ranks = {2 * host, 2 * host + 1},
               .at = host % 7,
               .folder = fmt::format("/node{}", host)});
  }
  EXPECT_THAT(input.sorted(), ElementsAre(SizeIs(1000)));
  EXPECT_EQ(input.examined, 5);
}

TEST(TwoCaptures, AreToldApartThoughTheirRanksCompleteEachOther) {
  const Piece first{.ranks = kFirstHost, .ended = 0, .world = 4};
  for (Piece second : std::vector<Piece>{{.at = kDay},
                                         {.at = 3 * kHour, .ended = 3 * kHour},
                                         {.at = kMinute, .steps = {13, 14}},
                                         {.at = 1, .world = 8}}) {
    second.job = 'b';
    second.ranks = kSecondHost;
    EXPECT_THAT(sorted({first, second}), ElementsAre("aa", "bb")) << second.at;
  }
  EXPECT_THAT(sorted({{.ranks = kFirstHost, .world = 2}, {'b', kSecondHost, 1}}),
              ElementsAre("aa", "bb"));
}

TEST(TwoCaptures, OneHostHasOneTimeZone) {
  EXPECT_THAT(sorted({{.ranks = {0}}, {'b', {1, 2, 3}, kHour}}), ElementsAre("a", "bbb"));
}

TEST(TwoCaptures, TheNewerStaysTheNewerWhenItLacksARank) {
  EXPECT_THAT(sorted({{}, {'b', {1, 2, 3}, kDay}}), ElementsAre("aaaa", "bbb"));
  EXPECT_THAT(sorted({{.ranks = {0, 1, 3}}, {'b', {2, 3}, kMinute}}), ElementsAre("aaa", "bb"));
}

TEST(TwoCaptures, AreNotSplicedWhenAZoneMakesTheirNamesMeet) {
  for (const bool isRecorded : {false, true}) {
    Input input;
    for (const auto& [job, at] : {std::pair('a', 0), {'b', 8 * kHour}}) {
      const auto ended = isRecorded ? std::optional(at) : std::nullopt;
      input.add({job, kFirstHost, at, 0, ended}).add({job, kSecondHost, at, 8 * kHour, ended});
    }
    EXPECT_THAT(input.sorted(), ElementsAre("aaaa", "bbbb")) << isRecorded;
  }
}

TEST(TwoCaptures, AreOrderedOnOneClockThoughTheNewerLacksAHost) {
  EXPECT_THAT(sorted({{'a', kFirstHost},
                      {'a', kSecondHost, 0, -8 * kHour},
                      {.job = 'b',
                       .ranks = kSecondHost,
                       .at = 2 * kMinute,
                       .zone = -8 * kHour,
                       .steps = {13}}}),
              ElementsAre("aaaa", "bb"));
}

TEST(TwoCaptures, KeepTheirOrderOnAHostWhoseClockIsAhead) {
  EXPECT_THAT(sorted({{'a', kFirstHost, 0},
                      {'a', kSecondHost, 50},
                      {'b', kFirstHost, 60},
                      {'b', kSecondHost, 110}}),
              ElementsAre("aaaa", "bbbb"));
}

TEST(TwoCaptures, RolesThatRanAtOnceGoByTheirFolders) {
  Input input = inputOf({{.job = 'a', .ranks = kFirstHost, .at = 0, .folder = "/node0/actor"},
                         {.job = 'a', .ranks = kSecondHost, .at = 2, .folder = "/node1/actor"},
                         {.job = 'b', .ranks = kFirstHost, .at = 2, .folder = "/node0/critic"},
                         {.job = 'b', .ranks = kSecondHost, .at = 0, .folder = "/node1/critic"}});
  EXPECT_THAT(input.sorted(), ElementsAre("aaaa", "bbbb"));
  EXPECT_THAT(input.names(), ElementsAre("actor", "critic"));
}

TEST(TwoCaptures, EnginesInOneFolderGoByTheirDevices) {
  EXPECT_THAT(sorted({{'a', {0}, 0},
                      {'a', {1}, 3},
                      {.job = 'b', .ranks = {0}, .at = 3, .firstDevice = 2},
                      {.job = 'b', .ranks = {1}, .at = 0, .firstDevice = 2}}),
              ElementsAre("aa", "bb"));
}

TEST(TwoCaptures, AnUnparsedDumpIsMissedInItsOwn) {
  Input input = inputOf(
      {{}, {'b', {0, 1, 2}, kDay}, {.job = 'b', .ranks = {3}, .at = kDay, .isParsed = false}});
  EXPECT_THAT(input.sorted(), ElementsAre("aaaa", "bbb"));
  EXPECT_THAT(input.found.captures[0].notices, IsEmpty());
  EXPECT_THAT(input.found.captures[1].notices,
              ElementsAre(Field(&Notice::severity, Severity::Unreadable)));
}

TEST(Captures, ACopyIsNoCaptureButAnotherJobOfTheSameNamesIs) {
  Input input = inputOf({{}, {.folder = "/backup"}, {.ranks = {1}, .folder = "/old"}});
  EXPECT_THAT(input.sorted(), ElementsAre("aaaa"));
  EXPECT_THAT(input.found.captures[0].dumps[1].dump.path, StartsWith("/in/node0"));
  EXPECT_THAT(linesOf(input.found.notices), ElementsAre(HasSubstr("/backup/"), HasSubstr("/old/")));
  EXPECT_THAT(sorted({{}, {.job = 'b', .folder = "/other"}}), ElementsAre("aaaa", "bbbb"));
}

TEST(Captures, AreNamedByTheirFoldersAndWhereThatIsNotEnoughByTheirTimes) {
  EXPECT_THAT(inputOf({{.folder = "/x/actor"},
                       {.at = 60, .folder = "/x/actor"},
                       {.at = 90, .folder = "/x/ref"}})
                  .names(),
              ElementsAre("actor@2026-03-01T12:00:00", "actor@2026-03-01T12:01:00", "ref"));
  EXPECT_THAT(inputOf({{}, {.job = 'b', .firstDevice = 2}}).names(),
              ElementsAre("2026-03-01T12:00:00", "2026-03-01T12:00:00+2"));
}

RC_GTEST_PROP(Captures, OfARepeatingScheduleComeBackWhateverTheClocksAndGaps, ()) {
  const int windows = *rc::gen::inRange(1, 6);
  const int period = *rc::gen::element(20, 90, kHour, 8 * kHour);
  Input input;
  std::vector<std::string> expected(windows);
  for (int host = 0; host < 4; ++host) {
    const int zone = host == 0 ? 0 : *rc::gen::element(0, 8 * kHour, -5 * kHour);
    const int late = host == 0 ? 0 : *rc::gen::inRange(0, 2 * kMinute);
    for (int window = 0; window < windows; ++window) {
      const char job = static_cast<char>('a' + window);
      if (host > 0 && *rc::gen::inRange(0, 5) == 4) continue;
      input.add({.job = job,
                 .ranks = {2 * host, 2 * host + 1},
                 .at = window * period + late,
                 .zone = zone,
                 .steps = {StepId{10} * window, StepId{10} * window + 1}});
      expected[window].append(2, job);
    }
  }
  RC_ASSERT(input.sorted() == expected);
}

/// The same through the dumps' files.
class CapturesOnDisk : public Test {
 protected:
  void write(const std::string& name, int rank, const std::string& metadata = "") const {
    writeTextDump(folder / name, rank);
    if (!metadata.empty()) putFile(folder / (name + "/profiler_metadata.json"), metadata);
  }
  /// The folders of the newest capture.
  std::vector<std::string> newest() const {
    std::vector<std::string> names;
    for (const input::ChosenDump& each : choose(folder.path()).dumps) {
      names.push_back(std::filesystem::relative(each.dump.path, folder.path()));
    }
    return names;
  }
  static std::string group(std::string_view id, std::string_view role, std::string_view members) {
    return fmt::format(
        R"({{"parallel_group_info": {{"{}": {{"group_name": "{}", "global_ranks": [{}]}}}}}})", id,
        role, members);
  }

  TempDir folder;
};

TEST_F(CapturesOnDisk, GroupsSplitThemOnlyWhereTheyContradictEachOther) {
  write("a", 0, group("g1", "dp", "0, 1"));
  for (const std::string& agreeing : {group("g2", "dp", "2, 3"), group("g1", "dp", "2, 3"),
                                      group("g2", "pp", "0, 2"), std::string("{}")}) {
    write("b", 2, agreeing);
    EXPECT_THAT(newest(), SizeIs(2)) << agreeing;
  }
  for (const std::string& contradicting : {group("g2", "dp", "0, 2"), group("g1", "", "0, 1, 2")}) {
    write("b", 2, contradicting);
    EXPECT_THAT(newest(), SizeIs(1)) << contradicting;
  }
}

TEST_F(CapturesOnDisk, OtherParallelSizesAreAnotherJob) {
  write("a", 0, R"({"distributed_args": {"world_size": 4, "tensor_model_parallel_size": 2}})");
  write("b", 1, R"({"distributed_args": {"world_size": 4, "tensor_model_parallel_size": 4}})");
  EXPECT_THAT(newest(), SizeIs(1));
}

TEST_F(CapturesOnDisk, AnotherFrameworkIsAnotherJob) {
  write("a_ascend_pt", 0);
  write("b_ascend_ms", 1);
  EXPECT_THAT(newest(), SizeIs(1));
}

TEST_F(CapturesOnDisk, RenamedDumpsAreOrderedByTheirRecordedTime) {
  for (const auto& [name, ended] : {std::pair("a", 2000), {"b", 1000}}) {
    write(name, 0);
    writeProfilerInfo(folder / name, 0, "Level1", ended * kSecond);
  }
  EXPECT_THAT(newest(), ElementsAre("a"));
}

TEST_F(CapturesOnDisk, TheOriginalIsPreferredToItsCopies) {
  write("rank0_ascend_pt", 0);
  for (const char* name :
       {"rank1_ascend_pt", "old", "rank1_ascend_pt.bak", "backup/rank1_ascend_pt"})
    write(name, 1);
  EXPECT_THAT(newest(), ElementsAre("rank0_ascend_pt", "rank1_ascend_pt"));
}

TEST_F(CapturesOnDisk, RunsWithoutRankIdsAreNotTakenForRanks) {
  for (const std::string name :
       {"w_7_20260301120000000_ascend_pt", "w_9_20260302120000000_ascend_pt"}) {
    write(name, 0, "{}");
    std::filesystem::remove(folder / (name + "/profiler_info_0.json"));
  }
  EXPECT_THAT(newest(), ElementsAre(StartsWith("w_9")));
  EXPECT_EQ(choose(folder.path()).dumps[0].dump.rank, 0);
}

}  // namespace
}  // namespace rankscope::testing
