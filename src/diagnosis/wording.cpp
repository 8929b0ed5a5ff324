#include "diagnosis/wording.hpp"

#include <algorithm>

#include "model/rank_list.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

Text subjectOf(const Verdict& verdict) {
  const std::string ranks = rankRanges(verdict.ranks);
  const bool isNamed = verdict.hosts.size() == 1;
  switch (verdict.kind) {
    case Kind::Rank:
      return isNamed ? tr("Rank {} on {}", "rank {}（主机 {}）", ranks, verdict.hosts[0])
                     : tr("Rank {}", "rank {} ", ranks);
    case Kind::Host:
      return isNamed ? tr("Host {} (ranks {})", "主机 {}（rank {}）", verdict.hosts[0], ranks)
                     : tr("The host of ranks {}", "rank {} 所在的主机", ranks);
    case Kind::Link:
      return tr("The link between ranks {} and {}", "rank {} 与 {} 之间的链路",
                verdict.ranks.front(), verdict.ranks.back());
    default:
      return tr("The group of ranks {}", "由 rank {} 组成的通信域", ranks);
  }
}

struct Wording {
  Text what;
  Text remedy;
};

Wording wordingOf(Cause cause) {
  switch (cause) {
    case Cause::Compute:
      return {tr("it runs the same kernels slower than its peers", "相同算子的执行比其他 rank 慢"),
              tr("Check its temperature, power, HBM errors and other users with npu-smi, or leave "
                 "it out of the job.",
                 "请用 npu-smi 检查其温度、功耗、HBM 错误及是否被其他任务占用，或将其移出任务。")};
    case Cause::Frequency:
      return {tr("its AI Core frequency has dropped", "AI Core 降频"),
              tr("Check its temperature and power cap with npu-smi, or leave it out of the job.",
                 "请用 npu-smi 检查其温度和功耗限制，或将其移出任务。")};
    case Cause::Dispatch:
      return {tr("its CPU dispatches work too slowly to keep the device busy",
                 "CPU 下发慢，设备处于等待"),
              tr("Look for other processes on its cores, and check core binding, NUMA placement "
                 "and the CPU governor.",
                 "请检查其 CPU 核是否被其他进程占用，以及绑核、NUMA 和 CPU 调频策略。")};
    case Cause::Gc:
      return {tr("Python's garbage collection pauses it", "被 Python 垃圾回收打断"),
              tr("Call gc.freeze() after set-up, or gc.disable() with gc.collect() in the same "
                 "step on all ranks.",
                 "请在初始化后调用 gc.freeze()，或调用 gc.disable() 并在所有 rank 的同一迭代调用 "
                 "gc.collect()。")};
    case Cause::Dataloader:
      return {
          tr("its dataloader delivers late", "数据加载慢"),
          tr("Check its storage and its share of the data; raise num_workers or prefetch_factor.",
             "请检查其存储和数据分片，或调大 num_workers、prefetch_factor。")};
    case Cause::Bandwidth:
      return {
          tr("its bandwidth is low", "带宽低"),
          tr("Check the link's state, speed and error counters with hccn_tool or npu-smi, then its "
             "cable and switch port.",
             "请用 hccn_tool 或 npu-smi 检查链路状态、速率和误码计数，再检查线缆和交换机端口。")};
    case Cause::Retransmission:
      return {tr("RDMA transfers stall, as when packets are lost and sent again",
                 "RDMA 传输停顿，疑似丢包重传"),
              tr("Check the retry and PFC counters with hccn_tool, and that HCCL_RDMA_TC and "
                 "HCCL_RDMA_SL match the switch.",
                 "请用 hccn_tool 检查重传和 PFC 计数，并确认 HCCL_RDMA_TC、HCCL_RDMA_SL "
                 "与交换机配置一致。")};
    default:
      break;
  }
  return {
      tr("its device sits idle, for a reason that the dumps do not show",
         "设备空闲，原因无法从现有数据确定"),
      tr("Look at what its host does in the idle stretches.", "请查看空闲时段其主机侧在做什么。")};
}

Wording imbalanceOf(const Verdict& verdict) {
  const Text ranks = describeRanks(verdict.ranks);
  if (verdict.kind == Kind::Stage) {
    return {tr("The pipeline stage of {} has more work than the rest.",
               "{} 所在流水线阶段的负载高于其他阶段。", ranks),
            tr("Move layers from it to lighter stages.", "请将其部分层移到较轻的阶段。")};
  }
  if (verdict.kind == Kind::Expert) {
    return {tr("The experts on {} get more tokens than the rest.",
               "{} 上的专家分到的 token 多于其他专家。", ranks),
            tr("Strengthen the router's balancing loss, cap the experts' capacity, or place busy "
               "experts apart.",
               "请加大路由均衡损失、限制专家容量，或分散放置热点专家。")};
  }
  return {tr("Work is uneven between data-parallel ranks, falling most on {}.",
             "数据并行 rank 之间负载不均，{} 最重。", ranks),
          tr("Pack or sort sequences so that ranks get equal work in each microbatch.",
             "请对序列打包或排序，使各 rank 每个 micro-batch 的负载相当。")};
}

