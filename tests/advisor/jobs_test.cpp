#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "rankscope/advisor.hpp"
#include "rankscope/strings.hpp"
#include "testing/agent.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Jobs : public ::testing::Test {
 protected:
  Jobs() { setenv("XDG_STATE_HOME", (folder / "state").c_str(), 1); }
  ~Jobs() override { unsetenv("XDG_STATE_HOME"); }

  std::string jobFolder(const std::string& id) const {
    return folder / "state/rankscope/jobs/" + id;
  }

  /// A job that runs until it is ended.
  std::string startEndless() const {
    putFile(folder / "endless", "#!/bin/sh\nexec sleep 60\n");
    fs::permissions(folder / "endless", fs::perms::owner_all);
    return startJob({}, folder / "endless");
  }

  TempDir folder;
};

TEST_F(Jobs, SucceedWithTheirFiles) {
  REQUIRE_SHARED_DATA();
  AdvisorRequest request{.settings = {realDump("pytorch-db-level0"), folder / "-odd name", {1}},
                         .language = Language::English};
  request.settings.options.add("benchmark_rank", "0");
  const JobStatus status = awaitJob(startJob(request));
  ASSERT_EQ(status.state, JobState::Success) << status.error;
  EXPECT_EQ(status.code, 200);
  EXPECT_THAT(status.resultFiles.at("xlsx"), StartsWith(folder / "-odd name/log/mstt_advisor_"));
  EXPECT_THAT(readFile(status.resultFiles.at("html")), HasSubstr("Kernels: rank 1 against rank 0"));
}

TEST_F(Jobs, StartAndAnswerOnTheCommandLine) {
  REQUIRE_SHARED_DATA();
  const Finished start = rankscope({"advisor", "schedule", "--async", "-o", folder.path(), "-d",
                                    realDump("pytorch-db-level0/rank0_ascend_pt")});
  const std::string id(trimmed(start.out));
  const Finished end = rankscope({"status", "--wait", id});
  EXPECT_EQ(end.status, 0);
  EXPECT_THAT(end.out, StartsWith("success 200\nhtml: " + folder.path()));
  const Json answer = askAgent({"status", id});
  EXPECT_EQ(answer["id"], id);
  EXPECT_TRUE(exists(answer["result_files"]["xlsx"]));
}

TEST_F(Jobs, AreNotStartedUnderALauncher) {
  const Finished start = mpirun(2, {"advisor", "all", "--async", "-d", folder.path()});
  EXPECT_EQ(start.status, 2);
  EXPECT_THAT(start.err, HasSubstr("leave out either --async or the launcher"));
}

TEST_F(Jobs, FailWithACodeAndTheCause) {
  const JobStatus absent = awaitJob(startJob({.settings = {folder / "absent", folder.path()}}));
  EXPECT_EQ(absent.state, JobState::Failed);
  EXPECT_EQ(absent.code, 400);
  EXPECT_THAT(absent.error, HasSubstr("no such folder"));

  fs::create_directory(folder / "empty");
  const std::string id = startJob({.settings = {folder / "empty", folder.path()}});
  const Finished noData = rankscope({"status", id, "--wait"});
  EXPECT_EQ(noData.status, 1);
  EXPECT_THAT(noData.out, StartsWith("failed 500\nerror: "));
}

TEST_F(Jobs, AreAnalyzingUntilTheyDieAndThenFailed) {
  const std::string id = startEndless();
  const JobStatus running = jobStatus(id);
  EXPECT_EQ(running.state, JobState::Analyzing);
  ASSERT_TRUE(running.process);
  EXPECT_EQ(getpriority(PRIO_PROCESS, *running.process), 19);

  kill(*running.process, SIGKILL);
  const JobStatus dead = awaitJob(id);
  EXPECT_EQ(dead.state, JobState::Failed);
  EXPECT_EQ(dead.code, 404);
  EXPECT_THAT(dead.error, HasSubstr("died"));
}

TEST_F(Jobs, AreUnknownUnlessTheIdIsOne) {
  const std::string id = startJob({}, "true");
  for (const std::string& other : Arguments{"12345", "", "../jobs/" + id}) {
    EXPECT_THAT(jobStatus(other).error, HasSubstr("you have no job")) << other;
  }
  EXPECT_THROW(startJob({}, folder / "no such program"), Error);
}

TEST_F(Jobs, KeepTheirStateFromOtherUsersAndNotForEver) {
  const std::string old = startJob({}, "true");
  const std::string recent = startJob({}, "true");
  awaitJob(old);
  EXPECT_EQ(fs::status(jobFolder("")).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(jobFolder(old)).permissions(), fs::perms::owner_all);

  fs::last_write_time(jobFolder(old) + "/answer.json",
                      fs::file_time_type::clock::now() - std::chrono::days(31));
  awaitJob(startJob({}, "true"));
  EXPECT_FALSE(exists(jobFolder(old)));
  EXPECT_TRUE(exists(jobFolder(recent)));
}

}  // namespace
}  // namespace rankscope::testing
