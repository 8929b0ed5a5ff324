// Profiles of GPU jobs. They serve as baselines, and are read only where they are named.
#include <zlib.h>

#include <charconv>
#include <memory>
#include <set>

#include "input/discovery/layouts.hpp"
#include "input/info_files.hpp"
#include "input/table_scan.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

/// A device is a rank.
std::vector<Dump> nsightDumps(const std::string& path) {
  std::set<std::int64_t> devices;
  scanTable(openDumpDatabase(path), "CUPTI_ACTIVITY_KIND_KERNEL", {"!deviceId"},
            [&](ScannedRow row) { devices.insert(row[0].integer()); });
  std::vector<Dump> dumps;
  for (const std::int64_t id : devices) {
    const std::optional<int> device = asIndex(id);
    if (!device) continue;
    dumps.push_back({.rank = *device,
                     .onlyDevice = *device,
                     .producer = Producer::Gpu,
                     .path = path,
                     .files = {.profilerDb = path},
                     .loose = true});
  }
  return dumps;
}

/// The first bytes of a plain or gzipped file.
std::string headOf(const std::string& path) {
  std::string head(std::size_t{1} << 16, '\0');
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  head.resize(file ? std::max(gzread(file.get(), head.data(), head.size()), 0) : 0);
  return head;
}

/// From `"distributedInfo": {"rank": 3, ...}`; -1 without it.
int rankInHead(std::string_view head) {
  const std::size_t key = head.find("\"rank\"", head.find("\"distributedInfo\""));
  const std::size_t digits = head.find_first_not_of("\"rank: \t\r\n", key);
  int rank = -1;
  if (digits != std::string_view::npos) {
    std::from_chars(head.data() + digits, head.data() + head.size(), rank);
  }
  return rank;
}

/// PyTorch describes its devices before the events, where an NPU trace is a bare array of them.
std::vector<Dump> traceDumps(const std::string& path) {
  const std::string head = headOf(path);
  const auto mentions = [&](std::string_view key) { return head.find(key) != std::string::npos; };
  if (!mentions("\"deviceProperties\"") && !mentions("\"schemaVersion\"")) return {};
  return {{.rank = rankInHead(head),
           .producer = Producer::Gpu,
           .format = DumpFormat::Text,
           .path = path,
           .files = {.traces = {path}},
           .loose = true}};
}

}  // namespace

std::vector<Dump> gpuDumpsOfFile(const std::string& path) {
  const std::string name = lowerCase(fileName(path));
  if (name.ends_with(".json") || name.ends_with(".gz")) return traceDumps(path);
  if (name.ends_with(".sqlite") || name.ends_with(".sqlite3") || name.ends_with(".db")) {
    return nsightDumps(path);
  }
  return {};
}

}  // namespace rankscope::input
