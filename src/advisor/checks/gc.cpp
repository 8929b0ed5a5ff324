// Recorded pauses of Python's garbage collector.
#include "advisor/check.hpp"
#include "advisor/checks/shared/host_stalls.hpp"
#include "advisor/lacking.hpp"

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

  /// A rank without collections is clean if its settings, or another rank, show that they were
  /// being recorded. One that cannot tell sends why it would not be.
  Bytes summarize(const RankView& rank) const override {
    std::optional<Notice> doubt;
    if (rank->gcPauses.empty() && !rank->info.present.has(Part::GcPauses)) {
      if (!wasAskedFor(Part::GcPauses, rank.profile())) {
        doubt = toNotice(whyLacking(Part::GcPauses, rank.profile()), Severity::Note);
      } else if (!hasTimeline(rank.profile())) {
        throw Inapplicable(Part::GcPauses, rank);
      }
    }
    return pack(doubt);
  }
  void conclude(JobView& job) const override {
    std::optional<Notice> doubt;
    for (const Message& message : job.summaries()) {
      doubt = message.as<std::optional<Notice>>();
      if (!doubt) return;
    }
    if (doubt) throw Inapplicable(doubt->cause, doubt->remedy);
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
    .subject = "gc",
});

}  // namespace
}  // namespace rankscope::advisor
