#include "advisor/checks/shared/host_stalls.hpp"

#include <map>

#include "rankscope/ranking.hpp"

namespace rankscope::advisor {

Hit hitOfStalls(const RankView& rank, const HostEvents& events) {
  Hit hit;
  std::vector<Interval> spans;
  for (const HostEvent* event : events) {
    hit.found.add(*event);
    spans.push_back(event->span);
  }
  hit.stakeNs = rank.idleDuring(std::move(spans));
  return hit;
}

void listLongest(const RankView& rank, HostEvents events, Text sheet, Hit& hit) {
  keepLargest(events, rank.evidenceRows(), [](const HostEvent* e) { return e->span.length(); });
  Table& rows = hit.evidence
                    .emplace_back(sheetOf(std::move(sheet),
                                          {integerColumn("Rank id"), realColumn("timestamp"),
                                           realColumn("duration(us)")}))
                    .rows;
  for (const HostEvent* event : events) {
    rows.add(rank->info.rank, usFromNs(event->span.start), usFromNs(event->span.length()));
  }
  hit.problem += tr(" The longest takes {:.3f} ms.", "最长的一次为 {:.3f} ms。",
                    msFromNs(events.front()->span.length())) +
                 listedOf(events.size(), hit.found.count);
}

double idleForDispatch(const RankView& rank, std::vector<Interval> spans) {
  const RankTime& time = rank.time();
  std::vector<Interval> paused;
  for (const Pause& pause : time.pauses) {
    if (pause.cause == IdleCause::Gc || pause.cause == IdleCause::Dataloader ||
        pause.cause == IdleCause::Allocator || pause.cause == IdleCause::Compile)
      paused.push_back(pause.span);
  }
  const IntervalSet left = IntervalSet(std::move(spans)) - IntervalSet(std::move(paused));
  return rank.idleDuring({left.intervals().begin(), left.intervals().end()});
}

HostEvents cannCallsNamed(const RankView& rank, std::string_view name) {
  const Symbol wanted = rank->strings.find(name);
  HostEvents calls;
  if (!wanted) return calls;
  for (const CannCall& call : rank->cannCalls) {
    if (call.name == wanted) calls.push_back(&call);
  }
  return calls;
}

Text avoidCompiling(const RankView& rank) {
  if (!rank.usesPyTorch()) {
    return tr("Use the prebuilt kernels of CANN's kernels package, or keep the shapes fixed.",
              "请使用 CANN kernels 包中预编译的算子，或保持 shape 固定。");
  }
  return tr(
      "Use the prebuilt kernels: at the start of the script, call "
      "torch_npu.npu.set_compile_mode(jit_compile=False) and set "
      "torch_npu.npu.config.allow_internal_format = False.",
      "请使用预编译的算子：在脚本开头调用 torch_npu.npu.set_compile_mode(jit_compile=False)，"
      "并设置 torch_npu.npu.config.allow_internal_format = False。");
}

HostEvents dataloaderCalls(const RankView& rank) {
  BySymbol isLoader(rank->strings, [](std::string_view name) {
    return causeOfCall(name) == IdleCause::Dataloader;
  });
  HostEvents calls;
  std::map<ThreadId, Ns> busyUntil;
  for (const FrameworkCall& call : rank->frameworkCalls) {
    if (call.kind != FrameworkCallKind::Op || !isLoader(call.name)) continue;
    const auto [end, isFirst] = busyUntil.try_emplace(call.thread);
    if (!isFirst && call.span.end <= end->second) continue;
    end->second = call.span.end;
    calls.push_back(&call);
  }
  return calls;
}

std::vector<Text> tameCollector() {
  return {tr("Avoid reference cycles in the training loop, so that objects are freed at once.",
             "请避免在训练循环中产生循环引用，使对象能被立即释放。"),
          tr("Collect less often with gc.set_threshold(), or call gc.disable() and then "
             "gc.collect() at the same step on every rank.",
             "请用 gc.set_threshold() 降低回收频率，或调用 gc.disable() 后让所有 rank "
             "在同一迭代执行 gc.collect()。")};
}

}  // namespace rankscope::advisor
