// `chooseDumps`: from all that was found to one dump for each rank.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "input/discovery.hpp"
#include "input/discovery/captures.hpp"
#include "input/discovery/sizes.hpp"
#include "input/names.hpp"

namespace rankscope::input {
namespace {

/// Two nodes may keep different dumps under one path, or one of them only a part of a dump.
auto identityOf(const Dump& dump) {
  return std::tuple(dump.rank, std::string_view(dump.path), dump.onlyDevice, dump.capture.endedAt,
                    std::string_view(dump.capture.source), filesOf(dump).size());
}

std::vector<ChosenDump> merged(std::span<const Listing> listings,
                               std::vector<Dump> Listing::*member) {
  std::map<decltype(identityOf(std::declval<Dump>())), std::size_t> places;
  std::vector<ChosenDump> dumps;
  for (std::size_t index = 0; index < listings.size(); ++index) {
    for (const Dump& dump : listings[index].*member) {
      const auto [place, isNew] = places.emplace(identityOf(dump), dumps.size());
      if (isNew) dumps.push_back({dump, {}});
      dumps[place->second].seenBy.push_back(index);
    }
  }
  return dumps;
}

/// Of the copies of one dump in different listings, keeps the first with the most files.
std::vector<ChosenDump> withoutCopies(std::vector<ChosenDump> dumps) {
  std::map<std::tuple<int, std::string, DeviceId, Ns, Ns>, std::size_t> places;
  std::vector<ChosenDump> kept;
  for (ChosenDump& each : dumps) {
    const Dump& dump = each.dump;
    const Capture& capture = dump.capture;
    const std::tuple key(dump.rank, std::string(fileName(dump.path)), dump.onlyDevice,
                         capture.namedAt, capture.endedAt);
    const auto [place, isNew] = places.emplace(key, kept.size());
    const bool isRecognisable = dump.rank >= 0 && (capture.namedAt != 0 || capture.endedAt != 0);
    if (isNew || !isRecognisable || kept[place->second].seenBy.front() == each.seenBy.front()) {
      kept.push_back(std::move(each));
    } else if (filesOf(dump).size() > filesOf(kept[place->second].dump).size()) {
      kept[place->second] = std::move(each);
    }
  }
  return kept;
}

std::vector<Notice> mergedNotices(std::span<const Listing> listings) {
  std::set<std::string_view> files;
  std::vector<Notice> notices;
  for (const Listing& listing : listings) {
    for (const Notice& notice : listing.notices) {
      if (files.insert(notice.file).second) notices.push_back(notice);
    }
  }
  return notices;
}

Text howToParse(Producer producer) {
  if (producer == Producer::Msprof) {
    return tr("run msprof --export=on and msprof --analyze=on with --output set to that folder",
              "请以该目录为 --output 运行 msprof --export=on 和 msprof --analyze=on");
  }
  const std::string_view function = producer == Producer::MindSpore
                                        ? "mindspore.profiler.profiler.analyse()"
                                        : "torch_npu.profiler.profiler.analyse()";
  return tr("parse it offline with {}", "请用 {} 离线解析", function);
}

[[noreturn]] void refuseEmpty(const std::vector<ChosenDump>& unparsed,
                              const std::vector<Notice>& notices, const std::string& path) {
  if (!unparsed.empty()) {
    throw Error(tr("the profiling data here has not been parsed yet", "这里的性能数据尚未解析"),
                howToParse(unparsed.front().dump.producer), path);
  }
  if (!notices.empty()) throw Error(notices[0].cause, notices[0].remedy, notices[0].file);
  throw Error(
      tr("no profiling data was found", "未找到性能数据"),
      tr("give -d the folder that holds the *_ascend_pt, *_ascend_ms or PROF_* folders or "
         "the msmonitor_*.db files",
         "请让 -d 指向含有 *_ascend_pt、*_ascend_ms、PROF_* 目录或 msmonitor_*.db 文件的目录"),
      path);
}

void refuseMixedFrameworks(const std::vector<ChosenDump>& dumps, const std::string& path) {
  const auto producerOf = [](const ChosenDump& each) { return each.dump.producer; };
  const auto pyTorch = std::ranges::find(dumps, Producer::PyTorch, producerOf);
  const auto mindSpore = std::ranges::find(dumps, Producer::MindSpore, producerOf);
  if (pyTorch == dumps.end() || mindSpore == dumps.end()) return;
  throw Error(tr("PyTorch and MindSpore dumps are mixed, such as {} and {}",
                 "混有 PyTorch 和 MindSpore 的数据，例如 {} 和 {}", pyTorch->dump.path,
                 mindSpore->dump.path),
              tr("give -d a folder with the dumps of one job", "请让 -d 指向同一个任务的数据"),
              path);
}

/// Lower is better: a framework's dump holds all that msprof's does, and that all of msMonitor's.
int preference(const Dump& dump) {
  if (dump.loose) return 3;
  return dump.producer == Producer::MsMonitor ? 2 : dump.producer == Producer::Msprof ? 1 : 0;
}

/// Drops each dump whose rank has a better kind of dump. One without a rank yields to any better.
void dropLesserKinds(std::vector<ChosenDump>& dumps, std::vector<Notice>& notices) {
  std::map<int, int> best;
  for (const auto& [dump, seenBy] : dumps) {
    for (const int rank : {dump.rank, -1}) {
      int& known = best.emplace(rank, preference(dump)).first->second;
      known = std::min(known, preference(dump));
    }
  }
  const auto isBest = [&](const ChosenDump& each) {
    return preference(each.dump) == best.at(each.dump.rank);
  };
  const auto lesser = std::stable_partition(dumps.begin(), dumps.end(), isBest);
  if (lesser == dumps.end()) return;
  Text cause = tr("left out in favour of fuller dumps", "已有更完整的数据，未使用这一份");
  if (const auto more = dumps.end() - lesser - 1; more > 0) {
    cause += tr(", as are {} more", "，另有 {} 份同样未使用", more);
  }
  notices.push_back({.severity = Severity::Note, .file = lesser->dump.path, .cause = cause});
  dumps.erase(lesser, dumps.end());
}

/// Dumps without a rank id are numbered if no dump has one, and left out otherwise.
void settleRanks(std::vector<ChosenDump>& dumps, std::vector<Notice>& notices) {
  const auto lacksRank = [](const ChosenDump& each) { return each.dump.rank < 0; };
  if (std::ranges::all_of(dumps, lacksRank)) {
    std::map<std::string, int> ranks;
    for (const ChosenDump& each : dumps) ranks.emplace(each.dump.capture.source, 0);
    for (int next = 0; auto& [source, rank] : ranks) rank = next++;
    for (ChosenDump& each : dumps) each.dump.rank = ranks.at(each.dump.capture.source);
    if (ranks.size() == 1) return;
    notices.push_back({.severity = Severity::Note,
                       .cause = tr("the dumps record no rank ids, so they were numbered from 0",
                                   "数据中没有 rank 编号，已从 0 开始编号"),
                       .remedy = tr("rankscope inspect shows which is which",
                                    "可用 rankscope inspect 查看对应关系")});
    return;
  }
  for (const auto& [dump, seenBy] : dumps) {
    if (dump.rank >= 0) continue;
    notices.push_back({.file = dump.path,
                       .cause = tr("nothing says which rank this dump is, so it is left out",
                                   "无法确定这份数据属于哪个 rank，已跳过"),
                       .remedy = tr("restore its profiler_info_<rank>.json, or name it rank<n>",
                                    "请恢复其 profiler_info_<rank>.json，或将目录命名为 rank<n>")});
  }
  std::erase_if(dumps, lacksRank);
}

std::vector<std::vector<ChosenDump>> byRank(std::vector<ChosenDump> dumps) {
  std::ranges::stable_sort(dumps, {}, [](const ChosenDump& each) { return each.dump.rank; });
  std::vector<std::vector<ChosenDump>> ranks;
  for (ChosenDump& each : dumps) {
    if (ranks.empty() || ranks.back().front().dump.rank != each.dump.rank) ranks.emplace_back();
    ranks.back().push_back(std::move(each));
  }
  return ranks;
}

}  // namespace

Choice chooseDumps(std::span<const Listing> listings, const std::string& path) {
  std::vector<Notice> notices = mergedNotices(listings);
  std::vector<ChosenDump> dumps = withoutCopies(merged(listings, &Listing::dumps));
  const std::vector<ChosenDump> unparsed = merged(listings, &Listing::unparsed);
  if (dumps.empty()) refuseEmpty(unparsed, notices, path);

  for (const auto& [dump, seenBy] : unparsed) {
    notices.push_back({.severity = Severity::Unreadable,
                       .rank = dump.rank < 0 ? std::nullopt : std::optional(dump.rank),
                       .file = dump.path,
                       .cause = tr("the dump has not been parsed yet, so it is left out",
                                   "这份数据尚未解析，已跳过"),
                       .remedy = howToParse(dump.producer)});
  }
  dropLesserKinds(dumps, notices);
  refuseMixedFrameworks(dumps, path);
  settleRanks(dumps, notices);
  Choice choice;
  choice.dumps = chooseCapture(byRank(std::move(dumps)), notices);
  choice.notices = std::move(notices);
  return choice;
}

}  // namespace rankscope::input
