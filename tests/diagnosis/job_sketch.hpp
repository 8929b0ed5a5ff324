// Small jobs written out by hand, in milliseconds.
#pragma once

#include <string>
#include <vector>

#include "testing/analysis.hpp"

namespace rankscope::testing {

/// One rank in one step. It computes between its ops, unless told to idle.
class TimelineSketch {
 public:
  /// Its clock is `clockMs` ahead.
  TimelineSketch(int rank, const std::string& host, double clockMs = 0);

  TimelineSketch& compute(double ms);
  TimelineSketch& idle(double ms);
  /// An op from now until `endMs`. Ops of a group are numbered in order.
  TimelineSketch& op(const std::string& kind, const std::string& group, double endMs);
  /// A second op over the same time as the last.
  TimelineSketch& alongside(const std::string& kind, const std::string& group);
  TimelineSketch& link(const std::string& group, int source, int destination, double megabytes,
                       double ms);
  /// Computes that long in the first step on another device, which is listed first.
  TimelineSketch& alsoTouchesADevice(double ms);
  /// From `atMs` on. Its own device is `kNoDevice`, and the other one 0.
  TimelineSketch& clock(DeviceId device, double atMs, int megahertz);
  /// Ends the step, and begins the next.
  TimelineSketch& endStep();

  /// Ends the step if anything has happened in it.
  RankProfile take();

 private:
  void add(const std::string& kind, const std::string& group, double startMs, double endMs);

  RankProfile profile_;
  double clockMs_;
  double nowMs_ = 0;
  double lastOpMs_ = 0;
  StepTime time_{.step = 1};
  std::map<std::string, int> opCounts_;
};

/// An entry of verdict.json.
struct Found {
  std::string kind;
  std::vector<int> ranks;
  std::string cause;  ///< empty for an imbalance
  double lostMs = 0;
  double lostMsIfAlone = 0;
  std::vector<StepId> steps;
  std::string evidence;  ///< all its sentences
};

struct Diagnosed {
  std::vector<Found> verdicts;
  std::vector<Found> imbalances;
  std::string notes;
  std::string outcome;
  std::string unjudged;  ///< of the coverage, as JSON
  Analysed analysed;
};

Diagnosed diagnose(std::vector<TimelineSketch> ranks);
Diagnosed diagnoseDumps(const std::string& folder);

::testing::Matcher<const Found&> Is(const std::string& kind, const std::vector<int>& ranks,
                                    const std::string& cause = "");
std::ostream& operator<<(std::ostream& out, const Found& found);

}  // namespace rankscope::testing
