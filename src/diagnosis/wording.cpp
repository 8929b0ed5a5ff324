#include "diagnosis/wording.hpp"

#include <algorithm>

#include "diagnosis/budget/sentences.hpp"
#include "model/rank_list.hpp"
#include "rankscope/strings.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kRangesListed = 16;
/// Of the step: what would be printed as 0.0%.
constexpr double kNegligible = 0.0005;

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
    case Kind::Network:
      return tr("The network between ranks {}", "rank {} 之间的网络", ranks);
    default:
      return tr("The group of ranks {}", "由 rank {} 组成的通信域", ranks);
  }
}

struct Wording {
  Text what;
  Text remedy;
};

/// A remedy names PyTorch's settings only for its dumps.
Wording wordingOf(const Verdict& verdict, bool isPyTorch) {
  const auto either = [&](Text ofPyTorch, Text ofOthers) {
    return isPyTorch ? std::move(ofPyTorch) : std::move(ofOthers);
  };
  if (verdict.kind == Kind::Network) {
    return {tr("{} links that no one rank or host explains have lost bandwidth",
               "{} 条链路带宽下降，且无法归因于某个 rank 或主机", verdict.links.size()),
            tr("Look for congestion, PFC pauses and other jobs' traffic on the switches between "
               "these hosts.",
               "请检查这些主机之间的交换机是否拥塞、有 PFC 反压或被其他任务占用。")};
  }
  switch (verdict.cause) {
    case Cause::Memory:
      return {tr("its memory-bound kernels are slow, while the others are not",
                 "访存受限的算子变慢，其他算子正常"),
              tr("Check its HBM temperature, clock and ECC errors with npu-smi, or leave it out of "
                 "the job.",
                 "请用 npu-smi 检查其 HBM 温度、频率和 ECC 错误，或将其移出任务。")};
    case Cause::Allocator:
      return {
          tr("its allocator stalls in {}", "内存分配器阻塞在 {}", verdict.call),
          either(
              tr("It is short of device memory, or fragmented: set "
                 "PYTORCH_NPU_ALLOC_CONF=expandable_segments:True, and do not call empty_cache() "
                 "in the loop.",
                 "其显存不足或碎片化：请设置 "
                 "PYTORCH_NPU_ALLOC_CONF=expandable_segments:True，且不要在训练循环中调用 "
                 "empty_cache()。"),
              tr("It is short of device memory, or fragmented: lower its peak use, and do not free "
                 "the allocator's cache in the loop.",
                 "其显存不足或碎片化：请降低显存峰值，且不要在训练循环中释放分配器缓存。"))};
    case Cause::Compile:
      return {
          tr("it compiles operators while it runs, in {}", "运行中编译算子（{}）", verdict.call),
          either(tr("Call torch_npu.npu.set_compile_mode(jit_compile=False), or pad its inputs to "
                    "fixed "
                    "shapes.",
                    "请调用 torch_npu.npu.set_compile_mode(jit_compile=False)，或将输入补齐到固定 "
                    "shape。"),
                 tr("Use the precompiled operators, or pad its inputs to fixed shapes.",
                    "请使用预编译算子，或将输入补齐到固定 shape。"))};
    case Cause::HostCall:
      return {tr("its host stalls in {}", "主机侧阻塞在 {}", verdict.call),
              tr("Move that call off the training thread, or make it less often; a checkpoint can "
                 "be saved asynchronously.",
                 "请将该调用移出训练线程或降低其频率；checkpoint 可改为异步保存。")};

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
      return {tr("its dataloader delivers late", "数据加载慢"),
              either(tr("Check its storage and its share of the data; raise num_workers or "
                        "prefetch_factor.",
                        "请检查其存储和数据分片，或调大 num_workers、prefetch_factor。"),
                     tr("Check its storage and its share of the data; load with more workers, and "
                        "further ahead.",
                        "请检查其存储和数据分片，或增加加载进程数和预取量。"))};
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
    case Cause::Unknown:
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

Text labelOf(Confidence confidence) {
  return confidence == Confidence::High     ? tr("FAULT: ", "故障：")
         : confidence == Confidence::Medium ? tr("LIKELY FAULT: ", "很可能的故障：")
                                            : tr("POSSIBLE FAULT: ", "可能的故障：");
}

void addParagraph(std::vector<Text>& lines) {
  if (!lines.empty() && !lines.back().empty()) lines.emplace_back();
}

}  // namespace

void putIntoWords(Verdict& verdict, const Cluster& cluster) {
  const Topology& topology = topologyOf(cluster);
  std::vector<bool> isListed(topology.hosts.size());
  for (const int rank : verdict.ranks) {
    const auto placement = topology.placements.find(rank);
    if (placement == topology.placements.end()) continue;
    const std::vector<DeviceId>& devices = cluster.rankInfo(rank)->devices;
    if (verdict.isFault())
      verdict.devices.push_back({rank, topology.hosts[placement->second.host].name,
                                 devices.empty() ? kNoDevice : devices.front()});
    if (isListed[placement->second.host]) continue;
    isListed[placement->second.host] = true;
    const std::string& name = topology.hosts[placement->second.host].name;
    if (!name.empty()) verdict.hosts.push_back(name);
  }
  if (!verdict.shownRank && verdict.kind == Kind::Rank) verdict.shownRank = verdict.ranks.front();
  const bool isFault = verdict.isFault();
  const bool isPyTorch = cluster.ranks().front().producer == Producer::PyTorch;
  const Wording wording = isFault ? wordingOf(verdict, isPyTorch) : imbalanceOf(verdict);
  verdict.headline = isFault
                         ? tr("{} is slow: {}.", "{}较慢：{}。", subjectOf(verdict), wording.what)
                         : wording.what;
  verdict.remedy = wording.remedy;
}

Text sentenceOf(const Verdict& verdict, const Diagnosis& diagnosis) {
  Text sentence = verdict.headline;
  if (!verdict.pricedWith.empty()) {
    sentence +=
        tr(" Ranks {} have this cause, and together cost {}.", "rank {} 的原因相同，合计损失为{}。",
           rankRanges(verdict.pricedWith, kRangesListed), costOf(verdict.lostUsPerStep, diagnosis));
  } else if (verdict.lostUsIfAlone > 1.25 * verdict.lostUsPerStep) {
    sentence +=
        tr(" On its own it would cost {}; while the other faults remain, fixing it saves {}.",
           "单独存在时损失为{}；其他故障未排除时，修复它可节省{}。",
           costOf(verdict.lostUsIfAlone, diagnosis), costOf(verdict.lostUsPerStep, diagnosis));
  } else if (!verdict.isFault() && verdict.lostUsPerStep < kNegligible * diagnosis.stepUs) {
    sentence += tr(" Evening it out would save next to nothing.", "均衡后几乎没有收益。");
  } else {
    sentence += tr(" It costs {}.", "损失为{}。", costOf(verdict.lostUsPerStep, diagnosis));
  }
  if (verdict.isFault() && !verdict.steps.empty() && verdict.steps.size() < diagnosis.stepCount) {
    sentence += tr(" That is the mean of {0} steps; it occurred only in step{1} {2}.",
                   "该值为 {0} 个迭代的平均；仅出现在迭代 {2}。{1:.0}", diagnosis.stepCount,
                   verdict.steps.size() > 1 ? "s" : "",
                   rankRanges(std::vector<int>(verdict.steps.begin(), verdict.steps.end())));
  }
  return sentence;
}

Text sentenceOf(const Bubble& bubble) {
  const Text measured = tr("Ranks wait for other stages for {:.0f}% of the step, for any reason",
                           "rank 共有 {:.0f}% 的迭代时间在等待其他阶段", 100 * bubble.measured);
  if (!bubble.theoretical) return measured + tr(".", "。");
  return measured + tr("; the bubble is in theory {:.0f}%, for {} stages and {} microbatch{}.",
                       "；{1} 个阶段、{2} 个 micro-batch 的理论气泡为 {0:.0f}%。{3:.0}",
                       100 * *bubble.theoretical, bubble.stages, bubble.microbatches,
                       bubble.microbatches == 1 ? "" : "es");
}

bool isToldWith(const Verdict& verdict, const Verdict& earlier) {
  return !verdict.pricedWith.empty() && verdict.pricedWith == earlier.pricedWith &&
         verdict.cause == earlier.cause;
}

Text sentenceOf(const Unjudged& gap) {
  const Text what = gap.subject == Subject::Compute ? tr("Not compared", "未比较")
                    : gap.subject == Subject::Host  ? tr("Hosts not compared", "未比较主机侧")
                                                    : tr("Links not compared", "未比较链路");
  return tr("{}: {} ({}).", "{}：{}（{}）。", what, describeRanks(gap.ranks), gap.reason);
}

Text headlineWithoutFault(const Diagnosis& diagnosis) {
  const Coverage& coverage = diagnosis.coverage;
  if (diagnosis.outcome() == Outcome::Inconclusive) {
    return tr("INCONCLUSIVE: {} of {} ranks could be compared with a peer{}.",
              "无法判断：{1} 个 rank 中只有 {0} 个可与同类比较{2}。", coverage.judgedRanks,
              coverage.jobRanks,
              coverage.judgedRanks > 0 ? tr(", and none of those is slow", "，这些 rank 均不慢")
                                       : Text());
  }
  const auto lacks = [&](Subject subject) {
    return std::ranges::count(coverage.unjudged, subject, &Unjudged::subject) > 0;
  };
  const Text checked = lacks(Subject::Host)    ? tr("device", "设备")
                       : lacks(Subject::Links) ? tr("rank or host", "rank 或主机")
                                               : tr("rank, host or link", "rank、主机或链路");
  return tr("No fault found: no {} is slower than its peers.", "未发现故障：没有比同类更慢的{}。",
            checked);
}

std::vector<Text> linesOf(const Diagnosis& diagnosis, bool mayGiveAllClear) {
  std::vector<Text> lines;
  for (auto verdict = diagnosis.verdicts.begin(); verdict != diagnosis.verdicts.end(); ++verdict) {
    if (std::none_of(diagnosis.verdicts.begin(), verdict,
                     [&](const Verdict& earlier) { return isToldWith(*verdict, earlier); }))
      addLines(*verdict, labelOf(verdict->confidence), diagnosis, lines);
  }
  if (diagnosis.outcome() == Outcome::Inconclusive ||
      (diagnosis.outcome() == Outcome::NoFault && mayGiveAllClear))
    lines.push_back(headlineWithoutFault(diagnosis));
  for (const Unjudged& gap : diagnosis.coverage.unjudged) lines.push_back(sentenceOf(gap));
  for (const std::vector<Text>& paragraph : {linesOfBudget(diagnosis), linesOfGains(diagnosis)}) {
    if (!paragraph.empty()) addParagraph(lines);
    lines.insert(lines.end(), paragraph.begin(), paragraph.end());
  }
  if (!diagnosis.notes.empty()) addParagraph(lines);
  for (const Text& note : diagnosis.notes) lines.push_back(tr("Note: {}", "说明：{}", note));
  return lines;
}

}  // namespace rankscope::diagnosis
