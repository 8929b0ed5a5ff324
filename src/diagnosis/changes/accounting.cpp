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

/// The standard error of the difference of the two mean steps. A few steps may agree by chance, so
/// the ranks' uneven work is a second estimate.
double errorOf(const Snapshot& own, const Snapshot& other) {
  double squares = 0;
  for (const Snapshot* run : {&own, &other}) {
    const double deviation = std::max(relativeDeviation(run->periods), run->unevenness / 2);
    squares += std::pow(deviation * run->step, 2) / std::ssize(run->periods);
  }
  return std::sqrt(squares);
}

Change unexplained(const Diagnosis& diagnosis, double rest) {
  Change change{.cause = std::string(nameOf(Cause::Unknown)),
                .summary = tr("Nothing that could be compared accounts for this part.",
                              "可比较的各项均无法解释这部分差异。")};
  std::vector<BudgetRow> rows = budgetsOf(diagnosis);
  std::erase_if(rows, [&](const BudgetRow& row) { return row.differenceUs() * rest <= 0; });
  std::ranges::stable_sort(rows, std::greater(),
                           [](const BudgetRow& row) { return std::abs(row.differenceUs()); });
  for (const BudgetRow& row : leading(rows, kLinesListed)) {
    change.evidence.push_back(tr("{}: {:.1f} ms a step, from {:.1f} ms.",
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
  return limits;
}

class Accountant {
 public:
  Accountant(const Contrast& contrast, const Account& losses, const Account& gains)
      : contrast_(contrast),
        rules_(contrast.rules),
        losses_(losses),
        gains_(gains),
        step_(std::min(contrast.own.step, contrast.other.step)),
        difference_(contrast.own.step - contrast.other.step),
        error_(errorOf(contrast.own, contrast.other)),
        rest_(difference_ - losses.saving + gains.saving) {}

  std::vector<Change> changes(const Diagnosis& diagnosis) {
    std::optional<Change> remainder = layoutChange(contrast_);
    const bool isOfLayout = remainder.has_value();
    if (!remainder) remainder = workChange(contrast_, losses_.workSaved - gains_.workSaved);
    if (!remainder && isBeyondReplay()) remainder = unexplained(diagnosis, rest_);

    std::vector<Change> changes;
    add(losses_, remainder ? 1 : correctionOf(losses_, 1), changes);
    add(gains_, remainder ? -1 : -correctionOf(gains_, -1), changes);
    // Another layout is worth knowing of, even if it costs nothing.
    if (remainder && (isOfLayout || std::abs(rest_) > std::max(least(), 2 * error_))) {
      remainder->usPerStep = rest_ / 1e3;
      changes.push_back(std::move(*remainder));
    }
    std::ranges::stable_sort(changes, std::greater(), [&](const Change& change) {
      return difference_ < 0 ? -change.usPerStep : change.usPerStep;
    });
    return changes;
  }

 private:
  double least() const {
    return std::max(rules_["least_cost"].number() * step_,
                    rules_["least_share"].number() * std::abs(difference_));
  }

  /// Whether more of the difference is left than noise and the replay's error explain.
  bool isBeyondReplay() const {
    const double replayed = rest_ > 0 ? losses_.saving : gains_.saving;
    const double noise = std::max(rules_["noise"].number() * step_, 3 * error_);
    return rest_ * difference_ > 0 && std::abs(difference_) > noise &&
           std::abs(rest_) > noise + 3 * rules_["replay_error"].number() * replayed;
  }

  /// The replay and the measured steps are two estimates of the sum of the changes. Each counts by
  /// the inverse of its variance. `sign` is that of the account's part in the difference.
  double correctionOf(const Account& account, double sign) const {
    const auto varianceOf = [&](const Account& each) {
      return std::pow(rules_["replay_error"].number() * each.saving, 2);
    };
    if (account.saving <= 0) return 1;
    const double weight =
        varianceOf(account) / (varianceOf(losses_) + varianceOf(gains_) + error_ * error_);
    return std::max(0.0, 1 + sign * weight * rest_ / account.saving);
  }

  void add(const Account& account, double factor, std::vector<Change>& changes) const {
    for (const auto& [priced, ifAlone] : account.losses) {
      if (std::abs(factor) * ifAlone < least()) continue;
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
  const Rule& rules_;
  const Account& losses_;
  const Account& gains_;
  double step_;
  double difference_;
  double error_;
  double rest_;  ///< of the difference, after the replays
};

}  // namespace

void settleChanges(const Contrast& contrast, const Account& losses, const Account& gains,
                   Diagnosis& diagnosis) {
  BaselineStep& baseline = diagnosis.baseline.value();
  baseline.notes = limitsOf(contrast.own, contrast.other);
  baseline.isComparable = contrast.own.isGpu == contrast.other.isGpu;
  if (baseline.isComparable)
    diagnosis.changes = Accountant(contrast, losses, gains).changes(diagnosis);
}

}  // namespace rankscope::diagnosis
