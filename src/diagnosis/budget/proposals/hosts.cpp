// Devices that wait for their hosts: for launches, or through pauses.
#include <algorithm>

#include "diagnosis/budget/proposal.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::pair<OpportunityKind, IdleCause> kPauses[] = {
    {OpportunityKind::Dataloader, IdleCause::Dataloader},
    {OpportunityKind::Gc, IdleCause::Gc},
    {OpportunityKind::Allocator, IdleCause::Allocator},
    {OpportunityKind::Compile, IdleCause::Compile},
    {OpportunityKind::HostCall, IdleCause::HostCall}};

/// A host's silence counts with the calls that nothing else names: a checkpoint is copied in calls
/// and written between them.
double withSilence(IdleCause cause, const auto& timeOf) {
  return timeOf(cause) + (cause == IdleCause::HostCall ? timeOf(IdleCause::Unknown) : 0);
}

/// The share of a rank's idle time that goes with the pauses of that cause.
double shareOf(IdleCause cause, const IdleMix& mix) {
  return mix.hasLaunches ? withSilence(cause, [&](IdleCause own) { return mix.of(own); })
                         : mix.of(cause);
}

struct Advice {
  Text loss;
  Text change;
  Text remedy;
};

Advice adviceOnDataloader(bool isPyTorch) {
  return {tr("The devices wait for their data.", "设备在等待数据。"),
          tr("A dataloader that keeps up", "数据加载及时后，"),
          isPyTorch ? tr("Raise the DataLoader's num_workers and prefetch_factor, set "
                         "pin_memory=True, and read from a local disk.",
                         "请调大 DataLoader 的 num_workers 和 prefetch_factor，设置 "
                         "pin_memory=True，并从本地磁盘读取。")
                    : tr("Load with more workers, prefetch further, and read from a local disk.",
                         "请增加数据加载的并行度和预取深度，并从本地磁盘读取。")};
}

Advice adviceOnAllocator(bool isPyTorch) {
  return {tr("The hosts stall while they allocate or free device memory.",
             "主机侧在申请或释放显存时阻塞。"),
          tr("Reusing the memory", "复用显存后，"),
          isPyTorch
              ? tr("Set PYTORCH_NPU_ALLOC_CONF=expandable_segments:True, do not call empty_cache() "
                   "in the loop, and leave some memory free.",
                   "请设置 PYTORCH_NPU_ALLOC_CONF=expandable_segments:True，不要在训练循环中调用 "
                   "empty_cache()，并留出显存余量。")
              : tr("Allocate once, before the loop, and leave some memory free.",
                   "请在循环之前一次性申请显存，并留出余量。")};
}

Advice adviceOn(IdleCause cause, const std::string& call, bool isPyTorch) {
  switch (cause) {
    case IdleCause::Dataloader:
      return adviceOnDataloader(isPyTorch);
    case IdleCause::Allocator:
      return adviceOnAllocator(isPyTorch);
    case IdleCause::Gc:
      return {tr("Python's garbage collection pauses the hosts.", "Python 垃圾回收使主机侧停顿。"),
              tr("Doing without it", "消除这些停顿后，"),
              tr("Call gc.freeze() after set-up, or gc.disable() with a rare gc.collect() in the "
                 "same step on all ranks.",
                 "请在初始化后调用 gc.freeze()，或调用 gc.disable() 并每隔较多迭代在所有 rank "
                 "上同时调用 gc.collect()。")};
    case IdleCause::Compile:
      return {tr("Operators are compiled while the job runs.", "任务运行中在编译算子。"),
              tr("Compiled operators", "改用已编译的算子后，"),
              isPyTorch ? tr("Call torch_npu.npu.set_compile_mode(jit_compile=False), or pad the "
                             "inputs to fixed shapes.",
                             "请调用 torch_npu.npu.set_compile_mode(jit_compile=False)，"
                             "或将输入补齐到固定 shape。")
                        : tr("Use binary operators, or pad the inputs to fixed shapes.",
                             "请使用二进制算子，或将输入补齐到固定 shape。")};
    default:
      break;
  }
  if (call.empty()) {
    return {tr("The hosts stall, in no one recorded call.",
               "主机侧有停顿，但不集中于某个已记录的调用。"),
            tr("Doing without those stalls", "消除这些停顿后，"),
            tr("Profile with call stacks to see what runs there, and move it off the training "
               "thread.",
               "请开启调用栈采集以确认其中运行的代码，并将其移出训练线程。")};
  }
  return {tr("The hosts stall, above all in {}.", "主机侧停顿，主要在 {} 中。", call),
          tr("Doing without those stalls", "消除这些停顿后，"),
          tr("Move that work off the training thread, or do it less often; a checkpoint can be "
             "saved asynchronously.",
             "请将这部分工作移出训练线程或降低其频率；checkpoint 可改为异步保存。")};
}

class HostProposer {
 public:
  HostProposer(const Job& job, const Sample& sample)
      : job_(job), sample_(sample), least_(leastGain(job)), isPyTorch_(usesPyTorch(job)) {}

