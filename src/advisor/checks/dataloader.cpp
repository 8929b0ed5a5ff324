// Batches that take long to fetch.
#include "advisor/check.hpp"
#include "advisor/checks/shared/host_stalls.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle = Text::verbatim("Slow Dataloader Issues");

std::vector<Text> remediesFor(const RankView& rank, bool hasWorkers) {
  if (!rank.usesPyTorch()) {
    return {tr("Prepare batches ahead in more workers, and read the data from a fast local disk.",
               "请用更多的 worker 提前准备数据，并从高速本地磁盘读取。")};
  }
  std::vector<Text> remedies{
      tr("Raise the DataLoader's num_workers, so that batches are prepared ahead.",
         "请增大 DataLoader 的 num_workers，使数据得以提前准备。"),
      tr("Read the data from a fast local disk.", "请从高速本地磁盘读取数据。")};
  if (!hasWorkers) return remedies;
  remedies.push_back(tr("Set pin_memory=True, and unpack archives before training.",
                        "请设置 pin_memory=True，并在训练前解压压缩包。"));
  remedies.push_back(tr("If processes are bound to cores, make sure that the workers have enough.",
                        "若进程绑定了 CPU 核，请确认 worker 有足够的核可用。"));
  return remedies;
}

class Dataloader final : public Check {
 public:
  explicit Dataloader(const Rule& rules) : minDuration_(rules["min_duration_us"].duration()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    HostEvents slow = dataloaderCalls(rank);
    const std::size_t fetches = slow.size();
    std::erase_if(slow, [&](const HostEvent* call) { return call->span.length() < minDuration_; });
    if (slow.empty()) return std::nullopt;

    Hit hit = hitOfStalls(rank, slow);
    hit.problem =
        tr("{} of {} from the dataloader took {:g} ms or more, {:.3f} ms in all.",
           "{1} 次 dataloader 取数中有 {0} 次不少于 {2:g} ms，共 {3:.3f} ms。", slow.size(),
           counted(fetches, "fetch", "es"), msFromNs(minDuration_), msFromNs(hit.found.time));
    hit.remedies = remediesFor(rank, std::ranges::any_of(slow, [](const HostEvent* call) {
                                 return !containsIgnoringCase(call->name.view(), "singleprocess");
                               }));
    listLongest(rank, std::move(slow), kTitle, hit);
    return hit;
  }

 private:
  Ns minDuration_;
};

const CheckRegistration<Dataloader> registration({
    .name = "dataloader",
    .dimension = Dimension::Dataloader,
    .title = kTitle,
    .needs = Part::FrameworkCalls,
    .subject = "dataloader",
});

}  // namespace
}  // namespace rankscope::advisor
