#include "diagnosis/step/durations.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

double sum(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

Scales savingIdle(const Timeline& timeline, double saved) {
  double stalled = 0;
  double delayed = 0;
  for (const Stall& stall : timeline.stalls)
    stalled += stall.isOfHost ? 0 : timeline.stretches[stall.stretch].delay;
  for (const Stretch& stretch : timeline.stretches) delayed += stretch.delay;
  const auto left = [](double time, double cut) {
    return time > 0 ? std::clamp(1 - cut / time, 0.0, 1.0) : 1;
  };
  return {.delay = left(delayed - stalled, saved - stalled), .stalls = left(stalled, saved)};
}

/// Where launches are known they explain the idle time, save for what a borrower idles beyond its
/// lender, which its timeline holds as work.
void cutIdle(const Track& track, double left, Scales& scales) {
  if (!track.timeline.hasLaunches) {
    scales.delay *= left;
    scales.stalls = std::min(scales.stalls, left);
    return;
  }
  double work = 0;
  for (const Stretch& stretch : track.timeline.stretches) work += stretch.work;
  if (work > track.computing) scales.work *= 1 - (1 - left) * (1 - track.computing / work);
}

/// The layers run up to the last transfer, and in the pass after it, which ends with the first op
/// of a group that no earlier pass had.
std::size_t pipelineLegs(std::span<const Op> ops) {
  const auto lastTransfer =
      std::find_if(ops.rbegin(), ops.rend(), [](const Op& op) { return isPointToPoint(op.kind); });
  if (lastTransfer == ops.rend()) return ops.size() + 1;
  std::set<Index> inPasses;
  for (auto op = lastTransfer; op != ops.rend(); ++op) inPasses.insert(op->group);
  const auto after = std::find_if(lastTransfer.base(), ops.end(), [&](const Op& op) {
    return op.heldFrom == op.start && !inPasses.contains(op.group);
  });
  return after - ops.begin() + 1;
}

/// Sums over some tracks of a cohort.
struct CohortWork {
  int tracks = 0;
  double total = 0;
  /// Empty if their ops differ in number, or run under kernels: the work between two of them then
  /// differs by when they were issued.
  std::vector<double> byLeg{};

  void operator+=(const CohortWork& more) {
    if (more.tracks == 0) return;
    if (tracks == 0) byLeg.resize(more.byLeg.size());
    if (byLeg.size() != more.byLeg.size()) byLeg.clear();
    std::transform(byLeg.begin(), byLeg.end(), more.byLeg.begin(), byLeg.begin(), std::plus());
    tracks += more.tracks;
    total += more.total;
  }
  void serialize(auto& archive) { archive(tracks, total, byLeg); }
};

}  // namespace

Durations::Durations(const Graph& graph, const Norms& norms)
    : graph_(graph), norms_(norms), scales_(graph.tracks.size()) {}

void Durations::apply(const Edit& wanted, StepId step) {
  for (const RankEdit& rank : wanted.inEveryStep) edit(rank);
  if (const auto found = wanted.steps.find(step); found != wanted.steps.end()) {
    for (const RankEdit& rank : found->second.ranks) edit(rank);
    for (const Repair& link : found->second.repairs) repair(link);
  }
  if (!wanted.transferScales.empty() || !wanted.flowScales.empty()) scaleTransfers(wanted);
  if (wanted.balance == Balance::None) return;
  legs_.resize(graph_.ops.size() + graph_.tracks.size(), 1);
  wanted.balance == Balance::Stages ? balanceStages() : balanceWork();
}

void Durations::scaleTransfers(const Edit& edit) {
  transfers_.resize(graph_.meetings.size());
  const auto scale = [&](Index meeting, double factor) {
    double& saved = transfers_[meeting];
    saved += (static_cast<double>(graph_.meetings[meeting].transfer) - saved) * (1 - factor);
  };
  for (const auto& [group, factor] : edit.transferScales) {
    for (const Index meeting : norms_.meetingsOf(group)) scale(meeting, factor);
  }
  for (const auto& [traffic, factor] : edit.flowScales) {
    for (const Index meeting : norms_.meetingsOf(traffic.first)) {
      if (flowOf(graph_.meetings[meeting].kind) == traffic.second) scale(meeting, factor);
    }
  }
}

