// One rank as the checks see it: its profile, and what several of them derive from it.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "advisor/rules/version.hpp"
#include "rankscope/profile.hpp"
#include "rankscope/rank_time.hpp"

namespace rankscope::advisor {

/// One hardware counter by kernel row; 0 where it was not recorded.
class Counter {
 public:
  explicit Counter(const KernelCounter* counter) : counter_(counter) {}

  explicit operator bool() const { return counter_ != nullptr; }
  double operator[](std::size_t row) const {
    return counter_ == nullptr || !std::isfinite(counter_->values[row]) ? 0 : counter_->values[row];
  }

 private:
  const KernelCounter* counter_;
};

/// `classify(text)` for the symbols of one rank, computed once for each.
template <typename Classify>
class BySymbol {
 public:
  BySymbol(const StringPool& strings, Classify classify)
      : classify_(std::move(classify)), values_(strings.size() + 1) {}

  const auto& operator()(Symbol symbol) {
    auto& value = values_[symbol.index()];
    if (!value) return value.emplace(classify_(symbol.view()));
    return *value;
  }

 private:
  Classify classify_;
  std::vector<std::optional<std::invoke_result_t<Classify, std::string_view>>> values_;
};

/// For one thread.
class RankView {
 public:
  /// What its members look at.
  static constexpr Parts kParts =
      Part::StepTimes | Part::StepWindows | Part::Kernels | Part::CommOps | Part::EventSteps;

  RankView(const RankProfile& rank, const Versions& chosen, std::size_t evidenceRows);

  const RankProfile& profile() const { return rank_; }
  const RankProfile* operator->() const { return &rank_; }

  /// Unlike `info.present`, of the chosen step alone.
  Parts present() const { return present_; }
  /// Those chosen, else those recorded.
  const Versions& versions() const { return versions_; }
  /// How many rows a list of evidence may have.
  std::size_t evidenceRows() const { return evidenceRows_; }

  Counter counter(std::string_view name) const { return Counter(rank_.counter(name)); }
  /// Throws `Inapplicable` if it was not recorded.
  Counter neededCounter(std::string_view name) const;
  /// Throws `Inapplicable` unless some kernel has what `has` tests: `what`, as Level0 lacks it.
  void requireOfKernels(bool (*has)(const Kernel&), const Text& what) const;
  /// Whether a symbol is exactly `text`, at the cost of comparing pointers.
  auto is(std::string_view text) const {
    return
        [wanted = rank_.strings.find(text)](Symbol symbol) { return wanted && symbol == wanted; };
  }

  /// The mean length of a step; without step marks, that of the capture.
  double stepNs() const;
  /// The durations of all kernels and communication ops, summed; of an op and its twin, the op's.
  Ns deviceTime() const;
  const RankTime& time() const;
  /// Of one of its own kernels.
  KernelClass classOf(const Kernel& kernel) const {
    return time().classes[&kernel - rank_.kernels.data()];
  }
  /// Else it is communication, which no tuning of the kernel would shorten.
  bool computes(const Kernel& kernel) const { return isCompute(classOf(kernel)); }
  /// Whether the job is known to run on PyTorch, so that advice may speak of it.
  bool usesPyTorch() const { return rank_.info.producer == Producer::PyTorch; }
  /// Whether a remedy from the rules does not name a framework that the job lacks.
  bool suits(const Text& remedy) const;
  /// How long one of its kernels computes with no other beside it: the most that it can cost.
  Ns exposed(const Kernel& kernel) const;
  /// How much of a transfer no compute hides.
  Ns uncovered(Interval transfer) const;
  /// The same for an op's `transfer`, which is taken to end with the op.
  Ns uncovered(const OpSummary& op, const OpTransfer& transfer) const;
  /// For how much of `spans` the device is idle: the most that the host can have cost there. While
  /// it communicates, its queue fills and any call may block.
  double idleDuring(std::vector<Interval> spans) const;
  /// Of each framework call, the one that it was made in. Needs `Part::FrameworkCalls`.
  const std::vector<Row>& callers() const;
  /// The stack of that framework call, or of the nearest around it that has one. Takes `kNoRow`.
  Symbol stackOf(Row call) const;
  /// Of each kernel, a number from 0 that it shares with those of its name and shapes.
  const std::vector<std::uint32_t>& signatures() const;
  /// Null if the op moved nothing by that transport.
  const OpTransfer* transfer(const OpSummary& op, Transport transport) const;

 private:
  const RankProfile& rank_;
  Parts present_;
  Versions versions_;
  std::size_t evidenceRows_;
  mutable std::optional<RankTime> time_;
  mutable std::optional<IntervalSet> sideBySide_;  ///< when several kernels compute
  mutable std::optional<Ns> deviceTime_;
  mutable std::optional<std::vector<Row>> callers_;
  mutable std::vector<std::uint32_t> signatures_;
};

}  // namespace rankscope::advisor
