// msMonitor's JSONL files, `msmonitor_<pid>_<timestamp>_<rank>.jsonl`.
#include <algorithm>
#include <map>

#include "input/discovery/layouts.hpp"
#include "input/info_files.hpp"
#include "input/monitor_records.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {

Dump dumpOfRecords(const std::string& path) {
  const std::string_view name = fileName(path);
  Dump dump{.producer = Producer::MsMonitor,
            .format = DumpFormat::Text,
            .path = path,
            .files = {.records = {path}},
            .capture = {.source = path}};
  if (const auto stamped = parseStampedName(name)) {
    dump.rank = numberBetween(name.substr(name.rfind('_')), "_", ".jsonl").value_or(-1);
    dump.capture = {.namedAt = stamped->time,
                    .source = fmt::format("{}/{}", parentOf(path), stamped->before)};
  }
  return dump;
}

// A process's files sort by time. Each continues the one before, unless monitoring stopped there.
void addMonitorRecords(const Folder& folder, Listing& listing) {
  std::map<std::pair<std::string, int>, std::size_t> latest;
  for (const std::string& name : folder.files) {
    if (!between(name, "msmonitor_", ".jsonl")) continue;
    Dump dump = dumpOfRecords(folder.pathOf(name));
    const auto [place, isFirst] =
        latest.try_emplace({dump.capture.source, dump.rank}, listing.dumps.size());
    if (!isFirst) {
      std::vector<std::string>& files = listing.dumps[place->second].files.records;
      if (!endsMonitoring(files.back())) {
        files.push_back(dump.path);
        continue;
      }
    }
    place->second = listing.dumps.size();
    listing.dumps.push_back(std::move(dump));
  }
}

}  // namespace rankscope::input
