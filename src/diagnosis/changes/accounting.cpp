#include "diagnosis/changes/accounting.hpp"

#include <algorithm>
#include <cmath>

#include "diagnosis/changes/deviation.hpp"
#include "diagnosis/changes/remainder.hpp"
#include "diagnosis/changes/telling.hpp"
#include "rankscope/ranking.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kLinesListed = 3;

/// The standard errors of the difference between two runs' mean steps. Each goes by the steadier
/// run, since what a change adds to the other's deviation is no noise.
struct Errors {
  Errors(const Snapshot& own, const Snapshot& other) {
    const double scale = std::min(own.step, other.step) *
                         std::sqrt(1.0 / std::ssize(own.periods) + 1.0 / std::ssize(other.periods));
    // A few batches may be alike by chance.
    const double doubt = 1 + 2.0 / std::min(own.batches, other.batches);
    ofWork = doubt * scale * std::min(own.unevenness, other.unevenness) / 2;
    const std::size_t steps = std::min(own.periods.size(), other.periods.size());
    ofSteps = ofWork;
    if (steps < 2) return;
    ofSteps = scale * std::min(relativeDeviation(own.periods), relativeDeviation(other.periods));
    // Runs that read the same data have their long steps in the same places.
    std::vector<double> ratios(steps);
    for (std::size_t i = 0; i < steps; ++i) ratios[i] = own.periods[i] / other.periods[i];
    ofSteps = std::min(ofSteps, scale * relativeDeviation(ratios));
  }

  double ofSteps = 0;
  double ofWork = 0;  ///< from the ranks' uneven work, for a few steps may agree by chance
};

Change unexplained(const Diagnosis& diagnosis, double rest) {
  Change change{.cause = std::string(nameOf(Cause::Unknown)),
                .summary = tr("Nothing that could be compared accounts for this part.",
                              "可比较的各项均无法解释这部分差异。")};
  std::vector<BudgetRow> rows = budgetsOf(diagnosis);
  std::erase_if(rows, [&](const BudgetRow& row) { return row.differenceUs() * rest <= 0; });
  std::ranges::stable_sort(rows, std::greater(),
                           [](const BudgetRow& row) { return std::abs(row.differenceUs()); });
  for (const BudgetRow& row : leading(rows, kLinesListed)) {
    change.evidence.push_back(tr("{}: {:.1f} ms a step, against {:.1f} ms.",
                                 "{}：每迭代 {:.1f} ms，基线为 {:.1f} ms。", labelOf(row),
                                 row.line.usPerStep / 1e3, row.baselineUs / 1e3));
  }
  return change;
}

std::vector<Text> limitsOf(const Snapshot& own, const Snapshot& other) {
  if (own.isGpu != other.isGpu) {
    return {tr("One run is a GPU's and the other an NPU's, so no changes were looked for.",
               "两次运行分别使用 GPU 和 NPU，因此未查找变化。")};
  }
  const auto hasKernels = [](const Snapshot& run) {
    return std::ranges::any_of(run.ranks,
                               [](auto& each) { return each.second.device.has_value(); });
  };
  std::vector<Text> limits;
  if (!hasKernels(own) || !hasKernels(other))
    limits.push_back(
        tr("Kernels were not compared: a run has none.", "未比较算子：有一方没有算子数据。"));
  if (!own.hasHosts() || !other.hasHosts()) {
    limits.push_back(tr("Hosts were not compared: a run has no host calls.",
                        "未比较主机侧：有一方没有主机侧调用数据。"));
  }
  for (const Snapshot* run : {&own, &other}) {
    if (!run->skipsStartUp) continue;
    limits.push_back(
        tr("In the first step of {}, most ranks still allocate or compile; without it a step takes "
           "{:.1f} ms, and the changes account for that.",
           "{}的第一个迭代中多数 rank 仍在分配内存或编译；不计该迭代时每迭代耗时 {:.1f} "
           "ms，各项变化以此为准。",
           run == &own ? tr("this run", "本次运行") : tr("the baseline", "基线"),
           msFromNs(run->step)));
  }
  return limits;
}

