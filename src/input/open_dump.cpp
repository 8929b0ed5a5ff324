#include "input/open_dump.hpp"

#include <algorithm>

#include "input/events/events.hpp"
#include "input/try_reading.hpp"

namespace rankscope::input {

OpenDump::OpenDump(Dump dump, bool force, std::vector<Notice>& notices)
    : dump_(std::move(dump)), force_(force), notices_(notices), firstNotice_(notices.size()) {}

void OpenDump::withFile(std::string DumpFiles::*file,
                        const std::function<void(const std::string&)>& use) {
  std::string& path = dump_.files.*file;
  if (path.empty()) return;
  if (!tryReading(path, dump_, force_, notices_, [&] { use(path); })) path.clear();
}

void OpenDump::withProfilerDb(const DatabaseUse& use) {
  withFile(&DumpFiles::profilerDb, [&](const std::string& path) { use(databases_.at(path)); });
}

void OpenDump::withAnalysisDb(const DatabaseUse& use) {
  withFile(&DumpFiles::analysisDb, [&](const std::string& path) { use(databases_.at(path)); });
}

void OpenDump::withClosingRecords(const std::function<void(const std::string&)>& use) {
  // There are two such records, and a new file may begin between them.
  std::vector<std::string>& paths = dump_.files.records;
  for (std::size_t i = paths.size() - std::min<std::size_t>(paths.size(), 2); i < paths.size();
       ++i) {
    if (!tryReading(paths[i], dump_, force_, notices_, [&] { use(paths[i]); })) {
      paths.clear();
    }
  }
}

void OpenDump::readEvents(Parts parts, RankProfile& profile) {
  input::readEvents(dump_, databases_, parts, force_, profile, notices_);
}

bool OpenDump::tryReadingEvents(Parts parts, RankProfile& profile) {
  std::vector<Notice> unreported;
  try {
    input::readEvents(dump_, databases_, parts, force_, profile, unreported);
  } catch (const LimitError&) {
    return false;
  }
  return true;
}

void OpenDump::report(Severity severity, std::string file, Text cause, Text remedy) {
  addIfNew({severity, dump_.rank, std::move(file), std::move(cause), std::move(remedy)}, notices_);
}

bool OpenDump::hasUnreadableFile() const {
  return std::ranges::any_of(std::span(notices_).subspan(firstNotice_), [](const Notice& notice) {
    return notice.severity == Severity::Unreadable;
  });
}

}  // namespace rankscope::input