  std::vector<Proposal> propose() && {
    addDispatch();
    addSync();
    for (const auto& [kind, cause] : kPauses) addPauses(kind, cause);
    return std::move(proposals_);
  }

 private:
  /// A healthy rank, and its time in the mean step.
  struct Witness {
    int rank = 0;
    double time = 0;
    const HostFeatures* host = nullptr;
  };

  /// The median of those whose time is worth a proposal.
  std::optional<Witness> witnessOf(const std::function<double(const HostStep&)>& timeOf) const {
    std::vector<Witness> all;
    for (const int rank : sample_.healthyHosts()) {
      const HostFeatures* host = job_.hostOf(rank);
      const double time = meanOverSteps(*host, job_, timeOf);
      if (time >= least_) all.push_back({rank, time, host});
    }
    if (all.empty()) return std::nullopt;
    std::ranges::stable_sort(all, {}, &Witness::time);
    return all[all.size() / 2];
  }

  /// A rank whose launches are not known loses the share `gone` of its idle time.
  Proposal& add(OpportunityKind kind, const Scales& scales, Advice advice,
                const std::function<double(const IdleMix&)>& gone) {
    Proposal proposal{.opportunity = {.kind = kind, .remedy = std::move(advice.remedy)},
                      .loss = std::move(advice.loss),
                      .change = std::move(advice.change)};
    for (const int rank : job_.ranks()) {
      const double share = std::min(1.0, gone(sample_.idleOf(rank)));
      proposal.edit.inEveryStep.push_back({.rank = rank, .scales = scales, .idleLeft = 1 - share});
      if (share > 0) proposal.opportunity.ranks.push_back(rank);
    }
    if (proposal.opportunity.ranks.empty()) proposal.opportunity.ranks = job_.ranks();
    return proposals_.emplace_back(std::move(proposal));
  }

  void addDispatch() {
    const auto gone = [](const IdleMix& mix) {
      return mix.of(IdleCause::Dispatch) + mix.of(IdleCause::Sync) +
             (mix.hasLaunches ? 0 : mix.of(IdleCause::Unknown));
    };
    const std::optional<Witness> witness = witnessOf([](const HostStep& step) {
      return step.idleFor(IdleCause::Dispatch) + step.idleFor(IdleCause::Sync);
    });
    if (!witness || !witness->host->hasLaunches()) return addUnexplainedIdle(gone);
    const double launches =
        meanOverSteps(*witness->host, job_, [](const HostStep& step) { return step.launches; });
    const Advice advice{
        tr("The hosts hold the devices back.", "主机侧下发跟不上设备。"),
        tr("Faster dispatch", "加快下发后，"),
        isPyTorch_ ? tr("Set TASK_QUEUE_ENABLE=2 and CPU_AFFINITY_CONF=1, and launch fewer, larger "
                        "kernels: fused operators, a larger microbatch, or a graph.",
                        "请设置 TASK_QUEUE_ENABLE=2 和 CPU_AFFINITY_CONF=1，"
                        "并通过融合算子、增大 micro-batch 或图模式减少下发次数。")
                   : tr("Bind each process to its own cores, and launch fewer, larger kernels: "
                        "fused operators, a larger microbatch, or a graph.",
                        "请为各进程绑核，并通过融合算子、增大 micro-batch 或图模式减少下发次数。")};
    Proposal& added = add(OpportunityKind::Dispatch, {.dispatch = 0}, advice, gone);
    for (RankEdit& edit : added.edit.inEveryStep) {
      if (job_.hostOf(edit.rank) == nullptr) edit.scales.stalls = edit.idleLeft;
    }
    added.opportunity.evidence = {
        tr("The device of rank {} waits {:.1f} ms a step for launches; it runs {:.0f} kernels.",
           "rank {} 的设备每迭代等待下发 {:.1f} ms，共执行 {:.0f} 个算子。", witness->rank,
           msFromNs(witness->time), launches),
        tr("The profiler itself slows the hosts, above all with call stacks or memory records.",
           "采集本身会拖慢主机侧，开启调用栈或内存记录时尤为明显。")};
  }

  void addUnexplainedIdle(const std::function<double(const IdleMix&)>& gone) {
    std::vector<double> times;
    for (const int rank : job_.ranks()) {
      const IdleMix& mix = sample_.idleOf(rank);
      times.push_back(
          mix.hasLaunches ? 0 : gone(mix) * (job_.meanOf(rank, &RankMeasure::idle) + job_.tail));
    }
    const auto middle = times.begin() + (std::ssize(times) - 1) / 2;
    std::ranges::nth_element(times, middle);
    if (*middle <= job_.rules["reading"]["idle_share"].number() * job_.meanPeriod) return;
    const Advice advice{tr("The devices wait for their hosts.", "设备在等待主机侧。"),
                        tr("Keeping them busy", "消除空闲后，"),
                        tr("To see what the hosts do meanwhile, profile the CPU too, and keep the "
                           "profiler's database or trace_view.json.",
                           "如需确认主机侧在这段时间做什么，请同时采集 CPU 侧数据，并保留 profiler "
                           "数据库或 trace_view.json。")};
    add(OpportunityKind::Dispatch, {}, advice, gone).opportunity.evidence = {
        tr("A typical device idles for {:.1f} ms a step. The dumps show no launches, so slow "
           "dispatch cannot be told from pauses.",
           "一般设备每迭代空闲 {:.1f} ms。数据中没有下发记录，无法区分下发慢与主机侧停顿。",
           msFromNs(*middle))};
  }

