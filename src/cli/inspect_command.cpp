#include <algorithm>

#include "common_options.hpp"
#include "engine/engine.hpp"
#include "input/probe.hpp"
#include "inspection.hpp"
#include "output/terminal.hpp"
#include "reporting.hpp"
#include "support/thread_pool.hpp"

namespace rankscope::cli {
namespace {

std::vector<input::Probe> probeAll(const engine::Catalog& catalog, bool force,
                                   std::vector<Notice>& notices) {
  std::vector<input::Probe> probes(catalog.size());
  std::vector<std::vector<Notice>> noticesOfRanks(catalog.size());
  parallelFor(catalog.size(), [&](std::size_t i) {
    const input::Dump& dump = catalog[i].dump;
    const std::vector<int>& readers = *catalog[i].readers;
    if (std::ranges::count(readers, engine::kRoot) > 0) {
      probes[i] = input::probeRank(dump, force, noticesOfRanks[i]);
      return;
    }
    probes[i].info = {
        .rank = dump.rank, .producer = dump.producer, .format = dump.format, .path = dump.path};
    noticesOfRanks[i].push_back(
        {.severity = Severity::Note,
         .rank = dump.rank,
         .cause = tr("found on another node, and not looked into", "位于其他节点，未查看其内容"),
         .remedy = tr("run inspect on that node", "请在该节点上运行 inspect")});
  });
  for (const std::vector<Notice>& more : noticesOfRanks) {
    notices.insert(notices.end(), more.begin(), more.end());
  }
  return probes;
}

int runInspect(const Invocation& invocation) {
  const Options& options = invocation.options;
  const Settings settings{.input = options.text("profiling_path"), .force = options.flag("force")};
  std::vector<Notice> notices;
  std::vector<input::Probe> probes;
  try {
    const engine::Catalog catalog = invocation.session.engine().discover(settings, notices);
    probes = probeAll(catalog, settings.force, notices);
  } catch (const Error& failure) {
    return report(failedOutcome(failure, notices), {invocation.language});
  }

  for (const std::string& line : output::noticeLines(notices, invocation.language)) {
    output::printLine(stderr, line);
  }
  for (const Text& line : describeDumps(probes, options.flag("each_rank"))) {
    output::printLine(stdout, line.in(invocation.language));
  }
  const bool lostSome = std::ranges::count(notices, Severity::Unreadable, &Notice::severity) > 0;
  return static_cast<int>(lostSome ? ExitStatus::RanksUnreadable : ExitStatus::Done);
}

std::vector<OptionSpec> inspectOptions() {
  std::vector<OptionSpec> options = withCommonOptions({});
  std::erase_if(options, [](const OptionSpec& option) {
    return option.name != "profiling_path" && option.name != "force";
  });
  options.push_back(
      {"each_rank", OptionType::Flag, "List every rank's host and dump, however many"});
  return options;
}

const CommandRegistration registration({
    .name = "inspect",
    .summary = "Show which dumps a folder holds, what they lack and which analyses they allow",
    .options = inspectOptions(),
    .examples = "Nothing is analysed or written.\n\nExample:\n  rankscope inspect -d DUMPS",
    .run = runInspect,
});

}  // namespace
}  // namespace rankscope::cli
