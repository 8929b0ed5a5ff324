// Damaged and oversized input, through the built program.
#include <gmock/gmock.h>

#include <filesystem>
#include <functional>

#include "example.hpp"
#include "input/limits.hpp"
#include "rankscope/strings.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using Damage = std::function<void(const std::string& path)>;

Damage replaceBy(const std::string& content) {
  return [=](const std::string& path) { putFile(path, content); };
}
Damage cutTo(std::uintmax_t size) {
  return [=](const std::string& path) { fs::resize_file(path, size); };
}
Damage alter(const std::string& sql) {
  return [=](const std::string& path) { runSql(path, sql); };
}
void removeFile(const std::string& path) {
  fs::remove(path);
}

struct Fault {
  std::string name;
  DumpFormat format;
  std::string file;  ///< below the dump's results; `{}` is the rank
  Damage damage;
  std::string cause;
  int status = 3;
};

std::vector<Fault> faults() {
  constexpr DumpFormat kDb = DumpFormat::Db;
  constexpr DumpFormat kText = DumpFormat::Text;
  const std::string profilerDb = "ascend_pytorch_profiler_{}.db";
  return {
      {"EmptyDatabase", kDb, "analysis.db", cutTo(0), "the file is empty"},
      {"DatabaseCutInAPage", kDb, "analysis.db", cutTo(5000), "cut off"},
      {"DatabaseCutBetweenPages", kDb, "analysis.db", cutTo(8192), "malformed"},
      {"NoDatabase", kDb, "analysis.db", replaceBy("<html>"), "not an SQLite database"},
      {"LostColumn", kDb, "analysis.db", alter("ALTER TABLE CommAnalyzerTime DROP elapse_time"),
       "has no column elapse_time"},
      {"GarbledRank", kDb, "analysis.db", alter("UPDATE CommAnalyzerMatrix SET src_rank = 'x'"),
       "is not a rank"},
      {"CutProfilerDatabase", kDb, profilerDb, cutTo(8192), "malformed"},
      {"CutJson", kText, "communication.json", cutTo(300), "cut off"},
      {"EmptyJson", kText, "communication_matrix.json", cutTo(0), "the file is empty"},
      {"OtherJson", kText, "communication.json", replaceBy(R"({"step7": [1]})"),
       "not as the profiler writes it"},
      {"CutMetadata", kText, "../profiler_metadata.json", cutTo(20), "cut off"},
      {"CutProfilerInfo", kText, "../profiler_info_{}.json", cutTo(20), "cut off"},
      {"HeaderOnlyCsv", kText, "step_trace_time.csv", replaceBy(kStepTraceHeader), "no rows"},
      {"CutCsv", kText, "step_trace_time.csv", cutTo(160), "line 2"},
      {"SumRowInCsv", kText, "step_trace_time.csv",
       replaceBy(kStepTraceHeader + std::string("\n7,1,1,1,1,1,1,1,1,1\n,1,1,1,1,1,1,1,1,1")),
       "line 3: only some rows have a step"},
      {"NoProfilerInfo", kText, "../profiler_info_{}.json", removeFile, "missing", 0},
      {"NoCommunicationFile", kText, "communication.json", removeFile, "missing", 0},
  };
}

std::string writeDump(const TempDir& folder, int rank, DumpFormat format) {
  const std::string dump = folder / fmt::format("in/{}_ascend_pt", rank);
  return format == DumpFormat::Db ? writeDbDump(dump, rank) : writeTextDump(dump, rank);
}

/// Returns the name of the damaged file.
std::string writeDamagedDump(const TempDir& folder, int rank, const Fault& fault) {
  const fs::path file =
      writeDump(folder, rank, fault.format) + "/" + fmt::format(fmt::runtime(fault.file), rank);
  fault.damage(file);
  return file.filename();
}

Arguments clusterOn(const TempDir& folder) {
  return {"cluster", "-d", folder / "in", "-o", folder / "out", "--export_type", "text"};
}

std::string stepTraceIn(const TempDir& folder) {
  return readFile(folder / "out/cluster_analysis_output/cluster_step_trace_time.csv");
}

std::vector<std::string> linesStarting(std::string_view start, const std::string& text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(start)) lines.emplace_back(line);
  }
  return lines;
}

class EachFault : public ::testing::TestWithParam<std::size_t> {};

