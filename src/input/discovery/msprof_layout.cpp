// The `PROF_*` folders of msprof.
#include <algorithm>
#include <map>
#include <set>

#include "input/archives.hpp"
#include "input/discovery/layouts.hpp"
#include "input/export_names.hpp"
#include "input/info_files.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

/// The newest file of each slice; `kWhole` is an export in one piece.
using Slices = std::map<std::int64_t, std::pair<Ns, std::string>>;
constexpr std::int64_t kWhole = -1;

/// The slices of one export are written one after another, so their timestamps may rise. What is
/// older than the first slice is left from an earlier export.
std::vector<std::string> newestOf(const Slices& slices) {
  std::vector<std::string> paths;
  Ns exportedAt = 0;
  bool sliced = false;
  for (const auto& [slice, file] : slices) {
    if (file.first < exportedAt) break;
    if (!sliced) {
      paths.clear();
      exportedAt = file.first;
      sliced = slice != kWhole;
    }
    paths.push_back(file.second);
  }
  return paths;
}

DeviceId deviceOf(const ExportName& name) {
  return name.ids.empty() ? kNoDevice : asIndex(name.ids.front()).value_or(kNoDevice);
}

/// The newest export of the whole capture or, without one, that of each iteration: in order, and
/// each as one file or as its slices.
std::vector<std::string> newestExport(const Folder& folder, std::string_view stem,
                                      std::string_view extension,
                                      std::optional<DeviceId> onlyDevice = {}) {
  std::map<std::vector<std::int64_t>, Slices> exports;
  for (const std::string& file : folder.files) {
    auto name = parseExportName(file, stem, extension);
    if (!name || (onlyDevice && deviceOf(*name) != onlyDevice)) continue;
    if (!name->isOfOneIteration()) name->ids.clear();
    auto& newest = exports[name->ids][name->slice.value_or(kWhole)];
    newest = std::max(newest, std::pair(name->time, folder.pathOf(file)));
  }
  std::vector<std::string> paths;
  for (const auto& [ids, slices] : exports) {
    std::ranges::move(newestOf(slices), std::back_inserter(paths));
    if (ids.empty()) break;
  }
  return paths;
}

/// From `op_summary_rank3.csv` and the like, else from the folders.
Dump looseExport(std::string path, DumpFiles files) {
  Dump dump{.producer = Producer::Msprof,
            .format = DumpFormat::Text,
            .path = path,
            .files = std::move(files),
            .capture = {.source = std::move(path)},
            .loose = true};
  const std::string name = lowerCase(fileName(dump.path));
  const std::optional<int> named =
      rankInFolderName(name.substr(std::min(name.rfind("rank"), name.size())));
  dump.rank = named ? *named : rankOutsideInfoFiles(dump).value_or(-1);
  return dump;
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
    if (fileSize(file)) files.push_back(std::move(file));
  }
  std::ranges::sort(files, {}, deviceOfInfoFile);
  return files;
}

DeviceId deviceOfInfoFile(std::string_view path) {
  return numberBetween(fileName(path), "info.json.").value_or(kNoDevice);
}

void addLooseExports(const Folder& folder, Listing& listing) {
  std::set<DeviceId> devices;
  std::size_t exports = 0;
  for (const std::string& file : folder.files) {
    const auto table = parseExportName(file, "op_summary", ".csv");
    if (const auto name = table ? table : parseExportName(file, "msprof", ".json");
        name && (table || name->time != 0)) {
      devices.insert(deviceOf(*name));
      ++exports;
    } else if (between(file, "op_summary", ".csv")) {
      const std::string path = folder.pathOf(file);
      listing.dumps.push_back(looseExport(path, {.kernelDetails = {path}}));
    }
  }
  for (const DeviceId device : devices) {
    DumpFiles files{.kernelDetails = newestExport(folder, "op_summary", ".csv", device),
                    .traces = newestExport(folder, "msprof", ".json", device)};
    exports -= std::min(exports, files.kernelDetails.size() + files.traces.size());
    Dump& dump = listing.dumps.emplace_back(looseExport(folder.path, std::move(files)));
    if (devices.size() == 1) continue;
    // The folder's name cannot be the rank of all its devices.
    dump.rank = -1;
    dump.onlyDevice = device;
    dump.capture.source += fmt::format("/{:010}", device);
  }
  if (exports == 0) return;
  listing.notices.push_back(
      {.file = folder.path,
       .cause =
           tr("{} of msprof's files are taken for earlier exports of the same rank, and left out",
              "有 {} 个 msprof 文件被视为同一 rank 较早的导出结果，未读取", exports),
       .remedy = tr("if they are other ranks', put each rank's in a folder named rank<n>",
                    "若它们属于其他 rank，请将各 rank 的文件分别放入名为 rank<n> 的目录")});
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
