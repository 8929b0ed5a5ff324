#include "advisor/lacking.hpp"

#include "model/profiler_settings.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

bool isOnTimelineAlone(Part part) {
  return (Part::CommTasks | Part::Tasks | Part::CannCalls | Part::FrameworkCalls |
          Part::CallStacks | Part::Frequencies | Part::GcPauses)
      .has(part);
}

bool communicates(const RankProfile& rank) {
  return !rank.commOps.empty() || !rank.opSummaries.empty() || rank.kernels.empty();
}

/// msprof has options of its own, and knows no framework.
Text msprofSettingFor(Part part) {
  switch (part) {
    case Part::FrameworkCalls:
    case Part::CallStacks:
    case Part::GcPauses:
      return tr("msprof records none: use the profiler of the job's framework, if it has one",
                "msprof 不记录此类数据：如任务使用了框架，请改用框架的 profiler 采集");
    case Part::KernelCounters:
      return tr("profile with --ai-core=on --aic-metrics=PipeUtilization",
                "请使用 --ai-core=on --aic-metrics=PipeUtilization 采集");
    case Part::CannCalls:
      return tr("profile with --ascendcl=on, and keep the database or msprof_*.json",
                "请使用 --ascendcl=on 采集，并保留数据库或 msprof_*.json");
    default:
      return tr("profile with --task-time=l1, and keep all that msprof exports",
                "请使用 --task-time=l1 采集，并保留 msprof 导出的全部文件");
  }
}

}  // namespace

Text settingIfOff(Part part, const RankProfile& rank) {
  if (wasAskedFor(part, rank)) return {};
  return rank.info.producer == Producer::Msprof ? msprofSettingFor(part) : settingFor(part);
}

bool wasAskedFor(Part part, const RankProfile& rank) {
  const auto holds = [&](std::string_view key, std::string_view word) {
    return containsIgnoringCase(profilerSetting(rank.metadata, key), word);
  };
  const bool onNpu = holds(kActivitiesSetting, "NPU");
  const bool inDetail = onNpu && rank.info.level >= Level::Level1;
  switch (part) {
    case Part::StepTimes:
    case Part::Kernels:
    case Part::CommOps:
    case Part::Frequencies:
      return onNpu;
    case Part::OpSummaries:
    case Part::CommTasks:
    case Part::CannCalls:
      return inDetail;
    case Part::KernelCounters:
      return inDetail && holds(kMetricsSetting, "pipe");
    case Part::FrameworkCalls:
      return holds(kActivitiesSetting, "CPU");
    case Part::GcPauses:
      return parseReal(profilerSetting(rank.metadata, kGcSetting)).has_value();
    default:
      return false;
  }
}

bool hasTimeline(const RankProfile& rank) {
  return !rank.info.database.empty() ||
         rank.info.present.hasAny(Part::CannCalls | Part::FrameworkCalls | Part::CommTasks |
                                  Part::Frequencies);
}

Error whyLacking(Part part, const RankProfile& rank) {
  const Text absence = tr("the dump has no {}", "数据中没有{}", nameOf(part));
  if (rank.info.present.has(part) && !rank.filledParts().has(part)) {
    return Error(tr("the chosen step has no {}", "所选迭代中没有{}", nameOf(part)),
                 tr("give another --step_id, or none", "请改用其他 --step_id，或不指定"));
  }
  if (!wasAskedFor(part, rank)) return Error(absence, settingIfOff(part, rank));
  if ((Part::OpSummaries | Part::CommOps | Part::CommTasks).has(part) && !communicates(rank)) {
    return Error(tr("the rank did not communicate", "该 rank 没有通信"));
  }
  const bool needsTimeline = isOnTimelineAlone(part);
  if (needsTimeline && hasTimeline(rank)) {
    return Error(absence +
                 tr(", although the profiler was set to record that", "，尽管已开启相应的采集项"));
  }
  const Text remedy = tr("copy the whole dump again, or parse it again from its PROF_* folder",
                         "请重新完整拷贝这份数据，或从其 PROF_* 目录重新解析");
  if (needsTimeline) {
    return Error(tr("the profiler recorded what it needs, but the database and trace_view.json are "
                    "missing",
                    "所需数据已采集，但缺少数据库和 trace_view.json"),
                 remedy);
  }
  return Error(
      tr("the dump has no {}: the profiler recorded them, but their file is missing or "
         "empty",
         "数据中没有{}：已开启采集，但相应文件缺失或为空",
         nameOf(part == Part::KernelCounters && rank.kernels.empty() ? Part::Kernels : part)),
      remedy);
}

}  // namespace rankscope::advisor
