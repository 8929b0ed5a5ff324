// A track's stretches are its own work before each op, and last the tail after them all.
#include "diagnosis/step/mender.hpp"

#include <algorithm>
#include <numeric>

#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kHealthyPeers = 7;

double sum(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

Mender::Mender(const Graph& graph, const Norms& norms, StepId step, std::span<const Mend> all)
    : graph_(graph), norms_(norms), step_(step), cohorts_(tracksByCohort(graph)) {
  for (const Mend& mend : all) {
    for (const Speedup& speedup : mend.speedups) {
      if (speedup.step == step) suspects_.insert(speedup.rank);
    }
  }
}

void Mender::apply(const Mend& mend, Cuts& cuts) const {
  for (const Speedup& speedup : mend.speedups) {
    if (speedup.step == step_) speedUp(speedup, cuts);
  }
  for (const Repair& wanted : mend.repairs) {
    if (wanted.step == step_) repair(wanted, cuts);
  }
  if (mend.balance == Balance::Stages) balanceStages(cuts);
  if (mend.balance != Balance::Work) return;
  for (const std::vector<const Track*>& cohort : cohorts_) balanceWork(cohort, cuts);
}

/// That of a background op is 0: it is part of the next op's.
std::vector<double> Mender::stretchesOf(const Track& track, const Cuts* cuts) const {
  std::vector<double> stretches;
  stretches.reserve(track.opCount + 1);
  for (Index index = track.firstOp; index < track.firstOp + track.opCount; ++index) {
    const Op& op = graph_.ops[index];
    stretches.push_back(op.isBackground ? 0
                                        : std::max(0.0, static_cast<double>(op.gap) -
                                                            (cuts ? cuts->gaps[index] : 0)));
  }
  const double tail = track.opCount == 0
                          ? track.computing + track.idle
                          : static_cast<double>(track.span.end - graph_.ops[track.lastToEnd].end);
  stretches.push_back(tail - (cuts ? cuts->tails[&track - graph_.tracks.data()] : 0));
  return stretches;
}

/// Of its team if that has healthy ranks, else of its cohort. Empty if neither has.
std::vector<double> Mender::healthyStretches(const Track& track) const {
  std::vector<std::vector<double>> peers;
  for (const bool teamOnly : {true, false}) {
    for (const Track* peer : cohorts_[track.role.cohort]) {
      if (peers.size() < kHealthyPeers && peer->opCount == track.opCount &&
          !suspects_.contains(peer->rank) && (!teamOnly || peer->role.team == track.role.team)) {
        peers.push_back(stretchesOf(*peer));
      }
    }
    if (!peers.empty()) break;
  }
  if (peers.empty()) return {};
  std::vector<double> usual(peers.front().size());
  std::vector<double> values(peers.size());
  for (std::size_t i = 0; i < usual.size(); ++i) {
    for (std::size_t peer = 0; peer < peers.size(); ++peer) values[peer] = peers[peer][i];
    usual[i] = lowerMedian(values);
  }
  return usual;
}

/// How much of each stretch the stalls cover.
std::vector<double> Mender::stalledStretches(const Track& track,
                                             std::span<const Interval> stalls) const {
  const IntervalSet stalled({stalls.begin(), stalls.end()});
  std::vector<double> stretches = stretchesOf(track);
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    const Ns end = track.clockOffset +
                   (i + 1 < stretches.size() ? graph_.opsOf(track)[i].start : track.span.end);
    stretches[i] =
        static_cast<double>(stalled.clippedTo({end - static_cast<Ns>(stretches[i]), end}).length());
  }
  return stretches;
}

void Mender::cut(const Track& track, std::span<const double> amounts, Cuts& cuts) const {
  const std::size_t trackIndex = &track - graph_.tracks.data();
  // A background op is launched from within the next stretch, and moves with it.
  double share = 0;
  for (Index position = track.opCount; position-- > 0;) {
    const Op& op = graph_.opsOf(track)[position];
    const auto gap = static_cast<double>(op.gap);
    if (!op.isBackground && !op.followsAtOnce) share = gap > 0 ? amounts[position] / gap : 0;
    cuts.gaps[track.firstOp + position] += op.isBackground ? share * gap : amounts[position];
  }
  cuts.tails[trackIndex] += amounts.back();
  cuts.work[trackIndex] += sum(amounts);
}

void Mender::cutInProportion(const Track& track, double nanoseconds, std::size_t stretches,
                             Cuts& cuts) const {
  std::vector<double> amounts = stretchesOf(track, &cuts);
  std::fill(amounts.begin() + static_cast<std::ptrdiff_t>(stretches), amounts.end(), 0);
  const double total = sum(amounts);
  if (total <= 0) return;
  for (double& amount : amounts) amount *= std::min(1.0, nanoseconds / total);
  cut(track, amounts, cuts);
}

