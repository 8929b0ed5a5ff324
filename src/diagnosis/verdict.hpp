// What the diagnosis concludes. Another analysis gets it by listing `kDiagnosis` in
// `AnalysisInfo::after` and calling `diagnosisOf` in its `reduce`.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/budget/lines.hpp"
#include "diagnosis/features/kernel_features.hpp"
#include "diagnosis/step/report.hpp"
#include "rankscope/intervals.hpp"
#include "rankscope/rank_info.hpp"
#include "rankscope/text.hpp"

namespace rankscope {
class Cluster;
struct Finding;
}  // namespace rankscope

namespace rankscope::diagnosis {

inline constexpr const char* kDiagnosis = "diagnosis";

/// The first five are faults, the others imbalances.
enum class Kind : std::uint8_t { Rank, Host, Link, Network, Group, Stage, Workload, Expert };

enum class Cause : std::uint8_t {
  Compute,
  Memory,
  Frequency,
  Dispatch,
  Gc,
  Dataloader,
  Allocator,
  Compile,
  HostCall,
  Bandwidth,
  Retransmission,
  Unknown,
};

enum class Confidence : std::uint8_t { Low, Medium, High };

enum class Action : std::uint8_t { ExcludeHost, CheckNetwork, FixSoftware, Investigate };

/// `Inconclusive`: no fault was found, and some rank was not compared with a peer.
enum class Outcome : std::uint8_t { NoFault, Inconclusive, Fault };

enum class Subject : std::uint8_t { Compute, Host, Links };

/// As `verdict.json` spells them.
std::string_view nameOf(Action action);
std::string_view nameOf(Outcome outcome);
std::string_view nameOf(Subject subject);
std::string_view nameOf(Kind kind);
std::string_view nameOf(Cause cause);
std::string_view nameOf(Confidence confidence);

/// For a reader: "Exclude the host".
Text labelOf(Action action);

struct Device {
  int rank = 0;
  std::string host{};  ///< empty if its name is not known
  DeviceId device = kNoDevice;
};

/// The two ranks of a link, the lower first.
using LinkEnds = std::pair<int, int>;

/// A fault or an imbalance.
struct Verdict {
  Kind kind = Kind::Rank;
  Cause cause = Cause::Unknown;  ///< of a fault, as is the confidence
  Confidence confidence = Confidence::High;
  std::vector<int> ranks{};          ///< ascending: all of a host or group, the two ends of a link
  std::vector<std::string> hosts{};  ///< of those ranks, where they have names
  std::vector<Device> devices{};     ///< of a fault: one for each of those ranks
  std::vector<LinkEnds> links{};     ///< those that are slow
  std::string call{};                ///< that covers the idle time, where one does
  std::vector<StepId> steps{};       ///< that it struck, ascending; empty without step marks
  std::optional<int> shownRank{};    ///< the one of `ranks` that the evidence quotes
  std::optional<int> peer{};         ///< a healthy or lighter rank that it was compared with

  /// The step time that mending it would save, averaged over all analysed steps.
  double lostUsPerStep = 0;
  /// The same once the other faults are mended; larger where one of them hides it.
  double lostUsIfAlone = 0;
  /// If several ranks or hosts have one cause, all their ranks: both costs are then of them all.
  std::vector<int> pricedWith{};

  Text headline{};  ///< who and why, as a sentence without the cost
  std::vector<Text> evidence{};
  Text remedy{};

  bool isFault() const { return kind <= Kind::Group; }
  /// Whether its devices are sound, and wait for their hosts.
  bool isOfHost() const {
    return (cause >= Cause::Dispatch && cause <= Cause::HostCall) || cause == Cause::Unknown;
  }
  Action action() const;
};

/// Ranks that were not compared with a peer in one respect.
struct Unjudged {
  std::vector<int> ranks{};  ///< ascending
  Subject subject = Subject::Compute;
  Text reason{};
};

struct Coverage {
  std::int64_t jobRanks = 0;
  std::int64_t judgedRanks = 0;  ///< whose compute was compared
  std::vector<Unjudged> unjudged{};
};

/// Shares of the step.
struct Bubble {
  double measured = 0;  ///< that the average rank waits for other pipeline stages
  std::optional<double> theoretical{};
  int stages = 0;
  int microbatches = 0;  ///< times the model chunks of an interleaved schedule; 0 if unknown
};

/// One thing that accounts for the difference from a baseline's step.
struct Change {
  std::string cause{};   ///< the name of a `Cause`, or "layout" or "work"
  double usPerStep = 0;  ///< what this job would save with that one thing as it was
  Text summary{};
  std::vector<Text> evidence{};
};

struct BaselineStep {
  double stepUs = 0;
  Budget budget{};
  std::string path{};
  bool isComparable = true;   ///< else no changes were looked for
  std::vector<Text> notes{};  ///< what could not be compared
};

struct BaselineRun;

struct Diagnosis {
  std::vector<Verdict> verdicts{};  ///< faults, most costly first, as are the imbalances
  std::vector<Verdict> imbalances{};
  std::vector<Text> notes{};  ///< what the data could not decide, and what to capture next time
  Coverage coverage{};
  double stepUs = 0;  ///< start to start, on the mean rank
  std::size_t stepCount = 0;
  std::optional<Bubble> bubble{};
  Budget budget{};
  std::optional<FlopUtilisation> mfu{};      ///< where shapes were recorded and the chip is known
  std::vector<Opportunity> opportunities{};  ///< the greatest gain first
  std::optional<BaselineStep> baseline{};
  std::vector<Change> changes{};  ///< from the baseline, the greatest first
  /// Only while this job is diagnosed as another's baseline.
  std::shared_ptr<const BaselineRun> asBaseline{};
  std::map<StepId, StepReport> steps{};     ///< what it was drawn from
  std::map<int, KernelFeatures> kernels{};  ///< of the ranks whose kernels were read

  Outcome outcome() const;
};

const Diagnosis& diagnosisOf(const Cluster& cluster);
/// Throws `Error` if it could not run.
const Diagnosis& diagnosisOf(const Finding& finding);

/// "Rank 5 is slow: ... It costs 81.2 ms a step (12%)."
Text sentenceOf(const Verdict& verdict, const Diagnosis& diagnosis);

}  // namespace rankscope::diagnosis
