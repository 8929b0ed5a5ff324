// What a rank sends to the owner of a step: its ops, its links and its totals.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "rankscope/message.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::diagnosis {

struct StepOp {
  Interval span{};
  std::uint64_t name = 0;   ///< from `nameKey`
  float megabytes = 0;      ///< moved to or from other ranks; 0 if not recorded
  std::uint16_t group = 0;  ///< in `RankStep::groups`
  OpKind kind = OpKind::Other;
};

/// What one op family sent over one link.
struct LinkUse {
  std::uint16_t group = 0;
  OpKind family = OpKind::Other;
  Transport transport = Transport::Hccs;
  std::int32_t source = 0;  ///< group-local, as is the destination
  std::int32_t destination = 0;
  double megabytes = 0;
  double milliseconds = 0;
  double bestBandwidth = 0;      ///< GB/s, of its fastest op
  double bestMegabytes = 0;      ///< the size of that op
  double worstMilliseconds = 0;  ///< of its longest op among those listed
};

/// The family that the profiler files an op's links under.
constexpr OpKind familyOf(OpKind kind) {
  return kind == OpKind::ReduceScatter ? OpKind::Reduce : kind;
}

struct RankStep {
  /// A rank's steps follow each other without a gap. The summaries do not say how much of a step
  /// lies before its first op and how much after its last, so the first step is taken to end with
  /// its last op, and what the others do beyond that stays their own.
  Interval span{};
  double computing = 0;               ///< ns, as are the next two
  double idle = 0;                    ///< with the time between the steps
  double overlapped = 0;              ///< of `computing`, with communication
  std::vector<std::string> groups{};  ///< hashes
  std::vector<StepOp> ops{};          ///< by start
  std::vector<LinkUse> links{};
  std::size_t droppedOps = 0;  ///< whose times were not recorded

  /// Adds it if it is new.
  std::uint16_t groupIndex(std::string_view hash);
  void sortOps();
  void serialize(auto& archive) {
    archive(span, computing, idle, overlapped, groups, Block(ops), Block(links), droppedOps);
  }
};

using RankSteps = std::map<StepId, RankStep>;

inline constexpr Parts kSummaryParts =
    Part::StepTimes | Part::OpSummaries | Part::Links | Part::CommOpsIfNoSummaries;

/// From the summaries: one for each step that has a step time; of the busiest device, if there are
/// several.
RankSteps stepsOf(const RankProfile& rank);

}  // namespace rankscope::diagnosis
