#include "engine/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "engine/survey.hpp"
#include "input/archives.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::engine {
namespace {

using input::FoundCapture;

/// The listings of all inputs, and who can read what they hold.
class Inputs {
 public:
  Inputs(Scheduler& scheduler, const Settings& settings) {
    for (std::size_t input = 0; const std::string& path : settings.inputs()) {
      Survey survey = surveyInput(scheduler, path);
      if (survey.listings.empty()) {
        throw UsageError(tr("no such folder", "目录不存在"),
                         tr("give -d the folder that holds the ranks' dumps",
                            "请用 -d 指定存放各 rank 数据的目录"),
                         path);
      }
      if (!settings.moreInputs.empty() && std::ranges::all_of(survey.listings, isEmpty)) {
        survey.listings[0].notices.push_back(
            {.severity = Severity::Unreadable,
             .file = path,
             .cause = tr("no profiling data was found", "未找到性能数据"),
             .remedy = tr("give -d folders that hold dumps", "请让 -d 指向含有性能数据的目录")});
      }
      std::ranges::move(survey.listings, std::back_inserter(listings));
      std::ranges::move(survey.viewers, std::back_inserter(viewers_));
      inputOf.resize(listings.size(), input++);
    }
  }

  Candidates readersOf(const input::ChosenDump& dump) {
    // The process that listed an archive has unpacked it, which any other would do again.
    if (input::isInArchive(dump.dump.path)) {
      return std::make_shared<const std::vector<int>>(1, viewers_[dump.seenBy.front()].front());
    }
    Candidates& readers = readersByViews_[dump.seenBy];
    if (!readers) {
      std::set<int> all;
      for (const std::size_t view : dump.seenBy)
        all.insert(viewers_[view].begin(), viewers_[view].end());
      readers = std::make_shared<const std::vector<int>>(all.begin(), all.end());
    }
    return readers;
  }

  std::vector<input::Listing> listings;
  std::vector<std::size_t> inputOf;

 private:
  static bool isEmpty(const input::Listing& listing) {
    return listing.dumps.empty() && listing.unparsed.empty() && listing.notices.empty();
  }

  std::vector<std::vector<int>> viewers_;
  std::map<std::vector<std::size_t>, Candidates> readersByViews_;
};

std::size_t captureNamed(std::span<const FoundCapture> captures, std::string_view wanted) {
  if (wanted.ends_with('/')) wanted.remove_suffix(1);  // as the shell completes a folder
  for (std::size_t i = 0; i < captures.size(); ++i) {
    if (captures[i].label.name == wanted) return i;
  }
  const std::int64_t number = parseInteger(wanted).value_or(0);
  if (number >= 1 && number <= std::ssize(captures)) return static_cast<std::size_t>(number - 1);
  throw UsageError(tr("there is no capture '{}'", "没有名为 '{}' 的采集", wanted),
                   tr("give --capture a name or number that `rankscope inspect` lists, such as {}",
                      "请为 --capture 指定 `rankscope inspect` 列出的名称或序号，例如 {}",
                      captures.back().label.name));
}

/// A single capture's steps are not known yet, nor are those that only a trace holds.
void checkStep(std::span<const FoundCapture> captures, StepId step) {
  std::set<int> steps;
  for (const FoundCapture& capture : captures) {
    if (captures.size() == 1 || capture.label.steps.empty()) return;
    if (std::ranges::binary_search(capture.label.steps, step)) return;
    steps.insert(capture.label.steps.begin(), capture.label.steps.end());
  }
  throw Error(tr("no capture has step {}", "所有采集中都没有迭代 {}", step),
              tr("give --step_id one of {}", "请从 {} 中选择 --step_id",
                 rankRanges(std::vector(steps.begin(), steps.end()))));
}

/// The newest of those that best fit what was asked for.
std::size_t choose(std::span<const FoundCapture> captures, const Settings& settings) {
  if (!settings.capture.empty()) return captureNamed(captures, settings.capture);
  if (settings.step) checkStep(captures, *settings.step);
  const auto fit = [&](const FoundCapture& capture) {
    const std::vector<StepId>& steps = capture.label.steps;
    const auto isSelected = [&](const input::ChosenDump& each) {
      return settings.selects(each.dump.rank);
    };
    return std::tuple(!capture.dumps.empty(),
                      settings.step && std::ranges::binary_search(steps, *settings.step),
                      settings.step && steps.empty(),
                      std::ranges::any_of(capture.dumps, isSelected), capture.isReadable, &capture);
  };
  return std::ranges::max_element(captures, {}, fit) - captures.begin();
}

void checkRankList(const FoundCapture& capture, const Settings& settings,
                   std::vector<Notice>& notices) {
  if (capture.dumps.empty()) {
    const Notice& unparsed = capture.notices.back();
    throw Error(tr("capture {} has not been parsed yet", "采集 {} 尚未解析", capture.label.name),
                unparsed.remedy, unparsed.file);
  }
  std::vector<int> found;
  found.reserve(capture.dumps.size());
  for (const input::ChosenDump& each : capture.dumps) found.push_back(each.dump.rank);
  std::vector<int> absent;
  std::ranges::set_difference(settings.ranks, found, std::back_inserter(absent));
  if (absent.empty()) return;
  if (absent.size() == settings.ranks.size()) {
    throw Error(tr("no rank of --rank_list has a dump", "--rank_list 中的 rank 均无数据"),
                tr("choose among {}", "请从 {} 中选择", rankRanges(found)));
  }
  notices.push_back({.cause = tr("--rank_list names ranks without a dump: {}",
                                 "--rank_list 中的以下 rank 没有数据：{}", rankRanges(absent)),
                     .remedy = tr("the dumps are of {}", "现有 rank 为 {}", rankRanges(found))});
}

}  // namespace

