// What the diagnosis concludes. Another analysis gets it by listing `kDiagnosis` in
// `AnalysisInfo::after` and calling `diagnosisOf` in its `reduce`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/closer_look.hpp"
#include "diagnosis/step/report.hpp"
#include "rankscope/intervals.hpp"
#include "rankscope/rank_info.hpp"
#include "rankscope/text.hpp"

namespace rankscope {
class Cluster;
}

namespace rankscope::diagnosis {

inline constexpr const char* kDiagnosis = "diagnosis";

/// The first four are faults, the others imbalances.
enum class Kind : std::uint8_t { Rank, Host, Link, Group, Stage, Workload, Expert };

enum class Cause : std::uint8_t {
  Compute,
  Frequency,
  Dispatch,
  Gc,
  Dataloader,
  Bandwidth,
  Retransmission,
  Unknown,
};

enum class Confidence : std::uint8_t { Low, Medium, High };

/// As `verdict.json` spells them.
std::string_view nameOf(Kind kind);
std::string_view nameOf(Cause cause);
std::string_view nameOf(Confidence confidence);

/// A fault or an imbalance.
struct Verdict {
  Kind kind = Kind::Rank;
  Cause cause = Cause::Unknown;  ///< of a fault, as is the confidence
  Confidence confidence = Confidence::High;
  std::vector<int> ranks{};          ///< ascending: all of a host or group, the two ends of a link
  std::vector<std::string> hosts{};  ///< of those ranks, where they have names
  std::vector<StepId> steps{};       ///< that it struck, ascending; empty without step marks
  std::optional<int> peer{};         ///< a healthy or lighter rank that it was compared with

  /// The step time that mending it would save, averaged over all analysed steps.
  double lostUsPerStep = 0;
  /// The same once the other faults are mended; larger where one of them hides it.
  double lostUsIfAlone = 0;

  Text headline{};  ///< who and why, as a sentence without the cost
  std::vector<Text> evidence{};
  Text remedy{};

  bool isFault() const { return kind <= Kind::Group; }
};

/// Shares of the step.
struct Bubble {
  double measured = 0;  ///< that the average rank waits for other pipeline stages
  std::optional<double> theoretical{};
  int stages = 0;
  int microbatches = 0;  ///< times the model chunks of an interleaved schedule; 0 if unknown
};

struct Diagnosis {
  std::vector<Verdict> verdicts{};  ///< faults, most costly first, as are the imbalances
  std::vector<Verdict> imbalances{};
  std::vector<Text> notes{};   ///< what the data could not decide, and what to capture next time
  bool comparedRanks = false;  ///< else "no verdict" does not mean "no fault"
  double stepUs = 0;           ///< the mean step time
  std::size_t stepCount = 0;
  std::optional<Bubble> bubble{};
  std::map<StepId, StepReport> steps{};  ///< what it was drawn from
  std::map<int, KernelLook> kernels{};   ///< of the ranks whose kernels were read
};

const Diagnosis& diagnosisOf(const Cluster& cluster);

/// "Rank 5 is slow: ... It costs 81.2 ms a step (12%)."
Text sentenceOf(const Verdict& verdict, const Diagnosis& diagnosis);

}  // namespace rankscope::diagnosis