Text costOf(double microseconds, const Diagnosis& diagnosis) {
  return tr("{:.1f} ms a step ({:.1f}%)", "每迭代 {:.1f} ms（{:.1f}%）", microseconds / 1e3,
            100 * microseconds / diagnosis.stepUs);
}

void addLines(const Verdict& verdict, const Text& label, const Diagnosis& diagnosis,
              std::vector<Text>& lines) {
  lines.push_back(label + sentenceOf(verdict, diagnosis));
  for (const Text& evidence : verdict.evidence) lines.push_back(Text::verbatim("  - ") + evidence);
  lines.push_back(tr("  Next: {}", "  建议：{}", verdict.remedy));
}

}  // namespace

void putIntoWords(Verdict& verdict, const Topology& topology) {
  std::vector<bool> isListed(topology.hosts.size());
  for (const int rank : verdict.ranks) {
    const auto placement = topology.placements.find(rank);
    if (placement == topology.placements.end()) continue;
    if (verdict.isFault())
      verdict.devices.push_back({rank, topology.hosts[placement->second.host].name});
    if (isListed[placement->second.host]) continue;
    isListed[placement->second.host] = true;
    const std::string& name = topology.hosts[placement->second.host].name;
    if (!name.empty()) verdict.hosts.push_back(name);
  }
  const bool isFault = verdict.isFault();
  const Wording wording = isFault ? wordingOf(verdict.cause) : imbalanceOf(verdict);
  verdict.headline = isFault
                         ? tr("{} is slow: {}.", "{}较慢：{}。", subjectOf(verdict), wording.what)
                         : wording.what;
  verdict.remedy = wording.remedy;
}

Text sentenceOf(const Verdict& verdict, const Diagnosis& diagnosis) {
  Text sentence = verdict.headline;
  if (verdict.lostUsIfAlone > 1.25 * verdict.lostUsPerStep) {
    sentence +=
        tr(" On its own it would cost {}; while the other faults remain, mending it saves {}.",
           "单独存在时代价为{}；其他故障未排除时，修复它可节省{}。",
           costOf(verdict.lostUsIfAlone, diagnosis), costOf(verdict.lostUsPerStep, diagnosis));
  } else {
    sentence += tr(" It costs {}.", "代价为{}。", costOf(verdict.lostUsPerStep, diagnosis));
  }
  if (verdict.isFault() && !verdict.steps.empty() && verdict.steps.size() < diagnosis.stepCount) {
    sentence += tr(" That is the mean of {0} steps; it struck only in step{1} {2}.",
                   "该值为 {0} 个迭代的平均；仅出现在迭代 {2}。{1:.0}", diagnosis.stepCount,
                   verdict.steps.size() > 1 ? "s" : "",
                   rankRanges(std::vector<int>(verdict.steps.begin(), verdict.steps.end())));
  }
  return sentence;
}

Text sentenceOf(const Bubble& bubble) {
  const Text measured =
      tr("Pipeline bubble: ranks wait for other stages for {:.0f}% of the step",
         "流水线气泡：rank 有 {:.0f}% 的迭代时间在等待其他阶段", 100 * bubble.measured);
  if (!bubble.theoretical) return measured + tr(".", "。");
  return measured + tr("; in theory {:.0f}%, for {} stages and {} microbatch{}.",
                       "；{1} 个阶段、{2} 个 micro-batch 的理论值为 {0:.0f}%。{3:.0}",
                       100 * *bubble.theoretical, bubble.stages, bubble.microbatches,
                       bubble.microbatches == 1 ? "" : "es");
}

std::vector<Text> linesOf(const Diagnosis& diagnosis, bool mayGiveAllClear) {
  std::vector<Text> lines;
  for (const Verdict& verdict : diagnosis.verdicts) {
    const Text label = verdict.confidence == Confidence::High ? tr("FAULT: ", "故障：")
                       : verdict.confidence == Confidence::Medium
                           ? tr("LIKELY FAULT: ", "很可能的故障：")
                           : tr("POSSIBLE FAULT: ", "可能的故障：");
    addLines(verdict, label, diagnosis, lines);
  }
  if (mayGiveAllClear && diagnosis.outcome() == Outcome::NoFault) {
    lines.push_back(tr("No fault found: no rank, host or link is slower than its peers.",
                       "未发现故障：没有 rank、主机或链路比同类更慢。"));
  }
  for (const Verdict& imbalance : diagnosis.imbalances) {
    lines.emplace_back();
    addLines(imbalance, tr("Imbalance: ", "负载不均："), diagnosis, lines);
  }
  if (!lines.empty() && (diagnosis.bubble || !diagnosis.notes.empty())) lines.emplace_back();
  if (diagnosis.bubble) lines.push_back(sentenceOf(*diagnosis.bubble));
  for (const Text& note : diagnosis.notes) lines.push_back(tr("Note: {}", "说明：{}", note));
  return lines;
}

}  // namespace rankscope::diagnosis