Captures catalogInput(Scheduler& scheduler, const Settings& settings,
                      std::vector<Notice>& notices) {
  Inputs inputs(scheduler, settings);
  const auto examine = [&](std::span<const input::ChosenDump* const> dumps) {
    std::vector<input::Traits> traits;
    scheduler.run(
        {.work = Work::Examine}, dumps.size(),
        [&](std::size_t i) {
          return Assignment{{.dump = dumps[i]->dump}, inputs.readersOf(*dumps[i])};
        },
        [&](const TaskResult& result) { traits.push_back(unpack<input::Traits>(result.answer)); });
    return traits;
  };
  input::FoundCaptures found =
      input::findCaptures(inputs.listings, inputs.inputOf, settings.input, examine);
  inputs.listings.clear();
  const auto addSelected = [&](const std::vector<Notice>& from, std::vector<Notice>& to) {
    std::ranges::copy_if(from, std::back_inserter(to), [&](const Notice& notice) {
      return !notice.rank || settings.selects(*notice.rank);
    });
  };
  addSelected(found.notices, notices);
  Captures captures{.chosen = choose(found.captures, settings)};
  const FoundCapture& chosen = found.captures[captures.chosen];
  if (found.captures.size() > 1) {
    notices.push_back(
        {.severity = Severity::Note,
         .file = settings.moreInputs.empty() ? settings.input : "",
         .cause = tr("there are {} captures, and the details are those of {}",
                     "共有 {} 次采集，详细结果来自 {}", found.captures.size(), chosen.label.name),
         .remedy = tr("`rankscope inspect` lists them, and --capture chooses",
                      "`rankscope inspect` 可列出全部采集，--capture 可选择其一")});
  }
  addSelected(chosen.notices, notices);
  checkRankList(chosen, settings, notices);

  for (FoundCapture& capture : found.captures) {
    CatalogedCapture& listed =
        captures.all.emplace_back(CatalogedCapture{.label = std::move(capture.label)});
    addSelected(capture.notices, listed.notices);
    for (input::ChosenDump& each : std::exchange(capture.dumps, {})) {
      if (settings.selects(each.dump.rank))
        listed.catalog.push_back({std::move(each.dump), inputs.readersOf(each)});
    }
  }
  return captures;
}

}  // namespace rankscope::engine
