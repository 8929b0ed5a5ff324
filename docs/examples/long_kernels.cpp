// A plug-in: each rank's kernels that take longer than --longer_than_us.
#include <rankscope/plugin.hpp>

namespace {

using namespace rankscope;

const Schema kLongKernels = declareTable({
    .name = "LongKernels",
    .meaning = "A kernel that took longer than the threshold",
    .columns = {{"rank", ColumnType::Integer, "", "The rank that ran it"},
                {"name", ColumnType::Text, "", "The kernel's name"},
                {"duration", ColumnType::Real, "us", "Its time on the device"}},
    .textFile = "LongKernels/long_kernels.csv",
});

class LongKernels final : public Analysis {
 public:
  explicit LongKernels(const Settings& settings)
      : thresholdUs_(settings.options.real("longer_than_us")) {}

  // Once per rank, on many threads and processes at once.
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    Table rows(kLongKernels);
    for (const Kernel& kernel : rank.kernels) {
      const double durationUs = (kernel.span.end - kernel.span.start) / 1000.0;
      if (durationUs > thresholdUs_) rows.add(rank.info.rank, kernel.name, durationUs);
    }
    out.toRoot(rows.rowCount());
    out.emit(std::move(rows));
  }

  // Once, on the root, with what every `map` sent there.
  void reduce(Cluster& cluster) override {
    std::size_t count = 0;
    for (const Message& summary : cluster.summaries()) count += summary.as<std::size_t>();
    cluster.say(tr("long_kernels: {} kernels take longer than {} us",
                   "long_kernels：{} 个算子耗时超过 {} us", count, thresholdUs_));
  }

 private:
  double thresholdUs_;
};

const Registration<LongKernels> registration({
    .name = "long_kernels",
    .summary = "Kernels that take longer than a threshold",
    .needs = Part::Kernels,
    .options = {{"longer_than_us", OptionType::Real, "The threshold, in microseconds", "1000"}},
    .tables = {kLongKernels},
});

}  // namespace
