#include "testing/browser.hpp"

#include <cstdlib>
#include <stdexcept>

#include "testing/files.hpp"

namespace rankscope::testing {

bool hasBrowser() {
  const char* chromium = std::getenv("CHROMIUM");
  const bool found = exists(sourcePath("node_modules/playwright-core")) &&
                     runCommand({"which", "node", chromium ? chromium : "chromium"}).status == 0;
  if (!found && std::getenv("CI") != nullptr) throw std::runtime_error("CI needs the browser");
  return found;
}

::testing::AssertionResult passesInBrowser(const std::string& script, const Arguments& arguments) {
  const Finished run =
      runCommand(Arguments{"node", sourcePath("tests/report/web/" + script)} + arguments);
  return ::testing::AssertionResult(run.status == 0) << run.out << run.err;
}

}  // namespace rankscope::testing