void Mender::speedUp(const Speedup& speedup, Cuts& cuts) const {
  const Track* track = graph_.trackOf(speedup.rank);
  if (track == nullptr) return;
  std::vector<double> amounts;
  if (speedup.peersDoTheSame) {
    amounts = healthyStretches(*track);
    const std::vector<double> own = stretchesOf(*track);
    for (std::size_t i = 0; i < amounts.size(); ++i)
      amounts[i] = std::max(0.0, own[i] - amounts[i]);
  }
  // Beside uneven work, or without peers, idle time is better placed by when it was seen.
  if (!speedup.stalls.empty() &&
      std::abs(sum(amounts) - speedup.nanoseconds) > speedup.nanoseconds / 10) {
    std::vector<double> stalled = stalledStretches(*track, speedup.stalls);
    if (sum(stalled) > speedup.nanoseconds / 2) amounts = std::move(stalled);
  }
  const double found = sum(amounts);
  if (found > 0) {
    for (double& amount : amounts) amount *= std::min(1.0, speedup.nanoseconds / found);
    cut(*track, amounts, cuts);
  }
  if (found < speedup.nanoseconds)
    cutInProportion(*track, speedup.nanoseconds - found, track->opCount + 1, cuts);
}

std::vector<Index> Mender::meetingsOf(const Repair& repair) const {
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
  for (Index index = 0; index < std::ssize(graph_.meetings); ++index) {
    const Meeting& meeting = graph_.meetings[index];
    const Channel& channel = graph_.channels[meeting.channel];
    if (channel.group != repair.group || channel.isPair != wantsPairs) continue;
    const std::pair ends(graph_.tracks[channel.tracks.front()].rank,
                         graph_.tracks[channel.tracks.back()].rank);
    if (wantsPairs ? endsPresent[index] == 3 || ends == repair.ends
                   : !repair.family || familyOf(graph_.ops[meeting.latest].kind) == repair.family) {
      meetings.push_back(index);
    }
  }
  return meetings;
}

void Mender::repair(const Repair& repair, Cuts& cuts) const {
  std::vector<Index> alone;
  double aloneTotal = 0;
  double aloneExcess = 0;
  for (const Index index : meetingsOf(repair)) {
    const Meeting& meeting = graph_.meetings[index];
    const bool isPair = graph_.channels[meeting.channel].isPair;
    const auto transfer = static_cast<double>(meeting.transfer);
    const double excess = transfer - norms_.of(index).transfer;
    if (norms_.of(index).isOfOthers) {
      cuts.transfers[index] = excess;
      continue;
    }
    alone.push_back(index);
    aloneTotal += isPair ? transfer / 2 : transfer;
    aloneExcess += std::max(0.0, isPair ? excess / 2 : excess);
  }
  // Without a like, what the link lost comes off the transfers that stand out, or else off all.
  constexpr double kLargestCut = 0.95;
  for (const Index index : alone) {
    const auto transfer = static_cast<double>(graph_.meetings[index].transfer);
    const double amount =
        aloneExcess > repair.nanoseconds * 0.75
            ? std::max(0.0, transfer - norms_.of(index).transfer) *
                  std::min(1.0, repair.nanoseconds / aloneExcess)
            : transfer * std::min(kLargestCut, repair.nanoseconds / std::max(aloneTotal, 1.0));
    cuts.transfers[index] = std::max(cuts.transfers[index], amount);
  }
}

void Mender::balanceStages(Cuts& cuts) const {
  std::vector<double> computing;
  for (const std::vector<const Track*>& cohort : cohorts_) {
    std::vector<double> values;
    values.reserve(cohort.size());
    for (const Track* track : cohort)
      values.push_back(track->computing - cuts.work[track - graph_.tracks.data()]);
    computing.push_back(lowerMedian(values));
  }
  const auto present =
      std::count_if(cohorts_.begin(), cohorts_.end(), [](const auto& c) { return !c.empty(); });
  const double mean = sum(computing) / static_cast<double>(present);
  for (const Track& track : graph_.tracks) {
    cutInProportion(track, computing[track.role.cohort] - mean, pipelineStretches(track), cuts);
  }
}

/// The layers run up to the last transfer, and in the pass after it, which ends with the first op
/// that no earlier pass had.
std::size_t Mender::pipelineStretches(const Track& track) const {
  const std::span<const Op> ops = graph_.opsOf(track);
  const auto channelOf = [&](const Op& op) {
    return op.waitsOn == kNone ? kNone : graph_.meetings[op.waitsOn].channel;
  };
  const auto lastTransfer =
      std::find_if(ops.rbegin(), ops.rend(), [](const Op& op) { return isPointToPoint(op.kind); });
  if (lastTransfer == ops.rend()) return ops.size() + 1;
  std::set<Index> inPasses;
  for (auto op = lastTransfer; op != ops.rend(); ++op) inPasses.insert(channelOf(*op));
  const auto after = std::find_if(lastTransfer.base(), ops.end(), [&](const Op& op) {
    return !op.isBackground && !inPasses.contains(channelOf(op));
  });
  return after - ops.begin() + 1;
}

void Mender::balanceWork(std::span<const Track* const> cohort, Cuts& cuts) const {
  std::vector<double> mean;
  double count = 0;
  const auto isAligned = [&](const Track* track) {
    return std::ssize(norms_.of(*track)) == track->opCount;
  };
  for (const Track* track : cohort) {
    if (!isAligned(track)) continue;
    const std::vector<double> stretches = stretchesOf(*track, &cuts);
    mean.resize(std::max(mean.size(), stretches.size()));
    ++count;
    for (std::size_t i = 0; i < stretches.size(); ++i) mean[i] += stretches[i];
  }
  for (const Track* track : cohort) {
    if (!isAligned(track)) continue;
    std::vector<double> amounts = stretchesOf(*track, &cuts);
    for (std::size_t i = 0; i < amounts.size(); ++i) amounts[i] -= mean[i] / count;
    cut(*track, amounts, cuts);
  }
}

}  // namespace rankscope::diagnosis