class Accountant {
 public:
  Accountant(const Contrast& contrast, const Account& losses, const Account& gains,
             const Diagnosis& diagnosis)
      : contrast_(contrast),
        diagnosis_(diagnosis),
        rules_(contrast.rules),
        losses_(losses),
        gains_(gains),
        step_(std::min(contrast.own.step, contrast.other.step)),
        difference_(contrast.own.step - contrast.other.step),
        errors_(contrast.own, contrast.other),
        rest_(difference_ - losses.saving + gains.saving) {}

  std::vector<Change> changes() const {
    // Another layout is worth knowing of, even if it costs nothing.
    std::optional<Change> remainder = layoutChange(contrast_);
    if (!remainder && std::abs(rest_) > std::max(least(), 2 * error()) &&
        std::abs(difference_) > rules_["noise"].number() * step_)
      remainder = workChange(contrast_, losses_.workSaved - gains_.workSaved);
    if (!remainder && isBeyondReplay()) remainder = unexplained(diagnosis_, rest_);

    std::vector<Change> changes;
    add(losses_, remainder ? 1 : correctionOf(losses_, 1), changes);
    add(gains_, remainder ? -1 : -correctionOf(gains_, -1), changes);
    if (remainder) {
      remainder->usPerStep = rest_ / 1e3;
      changes.push_back(std::move(*remainder));
    }
    std::ranges::stable_sort(changes, std::greater(), [&](const Change& change) {
      return difference_ < 0 ? -change.usPerStep : change.usPerStep;
    });
    return changes;
  }

  /// For a difference that no change explains, and that is too large to pass in silence.
  std::optional<Text> doubt() const {
    if (std::abs(difference_) <= rules_["noise"].number() * step_) return std::nullopt;
    return tr(
        "With steps so few or so uneven, a difference of up to {:.1f} ms may be noise; capture "
        "more steps to tell.",
        "迭代数少或波动大，{:.1f} ms 以内的差异都可能是噪声；请采集更多迭代再作判断。",
        msFromNs(std::max(noiseWithoutCause(), std::abs(difference_))));
  }

 private:
  double error() const { return std::max(errors_.ofSteps, errors_.ofWork); }

  double least() const {
    return std::max(rules_["least_cost"].number() * step_,
                    rules_["least_share"].number() * std::abs(difference_));
  }

  /// What the hosts' luck decides, in the run that has less of it.
  double unsteadyTime(bool withUnknown) const {
    const auto in = [&](const Budget& budget) {
      return timeIn(budget, BudgetPart::Wait, "jitter") +
             timeIn(budget, BudgetPart::Idle, "dispatch") +
             (withUnknown ? timeIn(budget, BudgetPart::Wait, "unknown") +
                                timeIn(budget, BudgetPart::Idle, "unknown")
                          : 0);
    };
    return 1e3 * std::min(in(diagnosis_.budget), in(diagnosis_.baseline.value().budget));
  }

  /// A capture's first step may hold start-up, of any length.
  double laterDifference() const {
    const auto later = [](const Snapshot& run) {
      return meanOfKnown(std::span(run.periods).subspan(run.periods.size() > 1 ? 1 : 0));
    };
    return later(contrast_.own) - later(contrast_.other);
  }

  /// By how much the steps may differ for no reason. A few of them tell little of their own noise.
  double noise() const {
    const double steps = std::min(contrast_.own.periods.size(), contrast_.other.periods.size());
    return std::max(rules_["noise"].number() * step_ * (1 + 2 / steps), 3 * error()) +
           unsteadyTime(false) / 2;
  }

