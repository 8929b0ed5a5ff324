#include "input/events/op_groups.hpp"

#include <algorithm>
#include <limits>

#include "input/events/namesakes.hpp"
#include "input/microseconds.hpp"
#include "input/summaries/blanks.hpp"
#include "input/summaries/damage.hpp"
#include "input/table_scan.hpp"

namespace rankscope::input::events {
namespace {

std::vector<OpSummary> readOpSummaries(const Request& request, RankProfile& profile) {
  StringPool& strings = profile.strings;
  const DumpFiles& files = request.dump.files;
  OpTable table;
  if (!files.analysisDb.empty()) {
    request.tryReading(files.analysisDb,
                       [&] { table = readOps(request.databases.at(files.analysisDb), strings); });
  }
  if (table.ops.empty() && !files.communication.empty()) {
    request.tryReading(files.communication,
                       [&] { table = readCommunicationJson(files.communication, strings); });
  }
  if (isFiledUnderOneStep(table.ops, profile.info)) {
    for (OpSummary& op : table.ops) op.step = kNoStep;
  }
  dropRepeats(table);
  blankImpossible(table);
  // An op that stays without a duration is kept, for `sortEvents` to warn of.
  for (OpSummary& op : table.ops) settleTimes(op);
  return std::move(table.ops);
}

/// Null unless exactly one group has a hash that ends in `digits`.
const GroupInfo* groupEndingIn(const Metadata& metadata, std::string_view digits) {
  const auto matches = [&](const GroupInfo& group) { return group.hash.ends_with(digits); };
  if (std::ranges::count_if(metadata.groups, matches) != 1) return nullptr;
  return &*std::ranges::find_if(metadata.groups, matches);
}

}  // namespace

std::vector<CommOp> readSummarizedOps(const Request& request, RankProfile& profile) {
  std::vector<CommOp> ops;
  for (const OpSummary& summary : readOpSummaries(request, profile)) {
    CommOp& op = ops.emplace_back();
    op.span = spanOf(summary.start != 0 ? std::optional(summary.start) : std::nullopt,
                     checkedNsFromUs(summary.elapsedMs * 1e3));
    if (request.wants(Part::EventSteps)) op.step = summary.step;
    op.device = soleDevice(profile.info);
    op.name = summary.name;
    op.group = summary.group;
    classifyByName(op, profile.strings);
  }
  return ops;
}

void resolveGroups(const std::vector<CommOp>& summarized, RankProfile& profile) {
  const Namesakes namesakes(summarized);
  for (CommOp& op : profile.commOps) {
    if (!op.group) {
      const Row row = namesakes.nearest(op, std::numeric_limits<Ns>::max());
      if (row != kNoRow) op.group = summarized[row].group;
    }
    if (const auto fields = op.group ? std::nullopt : parseOpName(op.name.view())) {
      const GroupInfo* group = groupEndingIn(profile.metadata, fields->groupDigits);
      op.group =
          profile.strings.intern(group ? std::string_view(group->hash) : fields->groupDigits);
    }
    if (!op.groupId) {
      const GroupInfo* group = profile.metadata.groupByHash(op.group.view());
      op.groupId = group ? profile.strings.intern(group->id) : op.group;
    }
  }
}

}  // namespace rankscope::input::events
