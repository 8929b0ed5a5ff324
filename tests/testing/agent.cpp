#include "testing/agent.hpp"

#include <algorithm>

#include "testing/files.hpp"

namespace rankscope::testing {

Json askAgent(const Arguments& arguments, const Arguments& variables) {
  const Finished run =
      runCommand(Arguments{"env", "MSPROF_ANALYZE_LOG_FILE=/dev/null"} + variables +
                 Arguments{buildPath("rankscope")} + arguments + Arguments{"--agent"});
  if (run.out.empty()) throw std::runtime_error(run.err);
  return Json::parse(run.out);
}

Json rowWith(const Json& sheet, const Json& key) {
  Json named;
  for (const Json& row : sheet.at("data")) {
    if (std::find(row.begin(), row.end(), key) == row.end()) continue;
    for (std::size_t i = 0; i < row.size(); ++i)
      named[std::string(sheet.at("headers")[i])] = row[i];
    break;
  }
  return named;
}

}  // namespace rankscope::testing
