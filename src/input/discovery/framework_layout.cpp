// Dumps of the Ascend PyTorch Profiler and the MindSpore Profiler, and files outside any dump.
#include <algorithm>

#include "input/archives.hpp"
#include "input/discovery/layouts.hpp"
#include "input/info_files.hpp"
#include "input/metadata.hpp"
#include "input/table_scan.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

/// `<stem>.<extension>` or `<stem>_<rank>.<extension>`.
bool isRankFile(std::string_view name, std::string_view stem, std::string_view extension) {
  const auto middle = between(name, stem, extension);
  return middle &&
         (middle->empty() || (middle->starts_with('_') && parseInteger(middle->substr(1))));
}

/// The number that ends the name of such a file.
std::optional<int> rankInName(std::string_view path) {
  const std::string_view name = fileName(path);
  const std::string_view stem = name.substr(0, name.rfind('.'));
  return asIndex(parseInteger(stem.substr(stem.rfind('_') + 1)));
}

std::optional<Producer> producerOfDatabase(std::string_view name) {
  if (isRankFile(name, "ascend_pytorch_profiler", ".db")) return Producer::PyTorch;
  if (isRankFile(name, "ascend_mindspore_profiler", ".db")) return Producer::MindSpore;
  if (between(name, "msmonitor_", ".db")) return Producer::MsMonitor;
  return std::nullopt;
}

std::vector<std::string> profilerDatabases(const Folder& folder) {
  std::vector<std::string> paths;
  for (const std::string& name : folder.files) {
    if (producerOfDatabase(name)) paths.push_back(folder.pathOf(name));
  }
  return paths;
}

std::optional<int> rankInDatabase(const std::string& path) {
  std::optional<int> rank;
  try {
    scanTable(openDumpDatabase(path), "RANK_DEVICE_MAP", {"rankId"},
              [&](ScannedRow row) { rank = asIndex(row.integer(0)); });
  } catch (const ResourceError&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;  // Reported when the rank is read.
  }
  return rank;
}

/// From the most reliable source that has it.
std::optional<int> rankOf(const Dump& dump, const ProfilerInfo& info) {
  const DumpFiles& files = dump.files;
  std::optional<int> rank = rankInName(files.profilerDb);
  if (!rank) rank = rankInName(files.profilerInfo);
  if (!rank) rank = info.rank;
  if (!rank) rank = hintFrom(files.deviceInfo, readDeviceInfo).rank;
  return rank ? rank : rankOutsideInfoFiles(dump);
}

Producer producerOf(const Dump& dump, const ProfilerInfo& info) {
  if (const auto producer = producerOfDatabase(fileName(dump.files.profilerDb))) return *producer;
  const bool byMindSpore = info.byMindSpore || dump.path.ends_with("ascend_ms") ||
                           dump.files.analysisDb.ends_with("communication_analyzer.db");
  return byMindSpore ? Producer::MindSpore : Producer::PyTorch;
}

/// Fills in what the files and the name of `dump` tell.
Dump identified(Dump dump) {
  dump.profilerInfo = hintFrom(dump.files.profilerInfo, [](const std::string& path) {
    return std::optional(readProfilerInfo(path));
  });
  const ProfilerInfo info = dump.profilerInfo.value_or(ProfilerInfo());
  dump.rank = rankOf(dump, info).value_or(-1);
  dump.producer = producerOf(dump, info);
  const bool hasDatabase = !dump.files.profilerDb.empty() || !dump.files.analysisDb.empty();
  dump.format = hasDatabase ? DumpFormat::Db : DumpFormat::Text;
  // MindSpore's text summaries are those of its database, with their steps.
  if (dump.producer == Producer::MindSpore && !dump.files.communication.empty() &&
      !dump.files.matrix.empty()) {
    dump.files.analysisDb.clear();
  }
  dump.capture = {.endedAt = info.endedAt, .source = dump.path};
  if (const auto name = parseStampedName(fileName(dump.path))) {
    dump.capture.namedAt = name->time;
    dump.capture.source = fmt::format("{}/{}", parentOf(dump.path), name->before);
  }
  return dump;
}

void takeDescriptions(const Folder& folder, DumpFiles& files) {
  for (const std::string& name : folder.files) {
    if (isRankFile(name, "profiler_info", ".json")) files.profilerInfo = folder.pathOf(name);
  }
  files.metadata = folder.file("profiler_metadata.json");
  for (const Subfolder& subfolder : folder.subfolders) {
    if (!subfolder.name.starts_with("PROF_")) continue;
    const auto devices = deviceInfoFiles(Folder(folder.pathOf(subfolder.name)));
    if (!devices.empty()) files.deviceInfo = devices.front();
  }
}

/// Returns false if `output` holds none.
bool takeResults(const Folder& output, DumpFiles& files) {
  bool found = false;
  const auto take = [&](std::string_view name) {
    std::string path = output.file(name);
    found = found || !path.empty();
    return path;
  };
  files.analysisDb = take("analysis.db");
  if (!found) files.analysisDb = take("communication_analyzer.db");
  files.stepTrace = take("step_trace_time.csv");
  files.communication = take("communication.json");
  files.matrix = take("communication_matrix.json");
  if (auto path = take("kernel_details.csv"); !path.empty()) files.kernelDetails = {path};
  for (const std::string_view name : {"trace_view.json.gz", "trace_view.json"}) {
    if (auto path = take(name); !path.empty()) files.traces = {path};
  }
  files.operatorMemory = output.file("operator_memory.csv");
  files.memoryRecord = output.file("memory_record.csv");
  for (const std::string& path : profilerDatabases(output)) {
    // A stray database of another rank must not displace the dump's own.
    if (files.profilerDb.empty() || rankInName(path) == rankInName(files.profilerInfo)) {
      files.profilerDb = path;
    }
  }
  return found || !files.profilerDb.empty();
}

