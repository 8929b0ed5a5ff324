// The `PROF_*` folders of msprof.
#include <algorithm>
#include <filesystem>
#include <map>

#include "input/discovery/layouts.hpp"
#include "input/info_files.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

/// Of the files `<stem>[_<ids>][_slice_<k>][_<timestamp>]<extension>`, those of the newest export:
/// one file, or its slices in order.
std::vector<std::string> newestExport(const Folder& folder, std::string_view stem,
                                      std::string_view extension) {
  constexpr std::int64_t kWhole = -1;
  std::map<std::int64_t, std::pair<Ns, std::string>> newestOfSlice;
  for (const std::string& name : folder.files) {
    const auto middle = between(name, stem, extension);
    if (!middle) continue;
    std::int64_t slice = kWhole;
    const auto fields = split(*middle, '_');
    bool isExport = fields[0].empty();
    for (std::size_t i = 1; i < fields.size(); ++i) {
      isExport = isExport && (fields[i] == "slice" || parseInteger(fields[i]));
      if (fields[i - 1] == "slice") slice = parseInteger(fields[i]).value_or(kWhole);
    }
    if (!isExport) continue;
    const std::pair candidate(parseStampedName(name).value_or(StampedName{}).time, name);
    newestOfSlice[slice] = std::max(newestOfSlice[slice], candidate);
  }

  // The slices of one export are written one after another, so their timestamps may rise. What is
  // older than the first slice is left from an earlier export.
  std::vector<std::string> paths;
  Ns exportedAt = 0;
  bool sliced = false;
  for (const auto& [slice, file] : newestOfSlice) {
    if (file.first < exportedAt) break;
    if (!sliced) {
      paths.clear();
      exportedAt = file.first;
      sliced = slice != kWhole;
    }
    paths.push_back(folder.pathOf(file.second));
  }
  return paths;
}

/// Exports since 2024 are in one folder; earlier ones are in each device's.
void takeTextExport(const Folder& folder, Dump& dump) {
  if (folder.hasSubfolder(kMsprofOutput)) {
    const Folder output(folder.pathOf(kMsprofOutput));
    dump.files.traces = newestExport(output, "msprof", ".json");
    dump.files.kernelDetails = newestExport(output, "op_summary", ".csv");
  } else if (!dump.files.deviceInfo.empty()) {
    const std::string device(parentOf(dump.files.deviceInfo));
    dump.files.traces = newestExport(Folder(device + "/timeline"), "msprof", ".json");
    dump.files.kernelDetails = newestExport(Folder(device + "/summary"), "op_summary", ".csv");
  }
}

void takeAnalysis(const Folder& folder, DumpFiles& files) {
  const Folder analysis(folder.pathOf("analyze"));
  files.analysisDb = analysis.file("communication_analyzer.db");
  files.communication = analysis.file("communication.json");
  files.matrix = analysis.file("communication_matrix.json");
}

/// A dump for each rank among the devices, or for each device where ranks are not recorded.
std::vector<Dump> dumpsOfDevices(const Folder& folder) {
  const Dump whole{
      .producer = Producer::Msprof, .path = folder.path, .capture = {.source = folder.path}};
  std::vector<Dump> dumps;
  for (const std::string& file : deviceInfoFiles(folder)) {
    const DeviceInfo info = hintFrom(file, readDeviceInfo);
    Dump& dump = dumps.emplace_back(whole);
    dump.rank = info.rank.value_or(-1);
    dump.onlyDevice = deviceOfInfoFile(file);
    dump.files.deviceInfo = file;
    dump.files.profilerInfo = Folder(std::string(parentOf(file))).file("sample.json");
    const std::string& host = info.hostUid.empty() ? info.hostName : info.hostUid;
    dump.capture.source =
        fmt::format("{}/{:010}", host.empty() ? parentOf(folder.path) : host, dump.onlyDevice);
  }
  if (dumps.empty()) return {whole};

  // One process that drives several devices gives them all its rank.
  const int rank = dumps[0].rank;
  const auto hasRank = [&](const Dump& dump) { return dump.rank == rank; };
  if (rank >= 0 && std::ranges::all_of(dumps, hasRank)) dumps.resize(1);
  if (dumps.size() == 1) dumps[0].onlyDevice = kNoDevice;
  return dumps;
}

bool holdsResults(const DumpFiles& files) {
  return !files.profilerDb.empty() || !files.analysisDb.empty() || !files.communication.empty() ||
         !files.traces.empty() || !files.kernelDetails.empty();
}

}  // namespace

std::vector<std::string> deviceInfoFiles(const Folder& folder) {
  std::vector<std::string> files;
  for (const Subfolder& subfolder : folder.subfolders) {
    const auto device = numberBetween(subfolder.name, "device_");
    if (!device) continue;
    std::string file = fmt::format("{}/info.json.{}", folder.pathOf(subfolder.name), *device);
    std::error_code failure;
    if (std::filesystem::is_regular_file(file, failure)) files.push_back(std::move(file));
  }
  std::ranges::sort(files, {}, deviceOfInfoFile);
  return files;
}

DeviceId deviceOfInfoFile(std::string_view path) {
  return numberBetween(fileName(path), "info.json.").value_or(kNoDevice);
}

bool addMsprofDump(const Folder& folder, Listing& listing) {
  const std::vector<std::string> databases = newestExport(folder, "msprof", ".db");
  const bool hasOwnFolders = folder.hasSubfolder(kMsprofOutput) || !deviceInfoFiles(folder).empty();
  if (!hasOwnFolders && databases.empty()) return false;

  const bool isWhole =
      hasOwnFolders || folder.hasSubfolder("analyze") || fileName(folder.path).starts_with("PROF_");
  for (Dump& dump : dumpsOfDevices(folder)) {
    dump.loose = !isWhole;
    dump.capture.namedAt = parseStampedName(fileName(folder.path)).value_or(StampedName{}).time;
    dump.format = databases.empty() ? DumpFormat::Text : DumpFormat::Db;
    if (!databases.empty()) dump.files.profilerDb = databases.front();
    if (dump.rank < 0 && dump.onlyDevice == kNoDevice) {
      dump.rank = rankOutsideInfoFiles(dump).value_or(-1);
    }
    takeTextExport(folder, dump);
    // The analysis of several devices does not say whose each op is.
    if (dump.onlyDevice == kNoDevice) takeAnalysis(folder, dump.files);
    (holdsResults(dump.files) ? listing.dumps : listing.unparsed).push_back(std::move(dump));
  }
  return isWhole;
}

}  // namespace rankscope::input
