#include "run/other_captures.hpp"

#include <algorithm>

#include "diagnosis/changes/changes.hpp"

namespace rankscope {
namespace {

using diagnosis::CaptureVerdict;

CaptureVerdict undiagnosed(const Text& reason) {
  return {.headline = tr("inconclusive: {}", "无法判断：{}", reason)};
}

CaptureVerdict diagnose(engine::Engine& engine, const engine::CatalogedCapture& capture,
                        const Request& request, std::vector<Notice>& notices) {
  if (capture.catalog.empty()) {
    return undiagnosed(
        request.settings.ranks.empty()
            ? tr("it has not been parsed yet", "尚未解析")
            : tr("it has no parsed dump of --rank_list", "没有 --rank_list 中 rank 的已解析数据"));
  }
  Settings settings = diagnosis::withoutBaseline(request.settings);
  if (settings.step && !std::ranges::binary_search(capture.label.steps, *settings.step))
    settings.step.reset();
  try {
    const engine::JobResult job =
        engine.run(capture.catalog,
                   {settings, {diagnosis::kCaptureSummary}, nullptr, request.onProgress}, notices);
    return job.findings.at(diagnosis::kCaptureSummary).result<diagnosis::CaptureSummary>().verdict;
  } catch (const ResourceError&) {
    throw;
  } catch (const Error& failure) {
    notices.push_back(toNotice(failure, Severity::Unreadable));
    return undiagnosed(failure.cause());
  }
}

}  // namespace

std::shared_ptr<const diagnosis::OtherCaptures> diagnoseOtherCaptures(
    engine::Engine& engine, const engine::Captures& captures, const Request& request,
    std::vector<Notice>& notices) {
  auto others = std::make_shared<diagnosis::OtherCaptures>();
  for (const engine::CatalogedCapture& capture : captures.all) {
    CaptureVerdict verdict{.isChosen = &capture == &captures.all[captures.chosen]};
    if (!verdict.isChosen) {
      std::vector<Notice> own = capture.notices;
      verdict = diagnose(engine, capture, request, own);
      for (Notice& notice : own) {
        notice.capture = capture.label.name;
        notices.push_back(std::move(notice));
      }
    }
    verdict.label = capture.label;
    others->all.push_back(std::move(verdict));
  }
  return others;
}

}  // namespace rankscope