/// A capture that the framework has not parsed, but msprof has exported. False if there is none.
bool addExportedByMsprof(const Folder& folder, const Dump& unparsed, Listing& listing) {
  Listing exported;
  for (const Subfolder& subfolder : folder.subfolders) {
    if (subfolder.name.starts_with("PROF_"))
      addMsprofDump(Folder(folder.pathOf(subfolder.name)), exported);
  }
  for (Dump& dump : exported.dumps) {
    dump.files.metadata = unparsed.files.metadata;
    if (exported.dumps.size() == 1) {
      if (unparsed.rank >= 0) dump.rank = unparsed.rank;
      if (!unparsed.files.profilerInfo.empty())
        dump.files.profilerInfo = unparsed.files.profilerInfo;
      dump.path = unparsed.path;
      dump.capture = unparsed.capture;
    }
    listing.dumps.push_back(std::move(dump));
  }
  return !exported.dumps.empty();
}

Dump dumpOfDatabase(const std::string& path) {
  Dump dump = identified({.path = path, .files = {.profilerDb = path}});
  dump.loose = dump.producer != Producer::MsMonitor;
  return dump;
}

Dump dumpOfUnknownDatabase(const std::string& path) {
  const sqlite::Database database = openDumpDatabase(path);
  Dump dump{.path = path, .loose = true};
  if (hasTable(database, "StepTraceTime") || hasTable(database, "CommAnalyzerTime")) {
    dump.files.analysisDb = path;
    return identified(dump);
  }
  if (!hasTable(database, "STRING_IDS")) return {};
  dump.files.profilerDb = path;
  dump = identified(dump);
  dump.rank = rankInDatabase(path).value_or(dump.rank);
  if (!hasTable(database, "PYTORCH_API")) dump.producer = Producer::Msprof;
  return dump;
}

}  // namespace

std::optional<int> rankOutsideInfoFiles(const Dump& dump) {
  std::optional<int> rank;
  if (!dump.files.profilerDb.empty()) rank = rankInDatabase(dump.files.profilerDb);
  if (!rank) rank = hintFrom(dump.files.metadata, readRankFromMetadata);
  if (!rank) rank = rankInFolderName(dump.path);
  if (!rank) rank = rankInFolderName(parentOf(dump.path));
  return rank;
}

bool isSmallEnoughForHints(const std::string& file) {
  constexpr std::uint64_t kMaxSize = std::uint64_t{64} << 20;
  return fileSize(file).value_or(kMaxSize + 1) <= kMaxSize;
}

bool addFrameworkDump(const Folder& folder, Listing& listing) {
  const std::string_view name = fileName(folder.path);
  const bool namedSo = isNamedLikeDump(name) && !name.starts_with("PROF_");
  const bool hasOutput = folder.hasSubfolder(kFrameworkOutput);
  if (!hasOutput && !namedSo && !folder.hasSubfolder("FRAMEWORK")) return false;

  Dump dump{.path = folder.path};
  takeDescriptions(folder, dump.files);
  const Folder output = hasOutput ? Folder(folder.pathOf(kFrameworkOutput)) : folder;
  if (output.failure) {
    listing.notices.push_back(cannotList(output));
    if (const int rank = identified(dump).rank; rank >= 0) listing.notices.back().rank = rank;
  } else if (takeResults(output, dump.files)) {
    listing.dumps.push_back(identified(std::move(dump)));
  } else if (hasOutput || !dump.files.profilerInfo.empty() || folder.subfolders.empty() ||
             folder.hasSubfolder("FRAMEWORK")) {
    dump = identified(std::move(dump));
    if (!addExportedByMsprof(folder, dump, listing)) listing.unparsed.push_back(std::move(dump));
  } else {
    return false;  // A folder of dumps, named like one.
  }
  return true;
}

void addLooseDumps(const Folder& folder, Listing& listing) {
  const std::vector<std::string> databases = profilerDatabases(folder);
  const bool belongTogether =
      databases.empty() ||
      (databases.size() == 1 && producerOfDatabase(fileName(databases[0])) != Producer::MsMonitor);
  if (!belongTogether) {
    for (const std::string& path : databases) listing.dumps.push_back(dumpOfDatabase(path));
  } else if (Dump dump{.path = folder.path, .loose = true}; takeResults(folder, dump.files)) {
    takeDescriptions(folder, dump.files);
    listing.dumps.push_back(identified(std::move(dump)));
  } else if (listing.dumps.empty()) {
    addLooseExports(folder, listing);
  }
  addMonitorRecords(folder, listing);
}

std::optional<Dump> dumpOfFile(const std::string& path) {
  if (producerOfDatabase(fileName(path))) return dumpOfDatabase(path);
  const std::string name = lowerCase(fileName(path));
  Dump dump{.path = path, .loose = true};
  if (name.ends_with(".db")) {
    dump = dumpOfUnknownDatabase(path);
    return dump.path.empty() ? std::nullopt : std::optional(dump);
  }
  if (name.ends_with(".jsonl")) return dumpOfRecords(path);
  if (name.ends_with(".json") || name.ends_with(".json.gz")) {
    dump.files.traces = {path};
  } else if (name.ends_with(".csv")) {
    dump.files.kernelDetails = {path};
  } else {
    return std::nullopt;
  }
  dump = identified(std::move(dump));
  if (name.starts_with("msprof_") || name.starts_with("op_summary")) {
    dump.producer = Producer::Msprof;
  }
  return dump;
}

}  // namespace rankscope::input
