// The forward and backward passes of each rank, for MindStudio Insight's pipeline chart.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "rankscope/strings.hpp"
#include "recipes/data/dualpipe.hpp"
#include "recipes/data/edits.hpp"
#include "recipes/data/json_fields.hpp"

namespace rankscope::recipes {
namespace {

const Schema kStepTasks = declareTable({
    .name = "StepTaskInfo",
    .meaning = "In a rank's profiler database: a box of the pipeline chart",
    .columns = {{"name", ColumnType::Text, "", "`FP`, `BP`, or DualPipeV's label, as `6F+0B`"},
                {"startNs", ColumnType::Integer, "ns", "Start on the device"},
                {"endNs", ColumnType::Integer, "ns", "End on the device"},
                {"type", ColumnType::Integer, "",
                 "The colour: 0 forward and 1 backward, or DualPipeV's phase, 0 to 6"}},
});

struct Pass {
  Interval span;
  StepId step;
  ChartLabel label;
};

bool popsWeightGradients(std::string_view lowerMessage) {
  constexpr std::string_view kStore = "weightgradstore";
  const std::size_t at = lowerMessage.find(kStore);
  return at != std::string_view::npos &&
         lowerMessage.substr(at + kStore.size()).find("pop", 1) == 1;
}

std::optional<ChartLabel> plainLabel(std::string_view message) {
  const std::string lower = lowerCase(message);
  if (lower.find("forward") != std::string::npos) return ChartLabel{"FP", 0};
  if (lower.find("backward") != std::string::npos || popsWeightGradients(lower)) {
    return ChartLabel{"BP", 1};
  }
  return std::nullopt;
}

/// By start, the longer first.
std::vector<Pass> passesOf(const RankProfile& rank) {
  std::unordered_map<Symbol, std::optional<ChartLabel>> labels;
  std::vector<Pass> passes;
  for (const Mark& mark : rank.marks) {
    if (!mark.deviceSpan) continue;
    const auto [label, isNew] = labels.try_emplace(mark.name);
    if (isNew) label->second = plainLabel(mark.name.view());
    if (label->second) passes.push_back({*mark.deviceSpan, mark.step, *label->second});
  }
  std::ranges::stable_sort(
      passes, {}, [](const Pass& pass) { return std::pair(pass.span.start, -pass.span.end); });
  return passes;
}

/// An overlapped pair of passes is marked as a whole and again in its parts.
std::vector<Pass> outermost(const std::vector<Pass>& passes) {
  std::vector<Pass> kept;
  for (const Pass& pass : passes) {
    if (kept.empty() || pass.span.start >= kept.back().span.end) kept.push_back(pass);
  }
  return kept;
}

std::int64_t stageOf(const RankProfile& rank, const PipelineInfo& pipeline) {
  if (const GroupInfo* group = rank.metadata.groupByRole("pp")) {
    const auto own = std::ranges::find(group->ranks, rank.info.rank);
    if (own != group->ranks.end()) return own - group->ranks.begin();
  }
  return pipeline.ranksPerStage > 0 ? rank.info.rank / pipeline.ranksPerStage : kUnknown;
}

/// Empty if the schedule applies to that stage.
Text obstacleTo(const DualPipe& schedule, std::int64_t stage) {
  if (stage < 0 || stage >= schedule.stages) {
    return tr("the metadata gives it no pipeline stage", "元数据未给出其流水线阶段");
  }
  if (schedule.isValid()) return {};
  return tr("{} micro-batches are fewer than twice the {} stages",
            "micro-batch 数 {} 少于阶段数 {} 的两倍", schedule.microBatches, schedule.stages);
}

void warnOfPlainLabels(int rank, const Text& cause, Emitter& out) {
  out.notify({.rank = rank,
              .cause = tr("pp_chart uses FP and BP, not DualPipeV's labels: {}",
                          "pp_chart 使用 FP 和 BP 而非 DualPipeV 的标签：{}", cause),
              .remedy = tr("check pp_info, distributed_args and the marks in the training script",
                           "请检查训练脚本中的 pp_info、distributed_args 和打点")});
}

void labelStep(std::span<Pass* const> passes, const DualPipe& schedule, int stage, int rank,
               Emitter& out) {
  // A schedule has more labels than micro-batches: spare building one from absurd metadata.
  const bool mayFit = std::ssize(passes) > schedule.microBatches;
  const std::vector<ChartLabel> labels =
      mayFit ? schedule.labels(stage) : std::vector<ChartLabel>();
  if (labels.size() != passes.size()) {
    return warnOfPlainLabels(
        rank,
        tr("the {} passes of step {} do not fit stage {} of {} with {} micro-batches",
           "{} 个前反向打点（迭代 {}）与阶段 {}（共 {} 个阶段，{} 个 micro-batch）不符",
           passes.size(), passes.front()->step, stage, schedule.stages, schedule.microBatches),
        out);
  }
  for (std::size_t i = 0; i < labels.size(); ++i) passes[i]->label = labels[i];
}

void applyDualPipe(const RankProfile& rank, const PipelineInfo& pipeline, std::vector<Pass>& passes,
                   Emitter& out) {
  const DualPipe schedule{pipeline.stages, pipeline.microBatches};
  const std::int64_t stage = stageOf(rank, pipeline);
  if (const Text obstacle = obstacleTo(schedule, stage); !obstacle.empty()) {
    return warnOfPlainLabels(rank.info.rank, obstacle, out);
  }
  passes = outermost(passes);
  const std::size_t stepless = std::erase_if(
      passes, [&](const Pass& pass) { return pass.step == kNoStep && !rank.info.steps.empty(); });
  if (stepless > 0) {
    out.notify({.severity = Severity::Note,
                .rank = rank.info.rank,
                .cause = tr("pp_chart leaves out {} passes that lie in no step",
                            "pp_chart 忽略了 {} 个不属于任何迭代的前反向打点", stepless)});
  }
  std::map<StepId, std::vector<Pass*>> steps;
  for (Pass& pass : passes) steps[pass.step].push_back(&pass);
  for (const auto& step : steps) {
    labelStep(step.second, schedule, static_cast<int>(stage), rank.info.rank, out);
  }
}

class PpChart final : public Analysis {
 public:
  void reduce(Cluster& cluster) override {
    const EditTotals totals = totalsOf(cluster, Edit::StepTasks);
    if (totals.rows == 0) {
      throw CannotRun(tr("the dumps have no MSTX ranges of forward and backward passes",
                         "数据中没有前向和反向的 MSTX 打点"),
                      tr("mark forward_step and backward_step with torch_npu.npu.mstx, on a stream",
                         "请用 torch_npu.npu.mstx 在流上对 forward_step 和 backward_step 打点"));
    }
    cluster.say(tr("pp_chart: {} passes of {} ranks, written {}",
                   "pp_chart：{} 个前反向任务（{} 个 rank），已写入{}", totals.rows, totals.ranks,
                   totals.where));
    if (totals.ranks == cluster.ranks().size()) return;
    cluster.say(tr("  {} ranks have none", "  {} 个 rank 没有前反向任务",
                   cluster.ranks().size() - totals.ranks));
  }
};

const Registration<PpChart> registration(asEditRecipe(
    Edit::StepTasks, {.category = "Communication",
                      .summary = "Adds the passes that MindStudio Insight's pipeline chart draws",
                      .needs = Part::Marks,
                      .tables = {kStepTasks}}));

}  // namespace

PipelineInfo pipelineInfoOf(const RankProfile& rank) {
  const Metadata& metadata = rank.metadata;
  const auto entry =
      std::ranges::find(metadata.other, "pp_info", &Metadata::Entries::value_type::first);
  if (entry == metadata.other.end() || rank.info.producer == Producer::MsMonitor) return {};
  JsonFields fields = jsonFields(entry->second);
  const std::int64_t microBatches = parseInteger(fields["microbatch_num"]).value_or(0);
  PipelineInfo pipeline{
      .isDualPipe = equalsIgnoringCase(fields["pp_type"], "dualpipev"),
      .microBatches = std::in_range<int>(microBatches) ? static_cast<int>(microBatches) : 0};
  if (const auto& sizes = metadata.parallel) {
    const auto orOne = [](int size) { return std::max(size, 1); };
    const double ranks = 1.0 * orOne(sizes->tensor) * orOne(sizes->context) * orOne(sizes->data);
    pipeline.stages = orOne(sizes->pipeline);
    pipeline.ranksPerStage = static_cast<std::int64_t>(std::min(ranks, 1e18));
  } else if (const GroupInfo* group = metadata.groupByRole("pp")) {
    pipeline.stages = static_cast<int>(group->ranks.size());
  }
  return pipeline;
}

Table stepTasksOf(const RankProfile& rank, const PipelineInfo& pipeline, Emitter& out) {
  std::vector<Pass> passes = passesOf(rank);
  if (pipeline.isDualPipe && !passes.empty()) applyDualPipe(rank, pipeline, passes, out);
  Table tasks(kStepTasks);
  for (const Pass& pass : passes) {
    tasks.add(pass.label.name, pass.span.start, pass.span.end, pass.label.type);
  }
  return tasks;
}

}  // namespace rankscope::recipes
