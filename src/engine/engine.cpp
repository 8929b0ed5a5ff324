#include "engine/engine.hpp"

#include <algorithm>

#include "engine/job_run.hpp"
#include "engine/option_names.hpp"
#include "engine/registry.hpp"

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

}  // namespace

std::vector<std::string> withDependencies(const std::vector<std::string>& names) {
  std::vector<std::string> ordered;
  for (const std::string& name : names) addWithDependencies(name, ordered, 0);
  return ordered;
}

Captures Engine::findCaptures(const Settings& settings, std::vector<Notice>& notices) {
  if (remark_) notices.push_back(*std::exchange(remark_, std::nullopt));
  return catalogInput(scheduler_, settings, notices);
}

Catalog Engine::discover(const Settings& settings, std::vector<Notice>& notices) {
  Captures captures = findCaptures(settings, notices);
  return std::move(captures.all[captures.chosen].catalog);
}

void Engine::checkBaseline(const Settings& baseline) {
  std::vector<Notice> repeatedLater;
  try {
    renamingOptions(baseline.optionNames, [&] { discover(baseline, repeatedLater); });
  } catch (const ResourceError&) {
    throw;
  } catch (const Error& failure) {
    throw UsageError(failure.cause(), failure.remedy(), failure.file());
  }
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
