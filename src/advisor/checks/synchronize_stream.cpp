// A host that waits for most kernels right after launching them.
#include "advisor/check.hpp"
#include "advisor/checks/shared/call_stacks.hpp"
#include "advisor/checks/shared/host_stalls.hpp"
#include "advisor/lacking.hpp"
#include "rankscope/nesting.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle = Text::verbatim("Synchronize Stream Issues");

struct Synchronizations {
  std::size_t launches = 0;
  HostEvents afterLaunch{};
  std::vector<Interval>
      restarts{};  ///< from the end of each of those to the end of the next launch
};

Synchronizations findSynchronizations(const RankView& rank) {
  BySymbol isLaunch(rank->strings,
                    [](std::string_view name) { return name.starts_with("launch"); });
  BySymbol isSync(rank->strings,
                  [](std::string_view name) { return name.starts_with("aclrtSynchronizeStream"); });
  Synchronizations found;
  bool justLaunched = false;
  for (const CannCall& call : rank->cannCalls) {
    if (call.layer == CannLayer::Node && isLaunch(call.name)) {
      ++found.launches;
      if (found.restarts.size() < found.afterLaunch.size()) {
        found.restarts.push_back({found.afterLaunch.back()->span.end, call.span.end});
      }
      justLaunched = true;
    } else if (isSync(call.name) && std::exchange(justLaunched, false)) {
      found.afterLaunch.push_back(&call);
    }
  }
  return found;
}

std::vector<Symbol> stacksOf(const RankView& rank, const HostEvents& calls) {
  std::vector<ThreadSpan> outer;
  std::vector<ThreadSpan> inner;
  for (const FrameworkCall& call : rank->frameworkCalls) outer.push_back({call.span, call.thread});
  for (const HostEvent* call : calls) inner.push_back({call->span, call->thread});
  std::vector<Symbol> stacks;
  for (const Row holder : innermostHolders(outer, inner)) stacks.push_back(rank.stackOf(holder));
  return stacks;
}

class SynchronizeStream final : public Check {
 public:
  explicit SynchronizeStream(const Rule& rules) : maxShare_(rules["max_sync_share"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    auto [launches, syncs, restarts] = findSynchronizations(rank);
    if (launches == 0) {
      throw Inapplicable(tr("the dump has no kernel launches", "数据中没有算子下发记录"),
                         settingIfOff(Part::CannCalls, rank.profile()));
    }
    if (syncs.size() <= maxShare_ * launches) return std::nullopt;

    Hit hit = hitOfStalls(rank, syncs);
    // During the wait the device works. It starves afterwards, until the next launch.
    hit.stakeNs = rank.idleDuring(std::move(restarts));
    hit.signOf = {"dispatch", "host_call"};
    hit.problem =
        tr("{} of {} kernel launches ({:.1f}%) are followed at once by a stream "
           "synchronization, so host and device take turns instead of overlapping.",
           "{1} 次算子下发中有 {0} 次（{2:.1f}%）紧跟着流同步，Host 与 Device "
           "只能交替工作而无法并行。",
           syncs.size(), launches, 100.0 * syncs.size() / launches);
    hit.remedies = {
        tr("Unset ASCEND_LAUNCH_BLOCKING.", "请取消环境变量 ASCEND_LAUNCH_BLOCKING。"),
        rank.usesPyTorch()
            ? tr("Keep item(), cpu(), synchronize() and the printing of tensors out of the "
                 "training loop.",
                 "请避免在训练循环中调用 item()、cpu()、synchronize() 或打印张量。")
            : tr("Launch many kernels before waiting for the stream.",
                 "请先下发多个算子，再等待流同步。")};
    adviseStacks(rank, hit);
    Evidence& evidence = hit.evidence.emplace_back(
        sheetOf(kTitle, {{"op name"}, {"Code stacks"}, integerColumn("Stack called counts")}));
    const std::size_t distinctStacks = addStackCounts(evidence.rows, "aclrtSynchronizeStream",
                                                      stacksOf(rank, syncs), rank.evidenceRows());
    hit.problem += stacksListed(evidence.rows, distinctStacks);
    return hit;
  }

 private:
  double maxShare_;
};

const CheckRegistration<SynchronizeStream> registration({
    .name = "synchronize_stream",
    .dimension = Dimension::Schedule,
    .title = kTitle,
    .needs = Part::CannCalls,
    .wants = Part::FrameworkCalls | Part::CallStacks,
    .subject = "sync",
});

}  // namespace
}  // namespace rankscope::advisor
