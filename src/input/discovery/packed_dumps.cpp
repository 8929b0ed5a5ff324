#include "input/discovery/packed_dumps.hpp"

#include <algorithm>
#include <set>

#include "input/archives.hpp"
#include "input/names.hpp"
#include "rankscope/strings.hpp"
#include "support/thread_pool.hpp"

namespace rankscope::input {
namespace {

/// Beside dumps, an archive is mostly the one that they came from, or no dump at all. Only one
/// that is named like a rank's, and has not been unpacked, adds to them.
void keepFurtherRanks(std::vector<std::string>& archives, Listing& listing) {
  std::set<std::string_view> folderNames;
  for (const Dump& dump : listing.dumps) {
    for (const std::string_view part : split(dump.path, '/')) folderNames.insert(part);
  }
  const auto stemOf = [](const std::string& path) { return archiveStem(fileName(path)); };
  std::erase_if(archives,
                [&](const std::string& path) { return folderNames.contains(stemOf(path)); });
  const auto others =
      std::stable_partition(archives.begin(), archives.end(), [&](const std::string& path) {
        return isNamedLikeDump(stemOf(path)) || rankInFolderName(stemOf(path));
      });
  if (others == archives.end()) return;
  Text cause = tr("not opened, as there are unpacked dumps", "已有解压后的数据，未打开该压缩包");
  if (const auto more = archives.end() - others - 1; more > 0) {
    cause += tr(", nor are {} more archives", "，另有 {} 个压缩包同样未打开", more);
  }
  listing.notices.push_back(
      {.severity = Severity::Note,
       .file = *others,
       .cause = cause,
       .remedy = tr("name it with -d to have it read", "如需读取，请用 -d 指定")});
  archives.erase(others, archives.end());
}

}  // namespace

std::vector<std::string> openArchives(std::vector<std::string> archives, Listing& listing) {
  if (!archives.empty() && !listing.dumps.empty()) keepFurtherRanks(archives, listing);
  if (archives.empty()) return {};
  std::vector<std::vector<Notice>> faults(archives.size());
  parallelFor(archives.size(), [&](std::size_t i) { faults[i] = openArchive(archives[i]); });
  for (std::vector<Notice>& own : faults)
    std::ranges::move(own, std::back_inserter(listing.notices));
  return archives;
}

}  // namespace rankscope::input
