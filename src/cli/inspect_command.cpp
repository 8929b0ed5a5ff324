#include <algorithm>

#include "common_options.hpp"
#include "engine/engine.hpp"
#include "input/probe.hpp"
#include "inspection.hpp"
#include "output/terminal.hpp"
#include "reporting.hpp"
#include "run/steps.hpp"

namespace rankscope::cli {
namespace {

int runInspect(const Invocation& invocation) {
  const Options& options = invocation.options;
  const Settings settings = inputSettings(options);
  std::vector<Notice> notices;
  std::vector<input::Probe> probes;
  engine::Captures captures;
  try {
    engine::Engine& engine = invocation.session.engine();
    captures = engine.findCaptures(settings, notices);
    probes = engine.probe(captures.chosenCatalog(), settings.force, notices);
  } catch (const Error& failure) {
    return report(failedOutcome(failure, notices), {invocation.language});
  }

  for (const std::string& line : output::noticeLines(notices, invocation.language)) {
    output::printLine(stderr, line);
  }
  std::vector<Text> lines = describeCaptures(captures);
  std::ranges::move(describeDumps(probes, options.flag("each_rank")), std::back_inserter(lines));
  for (const Text& line : lines) {
    output::printLine(stdout, output::readable(line.in(invocation.language)));
  }
  const bool lostSome = std::ranges::count(notices, Severity::Unreadable, &Notice::severity) > 0;
  return static_cast<int>(lostSome ? ExitStatus::RanksUnreadable : ExitStatus::Done);
}

std::vector<OptionSpec> inspectOptions() {
  std::vector<OptionSpec> options = withCommonOptions({});
  std::erase_if(options, [](const OptionSpec& option) {
    return option.name != "profiling_path" && option.name != "capture" && option.name != "force";
  });
  options.push_back(
      {"each_rank", OptionType::Flag, "List every rank's host and dump, however many"});
  return options;
}

const CommandRegistration registration({
    .name = "inspect",
    .summary = "Show which captures and dumps a folder holds, what they lack and which analyses "
               "they allow",
    .options = inspectOptions(),
    .examples = "Nothing is analysed or written.\n\nExample:\n  rankscope inspect -d DUMPS",
    .run = runInspect,
});

}  // namespace
}  // namespace rankscope::cli
