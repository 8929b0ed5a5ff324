#include "input/monitor_records.hpp"

#include <algorithm>
#include <fstream>

#include "input/archives.hpp"
#include "input/input_file.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {

bool forEachRecord(const std::string& path,
                   const std::function<void(std::string_view, const JsonValue&)>& visit) {
  if (fileSize(path) == 0U) return false;
  const InputFile readable(path);
  std::ifstream file(localFile(path));
  std::string line;
  for (std::size_t number = 1; std::getline(file, line); ++number) {
    if (trimmed(line).empty()) continue;
    const JsonValue* record = parseJson(line, path);
    if (record == nullptr && file.eof() && number > 1) return false;
    if (record == nullptr || !memberOf(*record, "kind").IsString()) {
      throwDamaged(
          path, tr("line {} is no record of msMonitor", "第 {} 行不是 msMonitor 的记录", number));
    }
    visit(stringIn(memberOf(*record, "kind")), *record);
  }
  if (!file.eof()) throwDamaged(path, tr("it cannot be read to its end", "无法读完该文件"));
  return true;
}

bool endsMonitoring(const std::string& path) {
  constexpr std::streamoff kTail = 512;
  std::ifstream file(localFile(path), std::ios::ate);
  file.seekg(std::max<std::streamoff>(file.tellg() - kTail, 0));
  std::string tail;
  std::getline(file, tail, '\0');
  return tail.find(kClosingRecord) != std::string::npos;
}

}  // namespace rankscope::input