void Durations::edit(const RankEdit& edit) {
  if (edit.rank == kAllRanks) {
    for (Scales& scales : scales_) scales *= edit.scales;
  } else if (const Track* track = graph_.trackOf(edit.rank)) {
    scales_[indexOf(*track)] *= edit.scales;
    placeSaving(*track, edit);
    if (edit.idleLeft != 1) cutIdle(*track, edit.idleLeft, scales_[indexOf(*track)]);
    if (edit.idleSaved < 0 && !track->timeline.hasLaunches && track->computing > 0) {
      Scales& own = scales_[indexOf(*track)];
      own.idlePerWork -= edit.idleSaved / track->computing;
    }
    if (edit.idleSaved > 0) scales_[indexOf(*track)] *= savingIdle(track->timeline, edit.idleSaved);
  }
}

/// Partners meet after each leg, so a leg that had lost nothing gains nothing by being shortened.
void Durations::placeSaving(const Track& track, const RankEdit& edit) {
  const auto sumOf = [](const WorkMix& mix) { return std::reduce(mix.begin(), mix.end(), 0.0); };
  const std::vector<WorkMix>& legs = track.timeline.legs;
  if (legs.empty() || sumOf(edit.lost) <= 0 || edit.scales.work <= 0) return;
  WorkMix total{};
  for (const WorkMix& leg : legs) std::ranges::transform(total, leg, total.begin(), std::plus());
  const double scale = (1 - edit.scales.work) * sumOf(total) / sumOf(edit.lost);
  WorkMix left{};
  std::ranges::transform(edit.lost, total, left.begin(), [&](double lost, double time) {
    return static_cast<float>(time > 0 ? std::max(0.0, 1 - scale * lost / time) : 1);
  });
  legs_.resize(graph_.ops.size() + graph_.tracks.size(), 1);
  for (Index position = 0; position <= track.opCount; ++position) {
    const WorkMix& leg = legs[position];
    if (const double work = sumOf(leg); work > 0)
      legs_[legOf(indexOf(track), position)] *= static_cast<float>(
          std::inner_product(leg.begin(), leg.end(), left.begin(), 0.0) / work / edit.scales.work);
  }
}

std::vector<Index> Durations::meetingsOf(const Repair& repair) const {
  const bool wantsPairs = repair.family ? isPointToPoint(*repair.family) : repair.ends.first >= 0;
  std::map<Index, int> endsPresent;
  for (const int rank : {repair.ends.first, repair.ends.second}) {
    const Track* track = wantsPairs ? graph_.trackOf(rank) : nullptr;
    for (Index position = 0; track != nullptr && position < track->opCount; ++position) {
      for (const Index meeting : graph_.fedBy(track->firstOp + position))
        endsPresent[meeting] |= rank == repair.ends.first ? 1 : 2;
    }
  }
  std::vector<Index> meetings;
  for (const Index index : norms_.meetingsOf(repair.group)) {
    const Meeting& meeting = graph_.meetings[index];
    const Channel& channel = graph_.channels[meeting.channel];
    if (channel.isPair != wantsPairs) continue;
    const auto rankOf = [&](Index track) { return graph_.tracks[track].rank; };
    if (wantsPairs
            ? endsPresent[index] == 3 || std::pair(rankOf(channel.tracks.front()),
                                                   rankOf(channel.tracks.back())) == repair.ends
            : !repair.family || familyOf(meeting.kind) == repair.family) {
      meetings.push_back(index);
    }
  }
  return meetings;
}

