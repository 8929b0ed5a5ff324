// Recorded pauses of Python's garbage collector.
#include "advisor/check.hpp"
#include "advisor/checks/shared/host_stalls.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"GC Analysis", "GC分析"};

class Gc final : public Check {
 public:
  explicit Gc(const Rule& rules) : minDuration_(rules["min_duration_us"].duration()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    HostEvents pauses;
    for (const HostEvent& pause : rank->gcPauses) {
      if (pause.span.length() >= minDuration_) pauses.push_back(&pause);
    }
    if (pauses.empty()) return std::nullopt;
    Hit hit = hitOfStalls(rank, pauses);
    hit.problem = tr("Python's garbage collector stopped the host {}, for {:.3f} ms in all.",
                     "Python 垃圾回收使 Host 暂停了 {} 次，共 {:.3f} ms。",
                     counted(pauses.size(), "time"), msFromNs(hit.found.time));
    hit.remedies = tameCollector();
    listLongest(rank, std::move(pauses), kTitle, hit);
    return hit;
  }

  /// A rank without collections is clean if another shows that they were being recorded.
  Bytes summarize(const RankView& rank) const override {
    return rank->gcPauses.empty() ? Bytes() : pack(true);
  }
  void conclude(JobView& job) const override {
    if (job.summaries().empty()) throw Inapplicable(Part::GcPauses);
  }

 private:
  Ns minDuration_;
};

const CheckRegistration<Gc> registration({
    .name = "gc",
    .dimension = Dimension::Schedule,
    .title = kTitle,
    .wants = Part::GcPauses,
    .appliesToMindSpore = false,
});

}  // namespace
}  // namespace rankscope::advisor