  void addSync() {
    // A host that has waited has also lost the lead that would have hidden its slower stretches.
    const std::optional<Witness> witness = witnessOf([](const HostStep& step) {
      return std::min(step.paused(IdleCause::Sync),
                      step.idleFor(IdleCause::Sync) + step.idleFor(IdleCause::Dispatch));
    });
    if (!witness) return;
    const std::string call = witness->host->mainCall(IdleCause::Sync).first;
    const Advice advice{
        tr("The hosts wait for their devices, which then run dry.",
           "主机侧同步等待设备，随后设备因无任务而空闲。"),
        tr("Letting them run ahead", "去掉同步后，"),
        isPyTorch_ ? tr("Take .item(), .cpu() and synchronize() out of the step, and leave "
                        "ASCEND_LAUNCH_BLOCKING unset.",
                        "请去掉迭代中的 .item()、.cpu() 和 synchronize()，且不要设置 "
                        "ASCEND_LAUNCH_BLOCKING。")
                   : tr("Do not read results on the host, or synchronise, within the step.",
                        "请勿在迭代中把结果读回主机侧或执行同步。")};
    Opportunity& added = add(OpportunityKind::Sync, {.syncs = false}, advice, [](auto& mix) {
                           return mix.of(IdleCause::Sync);
                         }).opportunity;
    added.detail = call;
    added.evidence = {tr("Rank {} waits for its device {:.0f} times a step, mostly in {}.",
                         "rank {} 每迭代同步等待设备 {:.0f} 次，主要在 {} 中。", witness->rank,
                         countOf(IdleCause::Sync, *witness), call)};
  }

  void addPauses(OpportunityKind kind, IdleCause cause) {
    const std::optional<Witness> witness = witnessOf([&](const HostStep& step) {
      return withSilence(cause, [&](IdleCause own) { return step.paused(own); });
    });
    if (!witness) return;
    Scales scales;
    scales.pause(cause) = 0;
    if (cause == IdleCause::HostCall) scales.pause(IdleCause::Unknown) = 0;
    auto [call, share] = witness->host->mainCall(cause);
    const double named =
        meanOverSteps(*witness->host, job_, [&](auto& step) { return step.paused(cause); });
    if (share * named < job_.rules["host_pause"]["main_call"].number() * witness->time)
      call.clear();
    Proposal& added = add(kind, scales, adviceOn(cause, call, isPyTorch_),
                          [&](const IdleMix& mix) { return shareOf(cause, mix); });
    for (RankEdit& edit : added.edit.inEveryStep) dropOwnPauses(cause, edit);
    const double idle = meanOverSteps(*witness->host, job_, [&](const HostStep& step) {
      return withSilence(cause, [&](IdleCause own) { return step.idleFor(own); });
    });
    added.opportunity.detail = call;
    added.opportunity.evidence = {tr(
        "Rank {} is paused for {:.1f} ms a step{}, and its device idles for {:.1f} ms meanwhile.",
        "rank {} 每迭代停顿 {:.1f} ms{}，其间设备空闲 {:.1f} ms。", witness->rank,
        msFromNs(witness->time),
        call.empty() ? Text() : tr(", above all in {}", "（主要在 {} 中）", call),
        msFromNs(std::min(idle, witness->time)))};
  }

  /// A rank that borrows another's timeline pauses at other moments, which show there as stalls.
  void dropOwnPauses(IdleCause cause, RankEdit& edit) const {
    const IdleMix& mix = sample_.idleOf(edit.rank);
    if (!mix.hasLaunches || job_.hostOf(edit.rank) != nullptr) return;
    double paused = 0;
    for (const auto& entry : kPauses) paused += shareOf(entry.second, mix);
    if (paused > 0) edit.scales.stalls = 1 - shareOf(cause, mix) / paused;
  }

  double countOf(IdleCause cause, const Witness& witness) const {
    return meanOverSteps(*witness.host, job_, [&](const HostStep& step) {
      double count = 0;
      for (const PauseTiming& timing : step.pauses)
        count += timing.cause == cause ? timing.count : 0;
      return count;
    });
  }

  const Job& job_;
  const Sample& sample_;
  const double least_;
  const bool isPyTorch_;
  std::vector<Proposal> proposals_;
};

}  // namespace

std::vector<Proposal> proposeForHosts(const Job& job, const Sample& sample) {
  return HostProposer(job, sample).propose();
}

}  // namespace rankscope::diagnosis