void Durations::repair(const Repair& repair) {
  transfers_.resize(graph_.meetings.size());
  const std::vector<Index> meetings = meetingsOf(repair);
  double total = 0;
  double excess = 0;
  bool hasLike = true;
  for (const Index index : meetings) {
    const Meeting& meeting = graph_.meetings[index];
    // Each end of a transfer has a meeting of its own.
    const double weight = graph_.channels[meeting.channel].isPair ? 0.5 : 1;
    const auto transfer = static_cast<double>(meeting.transfer);
    total += weight * transfer;
    excess += weight * std::max(0.0, transfer - meeting.usualTransfer);
    hasLike = hasLike && meeting.hasLike;
  }
  // What the link lost comes off the transfers that stand out. If none does, their like are slow
  // too, and it comes off all.
  const bool someStandOut = !repair.likeAreSlow && excess > repair.nanoseconds / 2;
  const double share = hasLike ? 1 : std::min(1.0, repair.nanoseconds / std::max(excess, 1.0));
  for (const Index index : meetings) {
    const auto transfer = static_cast<double>(graph_.meetings[index].transfer);
    const double saved = someStandOut
                             ? (transfer - graph_.meetings[index].usualTransfer) * share
                             : transfer * std::min(1.0, repair.nanoseconds / std::max(total, 1.0));
    transfers_[index] = std::max(transfers_[index], saved);
  }
}

std::vector<double> Durations::workOf(const Track& track) const {
  std::vector<double> work(track.opCount + 1);
  Index position = 0;
  for (const Stretch& stretch : track.timeline.stretches) {
    work[position] += stretch.work * workScale(indexOf(track), position);
    if (stretch.issues != kNone) ++position;
  }
  return work;
}

void Durations::balanceStages() {
  struct Load {
    int cohort;
    double computing;
  };
  std::vector<Load> own;
  own.reserve(graph_.tracks.size());
  for (const Track& track : graph_.tracks)
    own.push_back({track.role.cohort, track.computing * scales_[indexOf(track)].work});
  std::map<int, std::vector<double>> byCohort;
  for (const Load& load : graph_.shards.concatenate(std::move(own)))
    byCohort[load.cohort].push_back(load.computing);
  std::map<int, double> computing;
  double mean = 0;
  for (auto& [cohort, values] : byCohort)
    mean += (computing[cohort] = lowerMedian(values)) / static_cast<double>(byCohort.size());
  for (const Track& track : graph_.tracks) {
    const std::size_t legs = pipelineLegs(graph_.opsOf(track));
    const double work = sum(std::span<const double>(workOf(track)).first(legs));
    if (work <= 0) continue;
    const double scale = std::max(0.0, 1 - (computing[track.role.cohort] - mean) / work);
    for (std::size_t leg = 0; leg < legs; ++leg)
      legs_[legOf(indexOf(track), 0) + leg] *= static_cast<float>(scale);
  }
}

void Durations::balanceWork() {
  std::vector<CohortWork> own(graph_.cohortCount());
  for (const Track& track : graph_.tracks) {
    std::vector<double> work = workOf(track);
    const double total = sum(work);
    if (track.timeline.overlaps) work.clear();
    own[track.role.cohort] += {1, total, std::move(work)};
  }
  const auto all = graph_.shards.fold(std::move(own), [](auto& total, const auto& more) {
    for (std::size_t cohort = 0; cohort < total.size(); ++cohort) total[cohort] += more[cohort];
  });
  for (const Track& track : graph_.tracks) {
    const CohortWork& cohort = all[track.role.cohort];
    const std::vector<double> work = workOf(track);
    const double total = sum(work);
    for (Index position = 0; position <= track.opCount; ++position) {
      const auto [load, ofAll] = cohort.byLeg.empty()
                                     ? std::pair(total, cohort.total)
                                     : std::pair(work[position], cohort.byLeg[position]);
      if (load > 0)
        legs_[legOf(indexOf(track), position)] *= static_cast<float>(ofAll / cohort.tracks / load);
    }
  }
}

}  // namespace rankscope::diagnosis
