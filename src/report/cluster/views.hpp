// The data of each view of report.html, in the forms that web/cluster/data.js describes.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "diagnosis/verdict.hpp"
#include "rankscope/analysis.hpp"
#include "rankscope/topology.hpp"
#include "report/cluster/detail.hpp"
#include "report/cluster/traffic.hpp"
#include "report/json.hpp"

namespace rankscope::report {

/// What the views are made from.
struct Sources {
  Cluster& cluster;
  const Topology& topology;
  const diagnosis::Diagnosis& diagnosis;
  const TrafficPhase& traffic;
  const DetailVisit& detail;
  std::vector<Text> leftOut{};  ///< the views say here what they had no room for

  /// The faults, then the imbalances: the order in which they get room and are shown.
  std::vector<const diagnosis::Verdict*> findings() const;
  /// Of all ranks, ascending; `kNoStep` alone without step marks.
  std::vector<StepId> steps() const;
  /// Whether its events are worth the time to read them: more, if they are a finding's evidence.
  bool affordsEvents(int rank, bool areEvidence) const;
  /// One that the finding struck, else the last.
  StepId stepToShow(const diagnosis::Verdict* finding) const;
};

/// The rank that its evidence quotes, on which every view opens.
int shownRankOf(const diagnosis::Verdict& finding);

Json verdictView(const Sources& sources);
/// Null if the input holds one capture.
Json capturesView(const Sources& sources);
Json ranksView(const Sources& sources);
Json timesView(Sources& sources);
Json groupsView(Sources& sources);
Json pipelineView(const Sources& sources);
Json comparisonsView(Sources& sources);

/// `brief` for a duration, in microseconds.
inline Json briefUs(Ns duration) {
  return brief(static_cast<double>(duration) / 1e3);
}

}  // namespace rankscope::report
