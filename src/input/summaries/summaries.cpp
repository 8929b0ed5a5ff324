#include "input/summaries/summaries.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "input/identity.hpp"
#include "input/recompute/recompute.hpp"
#include "input/summaries/blanks.hpp"
#include "input/summaries/damage.hpp"
#include "input/summaries/fields.hpp"
#include "input/summaries/step_times.hpp"
#include "input/summaries/transports.hpp"

namespace rankscope::input {
namespace {

constexpr std::size_t kDigitsInOpName = 3;

void removeDamage(OpenDump& source, auto& table, Part part) {
  const auto warn = [&](const Text& cause) {
    source.report(Severity::Warning, table.file, cause,
                  tr("parse the dump anew", "请重新解析数据"));
  };
  if (const std::size_t rows = dropRepeats(table)) warn(repeatedRows(rows, part));
  if (const std::size_t rows = blankImpossible(table)) {
    warn(tr("{} rows of its {} hold impossible figures, which are not used",
            "{1}中有 {0} 行的数值不可能成立，未被采用", rows, nameOf(part)));
  }
}

void noteForeignTransports(OpenDump& source, const OpTable& table) {
  std::map<std::string_view, std::size_t> opsByName;
  for (const auto& [key, traffic] : table.foreign) ++opsByName[key.second];
  for (const auto& [name, ops] : opsByName) {
    source.report(Severity::Note, table.file,
                  tr("the traffic of {} ops over \"{:.40}\" is counted as SDMA",
                     "{} 个算子经“{:.40}”的流量已计入 SDMA", ops, name));
  }
}

OpTable readRecordedOps(OpenDump& source, StringPool& strings) {
  OpTable table;
  const auto take = [&](OpTable read, const std::string& path) {
    table = std::move(read);
    table.file = path;
    if (!table.leftOut.empty()) source.report(Severity::Warning, path, table.leftOut);
  };
  source.withAnalysisDb(
      [&](const auto& db) { take(readOps(db, strings), source.dump().files.analysisDb); });
  if (table.ops.empty()) {
    source.withFile(&DumpFiles::communication, [&](const std::string& path) {
      take(readCommunicationJson(path, strings), path);
    });
  }
  noteForeignTransports(source, table);
  removeDamage(source, table, Part::OpSummaries);
  return table;
}

LinkTable readRecordedLinks(OpenDump& source, StringPool& strings) {
  LinkTable table;
  const auto take = [&](LinkTable read, const std::string& path) {
    table = std::move(read);
    table.file = path;
  };
  source.withAnalysisDb(
      [&](const auto& db) { take(readLinks(db, strings), source.dump().files.analysisDb); });
  if (table.links.empty()) {
    source.withFile(&DumpFiles::matrix,
                    [&](const std::string& path) { take(readMatrixJson(path, strings), path); });
  }
  table.raw = table.raw && !table.links.empty();
  removeDamage(source, table, Part::Links);
  return table;
}

RankProfile eventsOf(OpenDump& source, const RankProfile& rank, Parts parts) {
  RankProfile events = identityOf(rank);
  source.readEvents(parts, events);
  return events;
}

/// Without step marks, preparing counts from the framework's first call.
std::optional<Ns> firstFrameworkCall(OpenDump& source, const RankProfile& rank) {
  if (rank.info.producer != Producer::PyTorch) return std::nullopt;
  const RankProfile events = eventsOf(source, rank, Part::FrameworkCalls);
  if (events.frameworkCalls.empty()) return std::nullopt;
  return events.frameworkCalls.front().span.start;
}

/// A trace names a group by the last three digits of its hash, which `recorded` may complete.
void completeGroups(OpenDump& source, const std::vector<Link>& recorded, RankProfile& events) {
  std::map<std::string_view, std::set<std::string_view>> hashes;
  for (const Link& link : recorded) {
    const std::string_view hash = link.group.view();
    if (hash.size() > kDigitsInOpName)
      hashes[hash.substr(hash.size() - kDigitsInOpName)].insert(hash);
  }
  for (CommOp& op : events.commOps) {
    if (op.group.view().size() != kDigitsInOpName) continue;
    if (const auto& known = hashes[op.group.view()]; known.size() == 1) {
      op.group = events.strings.intern(*known.begin());
    } else {
      source.report(Severity::Note, "",
                    tr("the trace names groups by three digits only, so they are reported by those",
                       "trace 只用三位数字表示通信域，结果中也只能如此表示"));
    }
  }
}

/// Computes the parts that are `lacking`, and gives raw tables their steps.
void completeFromEvents(OpenDump& source, Parts lacking, RankProfile& profile, OpTable& ops,
                        LinkTable& links) {
  const bool lacksTraffic = lacking.hasAny(Part::OpSummaries | Part::Links);
  Parts parts = kWindowParts;
  // MindSpore's steps may have to be counted from the first kernel.
  if (lacking.has(Part::StepTimes) || profile.info.producer == Producer::MindSpore) {
    parts |= Part::Kernels;
  }
  if (lacksTraffic) parts |= Part::CommTasks;
  RankProfile events = eventsOf(source, profile, parts);

  std::vector<DeviceWindow> windows = deviceWindows(events);
  assignSteps(events, windows, profile.strings, ops, links);
  if (lacking.has(Part::StepTimes)) {
    const bool isUnbounded = windows.front().span.start == std::numeric_limits<Ns>::min();
    if (isUnbounded) windows.front().hostStart = firstFrameworkCall(source, profile);
    profile.stepTimes = recomputeStepTimes(events, windows);
  }

  // msMonitor records no tasks at any setting, so its ops' durations are all that there is.
  if (!lacksTraffic || !(recordsTraffic(events) || profile.info.producer == Producer::MsMonitor)) {
    return;
  }
  completeGroups(source, links.links, events);
  RecomputedTraffic traffic = recomputeTraffic(events, windows, profile.strings);
  if (lacking.has(Part::OpSummaries)) ops = std::move(traffic.ops);
  if (lacking.has(Part::Links)) links = {std::move(traffic.links), /*raw=*/true};
}

void dropWhatIsOutsideSteps(OpenDump& source, OpTable& ops, LinkTable& links) {
  const auto isOutside = [](const auto& row) { return row.step == kOutsideSteps; };
  std::erase_if(links.links, isOutside);
  if (const std::size_t count = std::erase_if(ops.ops, isOutside); count > 0) {
    source.report(Severity::Note, "",
                  tr("communication ops outside every step are left out: {}",
                     "有 {} 个通信算子不属于任何 step，未计入", count));
  }
}

/// Takes the rows with empty cells from the events. As the summaries can do without those, a file
/// that is damaged or too large is passed over.
void recomputeIncompleteRows(OpenDump& source, RankProfile& profile, OpTable& ops,
                             LinkTable& links) {
  RankProfile events = identityOf(profile);
  if (!source.tryReadingEvents(kWindowParts | Part::CommTasks, events) || !recordsTraffic(events))
    return;
  completeGroups(source, links.links, events);
  const RecomputedTraffic traffic =
      recomputeTraffic(events, deviceWindows(events), profile.strings);
  replaceIncompleteRows(ops, traffic.ops);
  replaceIncompleteRows(links, linkStatistics(traffic.links, profile.strings));
}

void nameTransports(OpenDump& source, RankProfile& profile, LinkTable& links) {
  RankProfile events = identityOf(profile);
  source.tryReadingEvents(Part::CommTasks, events);
  completeGroups(source, links.links, events);
  input::nameTransports(links, events, profile.strings);
}

/// Statistics over the whole capture cannot be divided. Where no events replace them, they still
/// tell each link's bandwidth.
void keepWholeCaptureLinks(OpenDump& source, LinkTable whole, RankProfile& profile) {
  const StepId first = profile.info.steps.front();
  for (Link& link : whole.links) link.step = first;
  profile.links = std::move(whole.links);
  source.report(
      Severity::Note, "",
      tr("MindSpore gives the links as sums over all steps, so they are listed under step {}",
         "MindSpore 给出的链路数据是所有迭代之和，因此列在迭代 {} 之下", first));
}

void settleBlanks(OpenDump& source, auto& table, Part part) {
  const std::size_t rows = input::settleBlanks(table);
  if (rows == 0) return;
  source.report(Severity::Warning, table.file,
                tr("{} rows of its {} have empty cells: one without its duration or size is left "
                   "out, and other such cells count as 0",
                   "{1}中有 {0} 行含空单元格：缺少耗时或数据量的行未计入，其余空单元格按 0 计",
                   rows, nameOf(part)),
                tr("parse the dump anew", "请重新解析数据"));
}

Parts lackingOf(Parts asked, const RankProfile& profile, const OpTable& ops,
                const LinkTable& links) {
  Parts lacking;
  if (asked.has(Part::StepTimes) && profile.stepTimes.empty()) lacking |= Part::StepTimes;
  if (mayHaveTraffic(profile)) {
    if (asked.has(Part::OpSummaries) && ops.ops.empty()) lacking |= Part::OpSummaries;
    if (asked.has(Part::Links) && links.links.empty()) lacking |= Part::Links;
  }
  return lacking;
}

/// Of the first that is lost.
void warnOfLostSummaries(OpenDump& source, Parts parts, const RankProfile& profile) {
  const Dump& dump = source.dump();
  if (dump.loose || source.hasUnreadableFile() || !dump.files.analysisDb.empty()) return;
  const auto warn = [&](std::string_view file, Part part) {
    source.report(
        Severity::Warning, dump.path,
        tr("{} is missing, and the other files do not give the {}",
           "缺少 {}，也无法从其他文件得到{}", file, nameOf(part)),
        tr("copy the whole dump again, or parse it anew", "请重新完整拷贝或重新解析数据"));
  };
  if (parts.has(Part::StepTimes) && profile.stepTimes.empty()) {
    return warn(dump.format == DumpFormat::Db ? "analysis.db" : "step_trace_time.csv",
                Part::StepTimes);
  }
  if (profile.info.level == Level::Unknown || !mayHaveTraffic(profile)) return;
  if (parts.has(Part::OpSummaries) && profile.opSummaries.empty() &&
      dump.files.communication.empty()) {
    return warn("communication.json", Part::OpSummaries);
  }
  if (parts.has(Part::Links) && profile.links.empty() && dump.files.matrix.empty()) {
    warn("communication_matrix.json", Part::Links);
  }
}

}  // namespace

bool mayCommunicate(const RankProfile& profile) {
  const auto isSilent = [](const StepTime& time) { return time.communication == 0.0; };
  return profile.stepTimes.empty() || !std::ranges::all_of(profile.stepTimes, isSilent);
}

bool mayHaveTraffic(const RankProfile& profile) {
  return profile.info.level != Level::Level0 && mayCommunicate(profile);
}

void readSummaries(OpenDump& source, Parts parts, RankProfile& profile) {
  OpTable ops;
  LinkTable links;
  if (parts.has(Part::OpSummaries)) ops = readRecordedOps(source, profile.strings);
  if (parts.has(Part::Links)) links = readRecordedLinks(source, profile.strings);
  if (hasUnnamedTransports(links)) nameTransports(source, profile, links);
  ops.raw = ops.raw || isFiledUnderOneStep(ops.ops, profile.info);

  if ((!ops.raw && hasIncompleteRows(ops)) || (!links.raw && hasIncompleteRows(links))) {
    recomputeIncompleteRows(source, profile, ops, links);
  }
  settleBlanks(source, ops, Part::OpSummaries);
  settleBlanks(source, links, Part::Links);
  LinkTable ofWholeCapture;
  if (isFiledUnderOneStep(links.links, profile.info)) std::swap(links, ofWholeCapture);

  const Parts lacking = lackingOf(parts, profile, ops, links);
  if (parts.has(Part::StepTimes)) mendStepTimes(source, profile);
  if (!lacking.empty() || ops.raw || links.raw) {
    completeFromEvents(source, lacking, profile, ops, links);
    dropWhatIsOutsideSteps(source, ops, links);
  }

  profile.opSummaries = std::move(ops.ops);
  profile.opTransfers = std::move(ops.transfers);
  profile.links = links.raw ? linkStatistics(links.links, profile.strings) : std::move(links.links);
  if (profile.links.empty() && !ofWholeCapture.links.empty()) {
    keepWholeCaptureLinks(source, std::move(ofWholeCapture), profile);
  }
  warnOfLostSummaries(source, parts, profile);
}

}  // namespace rankscope::input
