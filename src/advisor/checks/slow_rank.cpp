// The diagnosis's verdicts on ranks and hosts, beside every rank's step times.
#include "advisor/check.hpp"
#include "advisor/checks/shared/verdicts.hpp"
#include "rankscope/step_times.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"slow rank", "慢卡分析"};

struct Times {
  StepId step = kNoStep;
  int rank = 0;
  std::optional<double> computing{};
  std::optional<double> communication{};
  std::optional<double> free{};

  void serialize(auto& archive) { archive(step, rank, computing, communication, free); }
};

/// The widest difference between two ranks in one step, in ms. `rows` are by step.
double widestGap(const std::vector<Times>& rows, std::optional<double> Times::*part) {
  double gap = 0;
  double least = 0;
  double most = 0;
  std::optional<StepId> step;
  for (const Times& row : rows) {
    const std::optional<double> time = row.*part;
    if (!time) continue;
    if (std::exchange(step, row.step) != row.step) least = most = *time;
    least = std::min(least, *time);
    most = std::max(most, *time);
    gap = std::max(gap, most - least);
  }
  return gap / 1000;
}

class SlowRank final : public Check {
 public:
  Bytes summarize(const RankView& rank) const override {
    std::vector<Times> rows;
    for (const StepTime& t : stepTimesByOwnWork(rank.profile())) {
      rows.push_back({t.step, rank->info.rank, t.computing, t.notOverlapped, t.free});
    }
    return pack(rows);
  }

  void conclude(JobView& job) const override {
    if (job.summaries().size() > 1) showTimes(job);
    fireVerdicts(job, {diagnosis::Kind::Rank, diagnosis::Kind::Host},
                 {diagnosis::Subject::Compute, diagnosis::Subject::Host},
                 tr("slow rank evidence", "慢卡依据"));
  }

 private:
  static void showTimes(JobView& job) {
    const std::vector<Times> rows = rowsByStep<Times>(job);
    Evidence evidence =
        sheetOf(kTitle, {integerColumn("step"), integerColumn("rank_id"), realColumn("compute(us)"),
                         realColumn("communication(us)"), realColumn("free(us)")});
    for (const Times& t : rows) {
      evidence.rows.add(stepCell(t.step), t.rank, t.computing, t.communication, t.free);
    }
    job.show(
        tr("Within a step, ranks differ by up to {:.3f} ms in computing, {:.3f} ms in uncovered "
           "communication and {:.3f} ms in free time. Such gaps also come from pipeline stages "
           "and from waiting; the findings name a rank that holds the others up.",
           "同一迭代内，各 rank 的计算时间最多相差 {:.3f} ms，未掩盖通信相差 {:.3f} "
           "ms，空闲时间相差 {:.3f} ms。流水线阶段的差异和相互等待也会造成差距；"
           "真正拖慢其他 rank 的卡会在问题列表中指出。",
           widestGap(rows, &Times::computing), widestGap(rows, &Times::communication),
           widestGap(rows, &Times::free)),
        std::move(evidence));
  }
};

const CheckRegistration<SlowRank> registration({
    .name = "slow_rank",
    .dimension = Dimension::Overall,
    .title = kTitle,
    .needs = Part::StepTimes,
});

}  // namespace
}  // namespace rankscope::advisor