  /// The same where nothing shows a cause: then the time that the dumps do not explain may be luck
  /// too, as may one preemption in the whole capture.
  double noiseWithoutCause() const {
    const double steps = std::min(contrast_.own.periods.size(), contrast_.other.periods.size());
    return std::max(
        rules_["without_cause"].number() * noise() + (unsteadyTime(true) - unsteadyTime(false)) / 2,
        static_cast<double>(rules_["preemption_us"].duration()) / steps);
  }

  /// Whether more of the difference is left than noise and the replay's error explain.
  bool isBeyondReplay() const {
    const double replayed = rest_ > 0 ? losses_.saving : gains_.saving;
    return rest_ * difference_ > 0 &&
           std::min(std::abs(difference_), std::abs(laterDifference())) > noiseWithoutCause() &&
           std::abs(rest_) > noise() + rules_["replay_miss"].number() * replayed;
  }

  /// The replay and the measured steps are two estimates of the sum of the changes, and each counts
  /// by the inverse of its variance. The replay's is at least what noise leaves of their gap.
  /// `sign` is that of the account's part in the difference.
  double correctionOf(const Account& account, double sign) const {
    if (account.saving <= 0) return 1;
    const double squares = std::pow(losses_.saving, 2) + std::pow(gains_.saving, 2);
    const double ofNoise =
        std::pow(errors_.ofSteps, 2) + std::pow(rules_["rerun"].number() * step_, 2);
    const double ofReplay =
        std::max(squares * std::pow(rules_["replay_error"].number(), 2), rest_ * rest_ - ofNoise);
    const double share = account.saving * account.saving / squares;
    // Else a trifle would get all of a difference that has another cause.
    return std::clamp(1 + sign * share * ofReplay / (ofReplay + ofNoise) * rest_ / account.saving,
                      0.0, 1 + rules_["replay_miss"].number());
  }

  void add(const Account& account, double factor, std::vector<Change>& changes) const {
    const Account& opposite = &account == &losses_ ? gains_ : losses_;
    for (const Account::Priced& each : account.losses) {
      const auto& [cause, priced, ifAlone] = each;
      // Noise makes each run the slower one in some places.
      const bool isMutual = std::ranges::any_of(opposite.losses, [&](const Account::Priced& other) {
        return other.cause == each.cause && 3 * other.ifAlone > each.ifAlone;
      });
      const bool isBorneOut =
          !isMutual && cause != Cause::Unknown && factor * difference_ > 0 &&
          std::abs(difference_) > std::max(least() / 2, priced.usPerStep * 1e3 / 2);
      // What the steps do not bear out must be large enough to have been offset by something else.
      if (std::abs(factor) * ifAlone < (isBorneOut ? least() : std::max(least(), noise())))
        continue;
      Change& change = changes.emplace_back(priced);
      change.usPerStep *= factor;
      if (ifAlone / 1e3 > 1.25 * priced.usPerStep) {
        change.evidence.push_back(
            tr("Other changes hide some of it: alone, it is {:+.1f} ms a step.",
               "其他变化掩盖了其部分影响：单独存在时为每迭代 {:+.1f} ms。",
               msFromNs(factor * ifAlone)));
      }
    }
  }

  const Contrast& contrast_;
  const Diagnosis& diagnosis_;
  const Rule& rules_;
  const Account& losses_;
  const Account& gains_;
  double step_;
  double difference_;
  Errors errors_;
  double rest_;  ///< of the difference, after the replays
};

}  // namespace

void settleChanges(const Contrast& contrast, const Account& losses, const Account& gains,
                   Diagnosis& diagnosis) {
  BaselineStep& baseline = diagnosis.baseline.value();
  baseline.notes = limitsOf(contrast.own, contrast.other);
  baseline.isComparable = contrast.own.isGpu == contrast.other.isGpu;
  if (!baseline.isComparable) return;
  const Accountant accountant(contrast, losses, gains, diagnosis);
  diagnosis.changes = accountant.changes();
  if (const std::optional<Text> doubt = accountant.doubt(); doubt && diagnosis.changes.empty())
    baseline.notes.push_back(*doubt);
}

}  // namespace rankscope::diagnosis
