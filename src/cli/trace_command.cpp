#include "common_options.hpp"
#include "report/cluster/names.hpp"
#include "reporting.hpp"
#include "run/steps.hpp"

namespace rankscope::cli {
namespace {

int runTrace(const Invocation& invocation) {
  Request request{.settings = commonSettings(invocation),
                  .modes = {rankscope::report::kTraceExport}};
  // Two ranks may share no group, so all are read: their clocks are aligned through the others.
  if (!std::exchange(request.settings.ranks, {}).empty()) {
    request.settings.options.add(rankscope::report::kTracedRanks,
                                 invocation.options.text("rank_list"));
  }
  return runAndReport(consoleOf(invocation), [&](const ProgressCallback& onProgress) {
    request.onProgress = onProgress;
    return outcomeOf(
        [&](Outcome& outcome) { discoverAndRun(invocation.session.engine(), request, outcome); });
  });
}

const CommandRegistration registration({
    .name = "trace",
    .summary = "Export ranks as one clock-aligned trace, with host-to-device flows, for Perfetto",
    .options = withCommonOptions({}),
    .examples = "Writes cluster_analysis_output/trace.json in the -o folder, else in the -d "
                "folder.\n\n"
                "Example:\n"
                "  rankscope trace -d DUMPS --rank_list 5,37 --step_id 13",
    .run = runTrace,
});

}  // namespace
}  // namespace rankscope::cli
