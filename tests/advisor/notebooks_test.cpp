#include <gmock/gmock.h>

#include "testing/agent.hpp"
#include "testing/files.hpp"
#include "testing/results.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ContainsRegex;

/// Does what the notebook asks of its user.
void prepare(const std::string& name, const std::string& dumps, const std::string& folder) {
  Json notebook = Json::parse(readFile(sourcePath("docs/notebooks/" + name + ".ipynb")));
  Json& settings = notebook["cells"][1]["source"];
  settings.front() = "dumps = " + Json(dumps).dump() + "\n";
  settings.back() = "program = " + Json(buildPath("rankscope")).dump();
  putFile(folder + "/" + name + ".ipynb", notebook.dump());
  putFile(folder + "/rankscope_advice.py",
          readFile(sourcePath("docs/notebooks/rankscope_advice.py")));
}

TEST(Notebooks, RunOnceThePathIsSet) {
  REQUIRE_SHARED_DATA();
  const TempDir folder;
  prepare("cluster", realDump("pytorch-db-level1"), folder / "cluster");
  prepare("computation", realDump("pytorch-db-level1/rank0_ascend_pt"), folder / "computation");
  prepare("schedule", realDump("pytorch-db-level0"), folder / "schedule");
  const std::string shown = readBackText(folder.path());
  // An overview and the checks at least, and the evidence of a finding.
  for (const std::string name : {"cluster", "computation", "schedule"}) {
    EXPECT_THAT(shown, ContainsRegex(name + ": ([3-9]|[1-9][0-9]) tables"));
    EXPECT_TRUE(exists(folder / name + "/advice/log"));
  }
  EXPECT_THAT(shown, ContainsRegex("cluster: [0-9]+ tables, 1 plots"));
}

}  // namespace
}  // namespace rankscope::testing
