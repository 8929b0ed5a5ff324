#include "engine/engine.hpp"

#include <algorithm>

#include "engine/job_run.hpp"
#include "engine/registry.hpp"
#include "engine/survey.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::engine {
namespace {

void addWithDependencies(const std::string& name, std::vector<std::string>& ordered, int depth) {
  constexpr int kDeepest = 32;
  if (std::find(ordered.begin(), ordered.end(), name) != ordered.end()) return;
  const AnalysisInfo* info = findAnalysis(name);
  if (info == nullptr) throw UsageError(tr("there is no analysis {}", "没有名为 {} 的分析", name));
  if (depth > kDeepest) throw Error(tr("{} depends on itself", "{} 依赖于自身", name));
  for (const std::string& earlier : info->after) addWithDependencies(earlier, ordered, depth + 1);
  ordered.push_back(name);
}

void applyRankList(Catalog& catalog, const Settings& settings, std::vector<Notice>& notices) {
  std::vector<int> found;
  for (const CatalogEntry& entry : catalog) found.push_back(entry.dump.rank);
  std::erase_if(catalog, [&](const CatalogEntry& e) { return !settings.selects(e.dump.rank); });
  if (catalog.empty()) {
    throw Error(tr("no rank of --rank_list has a dump", "--rank_list 中的 rank 均无数据"),
                tr("choose among {}", "请从 {} 中选择", rankRanges(found)));
  }
  std::vector<int> absent;
  std::set_difference(settings.ranks.begin(), settings.ranks.end(), found.begin(), found.end(),
                      std::back_inserter(absent));
  if (absent.empty()) return;
  notices.push_back({.cause = tr("--rank_list names ranks without a dump: {}",
                                 "--rank_list 中的以下 rank 没有数据：{}", rankRanges(absent)),
                     .remedy = tr("the dumps are of {}", "现有 rank 为 {}", rankRanges(found))});
}

}  // namespace

std::vector<std::string> withDependencies(const std::vector<std::string>& names) {
  std::vector<std::string> ordered;
  for (const std::string& name : names) addWithDependencies(name, ordered, 0);
  return ordered;
}

Catalog Engine::discover(const Settings& settings, std::vector<Notice>& notices) {
  if (remark_) notices.push_back(*std::exchange(remark_, std::nullopt));
  const auto [listings, viewers] = surveyInput(scheduler_, settings.input);
  if (listings.empty()) {
    throw UsageError(
        tr("no such folder", "目录不存在"),
        tr("give -d the folder that holds the ranks' dumps", "请用 -d 指定存放各 rank 数据的目录"),
        settings.input);
  }

  input::Choice choice = input::chooseDumps(listings, settings.input);
  for (Notice& notice : choice.notices) {
    if (!notice.rank || settings.selects(*notice.rank)) notices.push_back(std::move(notice));
  }

  Catalog catalog;
  std::map<std::vector<std::size_t>, Candidates> readersByViews;
  for (input::ChosenDump& chosen : choice.dumps) {
    Candidates& readers = readersByViews[chosen.seenBy];
    if (!readers) {
      std::vector<int> all;
      for (const std::size_t view : chosen.seenBy) {
        all.insert(all.end(), viewers[view].begin(), viewers[view].end());
      }
      readers = std::make_shared<const std::vector<int>>(std::move(all));
    }
    catalog.push_back({std::move(chosen.dump), readers});
  }
  applyRankList(catalog, settings, notices);
  return catalog;
}

std::vector<input::Probe> Engine::probe(const Catalog& catalog, bool force,
                                        std::vector<Notice>& notices) {
  std::vector<input::Probe> probes;
  scheduler_.run(
      {.work = Work::Probe, .request = pack(force)}, catalog.size(),
      [&](std::size_t i) {
        return Assignment{{.dump = catalog[i].dump}, catalog[i].readers};
      },
      [&](TaskResult result) {
        probes.push_back(unpack<input::Probe>(result.answer));
        std::ranges::move(result.notices, std::back_inserter(notices));
      });
  return probes;
}

JobResult Engine::run(const Catalog& catalog, const JobRequest& request,
                      std::vector<Notice>& notices) {
  const Phase closing{.work = Work::CloseJob, .job = ++jobCount_};
  JobResult result;
  try {
    result = JobRun(*this, closing.job, catalog, request, notices).run();
  } catch (...) {
    scheduler_.askAll(closing);
    throw;
  }
  scheduler_.askAll(closing);
  return result;
}

}  // namespace rankscope::engine