TEST_P(EachFault, GivesOneWarningAndSparesTheOtherRanks) {
  const Fault fault = faults()[GetParam()];
  const TempDir folder;
  writeDump(folder, 0, fault.format);
  const std::string file = writeDamagedDump(folder, 1, fault);

  const Finished run = rankscope(clusterOn(folder));
  EXPECT_EQ(run.status, fault.status);
  EXPECT_THAT(linesStarting("warning", run.err),
              ElementsAre(AllOf(StartsWith("warning: rank 1: "), HasSubstr(file),
                                HasSubstr(fault.cause), HasSubstr("; "))));
  EXPECT_THAT(stepTraceIn(folder), HasSubstr("7,rank,0,300.0,"));
}

INSTANTIATE_TEST_SUITE_P(Faults, EachFault, ::testing::Range<std::size_t>(0, faults().size()),
                         [](const auto& index) { return faults()[index.param].name; });

TEST(Faults, AllAtOnceGiveTheSameUnderMpirun) {
  const TempDir folder;
  for (int rank = 0; const Fault& fault : faults()) writeDamagedDump(folder, rank++, fault);
  const Finished plain = rankscope(clusterOn(folder));
  const std::string plainSteps = stepTraceIn(folder);

  const Finished spread = mpirun(3, clusterOn(folder));
  EXPECT_EQ(plain.status, 3);
  EXPECT_EQ(spread.status, 3);
  EXPECT_EQ(linesStarting("warning", spread.err), linesStarting("warning", plain.err));
  EXPECT_EQ(stepTraceIn(folder), plainSteps);
}

TEST(Faults, AnUnreadableAnalysisDatabaseIsMadeUpFor) {
  const TempDir folder;
  putFile(writeDump(folder, 0, DumpFormat::Db) + "/analysis.db", "damaged");
  const auto [profile, notices] = readFirst(folder.path());
  EXPECT_EQ(notices.size(), 1);
  EXPECT_EQ(summariesOf(profile), exampleSummaries(0));
}

TEST(Faults, ARankWithNothingReadableHasNoParts) {
  const TempDir folder;
  const std::string output = writeDump(folder, 0, DumpFormat::Db);
  putFile(output + "/analysis.db", "");
  putFile(output + "/ascend_pytorch_profiler_0.db", "");
  const auto [profile, notices] = readFirst(folder.path(), kSummaries | Part::Kernels);
  EXPECT_TRUE(profile.info.present.empty());
  EXPECT_EQ(notices.size(), 2);
}

class Refusal : public ::testing::Test {
 protected:
  void SetUp() override {
    writeDump(folder, 0, DumpFormat::Text);
    output = writeDump(folder, 1, DumpFormat::Text);
    ASSERT_EQ(rankscope(clusterOn(folder)).status, 0);
    earlier = stepTraceIn(folder);
  }
  void expectRefused(const Finished& run, const std::string& cause) const {
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(linesStarting("error", run.err), ElementsAre(HasSubstr(cause)));
    EXPECT_EQ(stepTraceIn(folder), earlier);
  }

  TempDir folder;
  std::string output;
  std::string earlier;
};

TEST_F(Refusal, OfAFilePastItsSizeLimit) {
  fs::resize_file(output + "/step_trace_time.csv", input::maxFileSize(input::FileKind::Csv) + 1);
  expectRefused(rankscope(clusterOn(folder)), "limit of 5 GiB; give --force");
}

TEST_F(Refusal, IsLiftedByForce) {
  const std::string database = output + "/analysis.db";
  writeAnalysisDb(database, 1);
  fs::resize_file(database, input::maxFileSize(input::FileKind::Database) + 4096);
  expectRefused(rankscope(clusterOn(folder)), "limit of 20 GiB");
  EXPECT_EQ(rankscope(clusterOn(folder) + Arguments{"--force"}).status, 0);
}

TEST_F(Refusal, SparesALargeFileThatOnlyACloserLookWouldRead) {
  putFile(output + "/trace_view.json", "[]");
  fs::resize_file(output + "/trace_view.json", input::maxFileSize(input::FileKind::Json) + 1);
  const Finished run = rankscope(clusterOn(folder));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(linesStarting("warning", run.err), ElementsAre(HasSubstr("--force")));
}

TEST_F(Refusal, OfJsonNestedTooDeeplyAlsoUnderMpirun) {
  putFile(output + "/communication.json", std::string(100'000, '[') + std::string(100'000, ']'));
  expectRefused(rankscope(clusterOn(folder)), "limit of 64 levels");
  expectRefused(mpirun(2, clusterOn(folder)), "limit of 64 levels");
}

}  // namespace
}  // namespace rankscope::testing
