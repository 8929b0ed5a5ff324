// `findCaptures`: from all that was found to captures with one dump for each rank.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "input/discovery.hpp"
#include "input/discovery/capture_labels.hpp"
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

/// Of the copies of one dump in different nodes' listings of an input, keeps the first with the
/// most files.
std::vector<ChosenDump> withoutCopies(std::vector<ChosenDump> dumps,
                                      std::span<const std::size_t> inputOf) {
  std::map<std::tuple<std::size_t, int, std::string, DeviceId, Ns, Ns>, std::size_t> places;
  std::vector<ChosenDump> kept;
  for (ChosenDump& each : dumps) {
    const Dump& dump = each.dump;
    const Capture& capture = dump.capture;
    const std::tuple key(inputOf[each.seenBy.front()], dump.rank, std::string(fileName(dump.path)),
                         dump.onlyDevice, capture.namedAt, capture.endedAt);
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

/// Lower is better: a framework's dump holds all that msprof's does, and that all of msMonitor's.
int preference(const Dump& dump) {
  if (dump.loose) return 3;
  return dump.producer == Producer::MsMonitor ? 2 : dump.producer == Producer::Msprof ? 1 : 0;
}

Text andOthers(std::size_t more) {
  return more == 0 ? Text() : tr(", as are {} more", "，另有 {} 份同样未使用", more);
}

/// Drops each dump that a better kind of dump of its rank and time stands for. One without a rank
/// yields to any rank's.
void dropLesserKinds(Members& dumps, std::vector<Notice>& notices) {
  std::map<std::pair<int, int>, Members> byRankAndKind;
  for (Candidate* each : dumps) {
    if (!each->isParsed) continue;
    for (const int rank : {each->dump.rank, -1})
      byRankAndKind[{rank, preference(each->dump)}].push_back(each);
  }
  const auto isBest = [&](const Candidate* each) {
    const auto isOfItsTime = [&](const Candidate* other) {
      return timeBetween(*each, *other).has_value();
    };
    for (int kind = 0; kind < preference(each->dump); ++kind) {
      if (std::ranges::any_of(byRankAndKind[{each->dump.rank, kind}], isOfItsTime)) return false;
    }
    return true;
  };
  const auto lesser = std::stable_partition(dumps.begin(), dumps.end(), isBest);
  if (lesser == dumps.end()) return;
  notices.push_back(
      {.severity = Severity::Note,
       .file = (*lesser)->dump.path,
       .cause = tr("left out in favour of fuller dumps", "已有更完整的数据，未使用这一份") +
                andOthers(dumps.end() - lesser - 1)});
  dumps.erase(lesser, dumps.end());
}

Notice notParsed(const Dump& dump) {
  return {.severity = Severity::Unreadable,
          .rank = dump.rank < 0 ? std::nullopt : std::optional(dump.rank),
          .file = dump.path,
          .cause =
              tr("the dump has not been parsed yet, so it is left out", "这份数据尚未解析，已跳过"),
          .remedy = howToParse(dump.producer)};
}

/// Sorts the dumps of one input, opening as few of them as will do.
class Sorter {
 public:
  Sorter(const Examine& examine, std::vector<Notice>& notices)
      : examine_(examine), notices_(notices) {}

  std::vector<Members> sort(Members dumps) {
    const auto hasRank = [](const Candidate* each) { return each->dump.rank >= 0; };
    const auto rest = std::stable_partition(dumps.begin(), dumps.end(), hasRank);
    Members unranked(rest, dumps.end());
    dumps.erase(rest, dumps.end());
    leaveOutStrays(unranked, dumps);

    std::vector<Members> captures = split(dumps);
    numberFromZero(unranked);
    numbered_.insert(unranked.begin(), unranked.end());
    for (Members& capture : split(unranked)) {
      numberFromZero(capture);
      captures.push_back(std::move(capture));
    }
    if (captures.size() > 1) {
      for (const Members& capture : captures) examine(capture);
    }
    return captures;
  }

  bool wasNumbered(const Candidate* dump) const { return numbered_.contains(dump); }

 private:
  static void numberFromZero(const Members& dumps) {
    std::map<std::string, int> ranks;
    for (const Candidate* each : dumps) ranks.emplace(each->dump.capture.source, 0);
    for (int next = 0; auto& [source, rank] : ranks) rank = next++;
    for (Candidate* each : dumps) each->dump.rank = ranks.at(each->dump.capture.source);
  }

  /// A dump without a rank is a job of its own only if no dump with one is of its time.
  void leaveOutStrays(Members& unranked, const Members& ranked) {
    std::erase_if(unranked, [&](const Candidate* each) {
      if (!each->isParsed) {
        notices_.push_back(notParsed(each->dump));
        return true;
      }
      const auto isOfItsTime = [&](const Candidate* other) {
        return other->isParsed && timeBetween(*each, *other);
      };
      if (std::ranges::none_of(ranked, isOfItsTime)) return false;
      notices_.push_back(
          {.file = each->dump.path,
           .cause = tr("nothing says which rank this dump is, so it is left out",
                       "无法确定这份数据属于哪个 rank，已跳过"),
           .remedy = tr("restore its profiler_info_<rank>.json, or name it rank<n>",
                        "请恢复其 profiler_info_<rank>.json，或将目录命名为 rank<n>")});
      return true;
    });
  }

  void examine(Members dumps) {
    std::erase_if(dumps, [&](const Candidate* each) { return !examined_.insert(each).second; });
    const std::vector<const ChosenDump*> asked(dumps.begin(), dumps.end());
    for (std::size_t i = 0; Traits & traits : examine_(asked)) {
      Candidate& dump = *dumps[i++];
      if (wasNumbered(&dump)) {
        // The number is only ours. Two processes on one device are two runs.
        traits.worldSize = 0;
        const std::string place = fmt::format("device {} {}", traits.host, traits.device);
        if (!traits.host.empty() && traits.device != kNoDevice) {
          traits.facts.emplace_back(std::hash<std::string>{}(place), dump.dump.rank);
        }
      }
      dump.traits = std::move(traits);
    }
  }

  std::vector<Members> split(Members dumps) {
    if (dumps.empty()) return {};
    if (dumps.size() == 1) return {dumps};
    const auto rankOf = [](const Candidate* each) { return each->dump.rank; };
    std::ranges::stable_sort(dumps, {}, rankOf);
    if (std::ranges::adjacent_find(dumps, {}, rankOf) == dumps.end()) {
      const Members witnesses = witnessesOf(dumps);
      examine(witnesses);
      if (sortIntoCaptures(witnesses).size() == 1) return {dumps};
    }
    examine(dumps);
    std::vector<Members> captures = sortIntoCaptures(dumps);
    for (const Members& copy : takeCopies(captures)) {
      notices_.push_back(
          {.severity = Severity::Note,
           .file = copy[0]->dump.path,
           .cause = tr("left out as a copy of another dump", "这是另一份数据的副本，未使用") +
                    andOthers(copy.size() - 1)});
    }
    return captures;
  }

  const Examine& examine_;
  std::vector<Notice>& notices_;
  std::set<const Candidate*> examined_;
  std::set<const Candidate*> numbered_;
};

/// Says what was assumed of the ranks whose time is not that of the first.
void remarkOnClocks(const Members& capture, std::vector<Notice>& notices) {
  for (const Candidate* each : capture) {
    const std::optional<TimeGap> time = timeBetween(*each, *capture[0]);
    if (!time || time->gap > kUsualSpread) {
      notices.push_back(
          {.rank = each->dump.rank,
           .cause =
               tr("recorded over 10 minutes from rank {}, and taken for the same capture",
                  "采集时间与 rank {} 相差超过 10 分钟，已视为同一次采集", capture[0]->dump.rank),
           .remedy = tr("if it is another's, give -d the dumps of one at a time",
                        "如属于另一次采集，请每次只用 -d 指定一次采集的数据")});
    } else if (time->gap > 2 * kMinute && capture[0]->traits.worldSize == 0) {
      notices.push_back(
          {.severity = Severity::Note,
           .rank = each->dump.rank,
           .cause = tr("recorded minutes from rank {}, and taken for the same job, which no "
                       "metadata confirms",
                       "采集时间与 rank {} 相差数分钟，已视为同一任务，但没有元数据可以证实",
                       capture[0]->dump.rank)});
    } else if (time->zone != 0) {
      notices.push_back(
          {.severity = Severity::Note,
           .rank = each->dump.rank,
           .cause = tr("the clock differs by {:+} h from rank {}'s, which is taken for a time zone",
                       "时钟与 rank {1} 相差 {0:+} 小时，已视为时区差异", time->zone / 2.0,
                       capture[0]->dump.rank)});
    }
  }
}

FoundCapture captureOf(const Members& members, CaptureLabel label, bool wasNumbered) {
  FoundCapture capture{.label = std::move(label)};
  if (wasNumbered && members.size() > 1) {
    capture.notices.push_back(
        {.severity = Severity::Note,
         .cause = tr("the dumps record no rank ids, so they were numbered from 0",
                     "数据中没有 rank 编号，已从 0 开始编号"),
         .remedy =
             tr("rankscope inspect shows which is which", "可用 rankscope inspect 查看对应关系")});
  }
  remarkOnClocks(members, capture.notices);
  capture.isReadable = std::ranges::any_of(
      members, [](const Candidate* each) { return each->isParsed && each->traits.isReadable; });
  for (Candidate* each : members) {
    if (each->isParsed) {
      capture.dumps.push_back(std::move(static_cast<ChosenDump&>(*each)));
    } else {
      capture.notices.push_back(notParsed(each->dump));
    }
  }
  return capture;
}

}  // namespace

FoundCaptures findCaptures(std::span<const Listing> listings, std::span<const std::size_t> inputOf,
                           const std::string& path, const Examine& examine) {
  FoundCaptures found{.notices = mergedNotices(listings)};
  std::vector<Candidate> candidates;
  for (ChosenDump& each : withoutCopies(merged(listings, &Listing::dumps), inputOf)) {
    candidates.emplace_back(std::move(each));
  }
  std::vector<ChosenDump> unparsed = merged(listings, &Listing::unparsed);
  if (candidates.empty()) refuseEmpty(unparsed, found.notices, path);
  for (ChosenDump& each : unparsed) candidates.emplace_back(std::move(each), /*parsed=*/false);

  Members dumps;
  for (Candidate& each : candidates) dumps.push_back(&each);
  dropLesserKinds(dumps, found.notices);
  Sorter sorter(examine, found.notices);
  std::vector<Members> captures = sorter.sort(std::move(dumps));
  std::vector<CaptureLabel> labels = labelCaptures(captures);
  for (std::size_t i = 0; i < captures.size(); ++i) {
    found.captures.push_back(
        captureOf(captures[i], std::move(labels[i]), sorter.wasNumbered(captures[i][0])));
  }
  return found;
}

Choice chooseDumps(std::span<const Listing> listings, const std::string& path) {
  const auto examineHere = [](std::span<const ChosenDump* const> dumps) {
    std::vector<Traits> all;
    for (const ChosenDump* each : dumps) all.push_back(readTraits(each->dump));
    return all;
  };
  auto [captures, notices] =
      findCaptures(listings, std::vector<std::size_t>(listings.size()), path, examineHere);
  std::erase_if(captures, [](const FoundCapture& capture) { return capture.dumps.empty(); });
  std::ranges::move(captures.back().notices, std::back_inserter(notices));
  return {std::move(captures.back().dumps), std::move(notices)};
}

}  // namespace rankscope::input
