#include "common_options.hpp"
#include "model/rank_list.hpp"

namespace rankscope::cli {

std::vector<OptionSpec> withCommonOptions(const std::vector<OptionSpec>& own) {
  std::vector<OptionSpec> options{
      {.name = "profiling_path",
       .type = OptionType::List,
       .help = "The folder that holds the ranks' dumps; may be given several times",
       .required = true,
       .shortNames = "d"},
      {.name = "output_path", .help = "Where the results go", .shortNames = "o"},
      {.name = "capture",
       .help = "Of several captures, the name or number of the one to show in full [the newest]"},
      {.name = "rank_list", .help = "Only these ranks, as in 0-7,64", .defaultValue = "all"},
      {"step_id", OptionType::Integer, "Only this step; -1 for all", "-1"},
      {"force", OptionType::Flag, "Lift the limits on file size"},
      {"agent", OptionType::Flag, "Print one line of JSON, and log to a file"},
      {"timings", OptionType::Flag,
       "Print each phase's time, the bytes sent and the root's serial share"},
  };
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

Settings inputSettings(const Options& options) {
  const std::vector<std::string> inputs = options.list("profiling_path");
  return {.input = inputs.at(0),
          .force = options.flag("force"),
          .moreInputs = {inputs.begin() + 1, inputs.end()},
          .capture = options.text("capture")};
}

Settings commonSettings(const Invocation& invocation, const std::vector<OptionSpec>& ofAnalyses) {
  const Options& options = invocation.options;
  Settings settings = inputSettings(options);
  settings.output = options.text("output_path");
  settings.language = invocation.language;
  if (options.text("rank_list") != "all") {
    settings.ranks = parseRankList(options.text("rank_list"), "rank_list");
  }
  if (options.integer("step_id") != -1) settings.step = options.integer("step_id");
  for (const OptionSpec& option : ofAnalyses) {
    for (std::string& value : options.list(option.name)) {
      settings.options.add(option.name, std::move(value));
    }
  }
  return settings;
}

}  // namespace rankscope::cli
