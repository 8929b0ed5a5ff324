// SyncBatchNorm layers, each of which communicates and waits.
#include "advisor/check.hpp"
#include "advisor/checks/shared/host_stalls.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle = Text::verbatim("SyncBatchNorm Issues");

class SyncBatchNorm final : public Check {
 public:
  explicit SyncBatchNorm(const Rule& rules) : minCount_(rules["min_count"].whole(1)) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    BySymbol isSync(rank->strings, [](std::string_view name) {
      return equalsIgnoringCase(name, "SyncBatchNorm");
    });
    HostEvents calls;
    for (const FrameworkCall& call : rank->frameworkCalls) {
      if (isSync(call.name)) calls.push_back(&call);
    }
    if (std::ssize(calls) < minCount_) return std::nullopt;
    Hit hit = hitOfStalls(rank, calls);
    hit.problem =
        tr("{} calls of SyncBatchNorm take {:.3f} ms, as each exchanges statistics with the "
           "other ranks.",
           "{} 次 SyncBatchNorm 调用共耗时 {:.3f} ms，每次都要与其他 rank 交换统计量。",
           calls.size(), msFromNs(hit.found.time));
    hit.remedies = {
        tr("If each rank's batch is large enough, use plain BatchNorm: remove the call of "
           "convert_sync_batchnorm.",
           "若单卡 batch 足够大，请去掉 convert_sync_batchnorm 调用，改用普通的 BatchNorm。"),
        tr("Otherwise use a forward pass that sends mean, variance and count in one all-gather.",
           "否则请改写前向过程，用一次 all-gather 同时传递均值、方差和样本数。")};
    listLongest(rank, std::move(calls), kTitle, hit);
    return hit;
  }

 private:
  std::int64_t minCount_;
};

const CheckRegistration<SyncBatchNorm> registration({
    .name = "sync_batch_norm",
    .dimension = Dimension::Schedule,
    .title = kTitle,
    .needs = Part::FrameworkCalls,
});

}  // namespace
}  // namespace rankscope::advisor
