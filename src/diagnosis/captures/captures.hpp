// The verdicts on all captures of an input. The others are diagnosed first, one at a time, and only
// what is here stays of each.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "diagnosis/verdict.hpp"
#include "model/capture_label.hpp"
#include "rankscope/analysis.hpp"

namespace rankscope::diagnosis {

struct CaptureVerdict {
  CaptureLabel label{};
  bool isChosen = false;
  Outcome outcome = Outcome::Inconclusive;
  std::vector<Verdict> verdicts{};
  Text headline{};                ///< its outcome in a line
  std::vector<Device> devices{};  ///< that took part and whose host is known, by its `nodeName`
  std::vector<std::string> faultyHosts{};  ///< of one that is not chosen
};

/// Run on each capture that is not chosen.
inline constexpr const char* kCaptureSummary = "capture_summary";

class CaptureSummary final : public Analysis {
 public:
  void reduce(Cluster& cluster) override;

  CaptureVerdict verdict{};  ///< without its label
};

/// Does nothing: the run gives it, as a finding, to the diagnosis of the chosen capture.
inline constexpr const char* kOtherCaptures = "other_captures";

class OtherCaptures final : public Analysis {
 public:
  std::vector<CaptureVerdict> all{};  ///< oldest first; the chosen one has only its label
};

/// Oldest first, with `own` as the chosen one's diagnosis. Empty if the input holds only that one.
std::vector<CaptureVerdict> capturesOf(const Cluster& cluster, const Diagnosis& own);

/// A fault in any is a fault, and no fault is none in all.
Outcome outcomeOf(const std::vector<CaptureVerdict>& captures);

}  // namespace rankscope::diagnosis
