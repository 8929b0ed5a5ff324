// Long gaps on the device in which the host did not call CANN either.
#include "advisor/check.hpp"
#include "advisor/checks/shared/host_stalls.hpp"
#include "advisor/lacking.hpp"

namespace rankscope::advisor {
namespace {

/// What the host is known to have done in one gap.
struct Gap {
  HostEvent event;
  Ns aclTime = 0;
  std::int64_t aclCalls = 0;
};

void addAclCall(std::vector<Gap>& gaps, Interval call) {
  auto gap =
      std::ranges::upper_bound(gaps, call.start, {}, [](const Gap& g) { return g.event.span.end; });
  for (; gap != gaps.end() && gap->event.span.start < call.end; ++gap) {
    ++gap->aclCalls;
    gap->aclTime +=
        std::min(call.end, gap->event.span.end) - std::max(call.start, gap->event.span.start);
  }
}

StepId stepAround(const RankView& rank, Interval span) {
  const Ns middle = span.start + span.length() / 2;
  const auto later = std::ranges::upper_bound(rank->stepWindows, middle, {},
                                              [](const StepWindow& w) { return w.span.start; });
  return later == rank->stepWindows.begin() ? kNoStep : later[-1].step;
}

/// Whether the host spent most of it in calls that were recorded, such as the dataloader's.
bool isExplained(const RankTime& time, Interval gap) {
  Ns explained = 0;
  for (const Pause& piece : time.idleIn(gap)) explained += piece.call ? piece.span.length() : 0;
  return 2 * explained > gap.length();
}

class ConjecturedGc final : public Check {
 public:
  explicit ConjecturedGc(const Rule& rules)
      : minGap_(rules["min_gap_us"].duration()),
        maxAclShare_(rules["max_acl_share"].number()),
        maxCallsPerUs_(rules["max_acl_calls_per_us"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    if (rank->info.producer == Producer::Msprof) {
      throw Inapplicable(tr("nothing in the dump shows that the job runs Python",
                            "数据中没有任务使用 Python 的迹象"));
    }
    if (!rank->gcPauses.empty() || wasAskedFor(Part::GcPauses, rank.profile())) {
      throw Inapplicable(tr("collections were recorded, and the check gc examines them",
                            "数据中已有 GC 记录，由检查项 gc 分析"));
    }
    if (std::ranges::count(rank->cannCalls, CannLayer::Acl, &CannCall::layer) == 0) {
      throw Inapplicable(tr("the dump has no AscendCL calls", "数据中没有 AscendCL 调用"),
                         settingIfOff(Part::CannCalls, rank.profile()));
    }
    const std::vector<Gap> gaps = longGaps(rank);
    HostEvents silent;
    for (const Gap& gap : gaps) {
      const Ns length = gap.event.span.length();
      if (gap.aclTime < maxAclShare_ * length && gap.aclCalls < maxCallsPerUs_ * length / 1000) {
        silent.push_back(&gap.event);
      }
    }
    if (silent.empty()) return std::nullopt;

    Hit hit = hitOfStalls(rank, silent);
    hit.problem =
        tr("The device stood idle {}, for {:.3f} ms in all, while the host hardly called CANN. "
           "Python's garbage collector is the likely cause.",
           "Device 空闲了 {} 次，共 {:.3f} ms，其间 Host 几乎没有调用 CANN，很可能是 "
           "Python 垃圾回收所致。",
           counted(silent.size(), "time"), msFromNs(hit.found.time));
    hit.remedies = tameCollector();
    hit.signOf = {"unknown"};
    if (rank.usesPyTorch())
      hit.remedies.push_back(tr("To confirm the cause, profile with gc_detect_threshold=1.",
                                "如需确认原因，请设置 gc_detect_threshold=1 重新采集。"));
    listLongest(rank, std::move(silent), Text::verbatim("ConjecturedGcAnalysis"), hit);
    return hit;
  }

 private:
  std::vector<Gap> longGaps(const RankView& rank) const {
    const RankTime& time = rank.time();
    const IntervalSet idle = time.gaps();
    std::vector<Gap> gaps;
    for (const Interval span : idle.intervals()) {
      if (span.length() > minGap_ && !isExplained(time, span))
        gaps.push_back({{span, stepAround(rank, span)}});
    }
    if (gaps.empty()) return gaps;
    for (const CannCall& call : rank->cannCalls) {
      if (call.layer == CannLayer::Acl) addAclCall(gaps, call.span);
    }
    return gaps;
  }

  Ns minGap_;
  double maxAclShare_;
  double maxCallsPerUs_;
};

const CheckRegistration<ConjecturedGc> registration({
    .name = "conjectured_gc",
    .dimension = Dimension::Schedule,
    .title = Text::verbatim("Conjectured Gc"),
    .needs = Part::Kernels | Part::CannCalls,
    .wants = Part::GcPauses | Part::FrameworkCalls,
    .subject = "gc",
});

}  // namespace
}  // namespace rankscope::advisor
