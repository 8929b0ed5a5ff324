#include "input/events/text_files.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "input/events/arrange.hpp"
#include "input/events/kernel_table.hpp"
#include "input/events/namesakes.hpp"
#include "input/events/op_groups.hpp"
#include "input/events/trace.hpp"
#include "input/export_names.hpp"

namespace rankscope::input::events {
namespace {

/// What only the trace holds.
constexpr Parts kTraceParts =
    kTimelineParts.without(Part::Kernels | Part::KernelCounters | Part::CommOps) |
    Part::CommOpDetails;

/// The kernels and ops as the files other than the trace list them.
struct Listed {
  bool hasKernels = false;
  bool hasOps = false;
  bool hasSteps = false;
  std::vector<Kernel> kernels{};
  std::vector<KernelCounter> counters{};
  std::vector<CommOp> ops{};
};

void readKernelTables(const Request& request, RankProfile& profile, Listed& listed) {
  const std::vector<std::string>& paths = request.dump.files.kernelDetails;
  bool whole = !paths.empty();
  const std::vector<StepId> iterations = iterationsOf(paths, "op_summary", ".csv");
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const StepId iteration = iterations.empty() ? kNoStep : iterations[i];
    whole &= request.tryReading(paths[i], [&] {
      listed.hasSteps = readKernelTable(request, paths[i], iteration, profile);
    });
  }
  if (whole) {
    leaveOutRepeatedOps(profile);
    sortEvents(request, paths.front(), profile);
    listed.hasKernels = listed.hasOps = true;
    listed.kernels.swap(profile.kernels);
    listed.counters.swap(profile.kernelCounters);
    listed.ops.swap(profile.commOps);
  } else {
    listed.hasSteps = false;
    keepParts(profile, {});
  }
}

void listSummarizedOps(const Request& request, const std::vector<CommOp>& summarized,
                       RankProfile& profile, Listed& listed) {
  const DumpFiles& files = request.dump.files;
  profile.commOps = summarized;
  sortEvents(request, files.analysisDb.empty() ? files.communication : files.analysisDb, profile);
  listed.ops = std::exchange(profile.commOps, {});
  listed.hasOps = true;
}

bool needsTrace(const Request& request, const Listed& listed) {
  const auto hasStep = [](const CommOp& op) { return op.step != kNoStep; };
  const bool lacksSteps = request.wants(Part::EventSteps) && !listed.hasSteps &&
                          request.dump.producer != Producer::Msprof &&
                          (!listed.kernels.empty() || std::ranges::none_of(listed.ops, hasStep));
  return request.wants(kTraceParts) || lacksSteps ||
         (request.wants(Part::Kernels) && !listed.hasKernels) ||
         (request.wants(Part::CommOps) && !listed.hasOps);
}

void takeDetails(Kernel& /*kernel*/, const Kernel& /*traced*/) {}

void takeDetails(CommOp& op, const CommOp& traced) {
  op.stream = traced.stream;
  if (op.modelId == kUnknown) op.modelId = traced.modelId;
  op.retried = traced.retried;
  op.groupSize = traced.groupSize;
  op.dataType = traced.dataType;
  op.algorithm = traced.algorithm;
  op.count = traced.count;
}

/// MindSpore's table calls a kernel `<the op that launched it>/<its name in the trace>`.
template <typename Event>
Row twinOf(Event event, const Namesakes<Event>& traced, Ns tolerance, const StringPool& strings) {
  Row twin = traced.nearest(event, tolerance);
  for (std::string_view name = event.name.view();
       twin == kNoRow && name.find('/') != std::string_view::npos;) {
    name.remove_prefix(name.find('/') + 1);
    event.name = strings.find(name);
    if (event.name) twin = traced.nearest(event, tolerance);
  }
  return twin;
}

/// Puts `listed` in the place of the same events from the trace, with what only those know.
/// Returns the new row of each of those.
template <typename Event>
std::vector<Row> replaceTraced(std::vector<Event>& traced, std::vector<Event> listed, Ns tolerance,
                               bool takesSteps, const StringPool& strings) {
  std::vector<Row> newRows(traced.size(), kNoRow);
  const Namesakes namesakes(traced);
  for (Row row = 0; row < nextRow(listed) && !traced.empty(); ++row) {
    Event& event = listed[row];
    const Row twin = twinOf(event, namesakes, tolerance, strings);
    if (twin == kNoRow) continue;
    newRows[twin] = row;
    event.launch = traced[twin].launch;
    event.frameworkCall = traced[twin].frameworkCall;
    event.connectionId = traced[twin].connectionId;
    if (takesSteps && event.step == kNoStep) event.step = traced[twin].step;
    takeDetails(event, traced[twin]);
  }
  traced = std::move(listed);
  return newRows;
}

void mergeListed(Listed listed, RankProfile& profile) {
  // A spreadsheet keeps times to 10 microseconds. A summary's op may start later than the trace's.
  constexpr Ns kKernelTolerance = 10'000;
  constexpr Ns kOpTolerance = std::numeric_limits<Ns>::max();
  if (listed.hasKernels) {
    replaceTraced(profile.kernels, std::move(listed.kernels), kKernelTolerance, !listed.hasSteps,
                  profile.strings);
    profile.kernelCounters = std::move(listed.counters);
  }
  if (listed.hasOps) {
    const std::vector<Row> newRows = replaceTraced(profile.commOps, std::move(listed.ops),
                                                   kOpTolerance, !listed.hasSteps, profile.strings);
    for (CommTask& task : profile.commTasks) {
      if (task.op != kNoRow) task.op = newRows[task.op];
    }
  }
}

}  // namespace

bool readTextFiles(const Request& request, RankProfile& profile) {
  Listed listed;
  if (request.wants(Part::Kernels | Part::CommOps)) readKernelTables(request, profile, listed);
  std::vector<CommOp> summarized;
  if (request.wants(Part::CommOps)) summarized = readSummarizedOps(request, profile);
  if (listed.ops.empty() && !summarized.empty()) {
    listSummarizedOps(request, summarized, profile, listed);
  }
  const Parts ofTrace = needsTrace(request.forParts(request.parts.without(kSparseParts)), listed)
                            ? request.parts
                            : request.parts.without(kTimelineParts.without(kSparseParts));
  const bool isWhole =
      !needsTrace(request, listed) || readTrace(request.forParts(ofTrace), profile);
  mergeListed(std::move(listed), profile);
  resolveGroups(summarized, profile);
  return isWhole;
}

}  // namespace rankscope::input::events
