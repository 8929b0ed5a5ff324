#include "input/discovery/sizes.hpp"

#include <algorithm>

#include "input/archives.hpp"
#include "input/discovery.hpp"
#include "input/summaries/summaries.hpp"

namespace rankscope::input {
namespace {

/// A file that has a better substitute in the dump, or holds nothing asked for, stays unread.
bool isRead(const std::string& file, const Dump& dump, Parts parts) {
  const DumpFiles& files = dump.files;
  const bool lacksAnalysis = files.analysisDb.empty();
  if (file == files.stepTrace) return lacksAnalysis;
  if (file == files.communication) return lacksAnalysis && parts.has(Part::OpSummaries);
  if (file == files.operatorMemory || file == files.memoryRecord) return parts.has(Part::Memory);
  if (file == files.matrix) return lacksAnalysis && parts.has(Part::Links);

  const auto isAmong = [&](const auto& paths) { return std::ranges::count(paths, file) > 0; };
  if (!isAmong(files.traces) && !isAmong(files.kernelDetails)) return true;
  const bool needsEvents = !parts.without(kSummaryParts).dataParts().empty() ||
                           (lacksAnalysis && files.stepTrace.empty());
  return needsEvents && (files.profilerDb.empty() || dump.producer == Producer::MindSpore);
}

bool holdsEvents(const std::string& file, const DumpFiles& files) {
  const auto isAmong = [&](const auto& paths) { return std::ranges::count(paths, file) > 0; };
  if (!files.profilerDb.empty()) return file == files.profilerDb;
  return isAmong(files.traces) || isAmong(files.kernelDetails) || isAmong(files.records);
}

}  // namespace

std::vector<SizedFile> filesOf(const Dump& dump) {
  const DumpFiles& files = dump.files;
  std::vector<SizedFile> all;
  const auto add = [&](const std::string& path, FileKind kind) {
    if (!path.empty()) all.push_back({path, kind});
  };
  for (const auto* path : {&files.profilerInfo, &files.metadata, &files.deviceInfo,
                           &files.communication, &files.matrix}) {
    add(*path, FileKind::Json);
  }
  add(files.profilerDb, FileKind::Database);
  add(files.analysisDb, FileKind::Database);
  for (const auto* path : {&files.stepTrace, &files.operatorMemory, &files.memoryRecord}) {
    add(*path, FileKind::Csv);
  }
  for (const std::string& path : files.records) add(path, FileKind::Json);
  for (const std::string& path : files.kernelDetails) add(path, FileKind::Csv);
  for (const std::string& path : files.traces) add(path, FileKind::Json);
  return all;
}

void measureFiles(Dump& dump) {
  dump.eventBytes = 0;
  const DumpFiles& files = dump.files;
  for (const auto& [path, kind] : filesOf(dump)) {
    // These are parsed whole, for which a lower limit applies as they are opened.
    if (path == files.profilerInfo || path == files.metadata || path == files.deviceInfo) continue;
    const std::uint64_t size = fileSize(path).value_or(0);
    if (holdsEvents(path, files)) *dump.eventBytes += size;
    try {
      checkSize(path, size, kind);
    } catch (const LimitError& refusal) {
      dump.oversized.push_back(toNotice(refusal, Severity::Unreadable));
    }
  }
}

void refuseOversized(const Dump& dump, Parts parts) {
  for (const Notice& notice : dump.oversized) {
    if (isRead(notice.file, dump, parts))
      throw LimitError(notice.cause, notice.remedy, notice.file);
  }
}

}  // namespace rankscope::input
