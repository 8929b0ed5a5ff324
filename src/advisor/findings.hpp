// The findings as they are put together: each loss once, with the evidence of all checks that saw
// it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "advisor/checklist.hpp"

namespace rankscope {
struct Topology;
}

namespace rankscope::advisor {

/// A check's hit on `shownRank`, which stands for those on `ranks`.
struct Sighting {
  const CheckInfo* check = nullptr;
  std::vector<int> ranks{};
  int shownRank = 0;
  std::vector<StepId> steps{};
  Text distinction{};
  double stakeUs = 0;  ///< per step
  Hit hit{};
};

class FindingList {
 public:
  FindingList(const Topology& topology, const ReportRules& rules)
      : topology_(topology), rules_(rules) {}

  /// `check` is the one that took it from the diagnosis.
  void adopt(const CheckInfo& check, Loss loss);
  /// In the order of their adoption.
  std::span<const Loss> losses() const { return losses_; }
  bool isAtFault(int rank) const;
  /// Which of the losses a hit of `check` on `rank` shows: a fault first, then the costliest.
  std::optional<std::size_t> lossShownBy(const CheckInfo& check,
                                         std::span<const std::string> signOf, int rank) const;

  /// Names `check`, whose subject the loss is, among those that saw it.
  void credit(std::size_t loss, const CheckInfo& check);
  /// Adds the hit to the loss, whose price stays.
  void support(std::size_t loss, Sighting sighting);
  /// A finding of its own, at the check's estimate.
  void add(Sighting sighting) { estimates_.push_back(std::move(sighting)); }

  /// Most time at stake first.
  std::vector<Advice> finish(double stepUs) &&;

  /// -1 without a pipeline.
  int stageOf(int rank) const;

 private:
  bool reaches(const Loss& loss, int rank) const;
  void addEstimates(double minorUs);

  const Topology& topology_;
  const ReportRules& rules_;
  std::vector<Loss> losses_;
  std::vector<Advice> findings_;  ///< begins with those of `losses_`
  std::vector<Sighting> estimates_;
};

}  // namespace rankscope::advisor
