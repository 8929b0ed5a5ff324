// What the root knows of the job, and its means to learn more. Times are nanoseconds.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "diagnosis/requests.hpp"
#include "diagnosis/step/step_driver.hpp"
#include "rules/rule.hpp"

namespace rankscope::diagnosis {

class Job {
 public:
  /// Has every step surveyed from the summaries, or from the events where its steps must be found.
  Job(Cluster& run, const RankVisits& visits, const Rule& thresholds,
      const std::map<int, RankOutline>& outlines);

  /// Reads the ranks' kernels, and `more`, unless that has been done.
  void read(std::span<const int> ranks, Parts more = {});
  bool hasRead(int rank, Parts more = {}) const;
  /// Starts over from all ranks' events, if those read so far show that the summaries mislead.
  bool recountIfMisled();
  /// Parallel to `ranks`.
  std::vector<CounterFeatures> countersOf(std::span<const int> ranks, Parts more = {});
  /// By step and scenario. Brings `steps` up to date with the timelines that were read.
  std::map<StepId, std::vector<Replayed>> replay(WhatIf whatIf);

  std::vector<int> ranks() const;
  /// Null unless it was read and has some.
  const KernelFeatures* kernelsOf(int rank) const;
  const HostFeatures* hostOf(int rank) const;
  /// The ranks of `rank`'s host that have step times, itself among them.
  std::vector<int> hostMates(int rank) const;
  bool liesOnOneHost(std::span<const int> ranks) const;
  /// By step; NaN where the rank has none.
  std::vector<double> byStep(int rank, double RankMeasure::*member) const;
  /// Over the steps that the rank has.
  double meanOf(int rank, double RankMeasure::*member) const;
  /// Whether so many ops lack a counterpart that delays cannot be followed.
  bool hasManyUnmatchedOps() const;
  /// Whether the step numbers are the capture's own.
  bool isMarked() const { return !plan_.cutsPeriods && stepIds.back() != kNoStep; }

  Cluster& cluster;
  const Topology& topology;
  const Rule& rules;
  Peers peers;
  /// With the ranks that have no dump, as far as the others' metadata, ops and links show them.
  std::int64_t size = 0;
  std::map<StepId, StepReport> steps;  ///< those that are judged
  std::vector<StepId> stepIds;
  /// Those that are not: set aside, or the whole of a capture that was cut into periods.
  std::map<StepId, StepReport> otherSteps;
  double meanPeriod = 0;
  double tail = 0;  ///< see `RankReply`
  std::map<int, KernelFeatures> kernels;
  std::map<int, HostFeatures> hosts;
  /// For each rank, one that was read and computes as long in every step; itself if it was read.
  std::map<int, int> lookalikes;
  std::map<int, int> lenders;  ///< see `fitTimelines`
  /// Ranks that idle more than their peers, by no more than a healthy host might.
  std::set<int> undecidedHosts;
  /// Ranks whose links may all be slow, with the reason.
  std::map<int, Text> undecidedLinks;
  std::vector<Text> notes;

 private:
  std::map<int, OpPattern> revisit(std::span<const int> ranks, Parts more, bool sendsSteps);
  void survey(const std::map<int, OpPattern>& patterns);
  void resend(std::span<const int> ranks);

  const RankVisits& visits_;
  StepPlan plan_;
  StepDriver driver_{cluster};
  std::map<int, Parts> read_;
  bool isMisled_ = false;
};

/// The mean of those that are not NaN; 0 if all are.
double meanOfKnown(std::span<const double> values);

/// At most `limit` of `ranks`, evenly spaced.
std::vector<int> evenSample(std::span<const int> ranks, std::size_t limit);

}  // namespace rankscope::diagnosis
