#include "diagnosis/step/replay.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "diagnosis/step/mender.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr double kNever = std::numeric_limits<double>::lowest();

/// Over the usual; more than the links of one job differ.
constexpr double kLongTransfer = 8;

/// Times are nanoseconds after the first track's start, which doubles hold exactly.
class Replayer {
 public:
  /// `mended` shows the transfers that are known to be slow in themselves.
  Replayer(const Graph& graph, const Norms& norms, const Cuts& mended)
      : graph_(graph),
        zero_(graph.tracks.front().span.start),
        transfers_(graph.ops.size()),
        starts_(graph.ops.size()),
        ready_(graph.meetings.size()) {
    for (const Track& track : graph.tracks) {
      const std::span<const OpNorm> usual = norms.of(track);
      for (Index position = 0; position < track.opCount; ++position) {
        const Op& op = graph.opsOf(track)[position];
        double& transfer = transfers_[track.firstOp + position] =
            static_cast<double>(op.end - graph.readyOf(op));
        // The wait for a rank without a dump, or for a partner that was not matched, looks like
        // transfer time, which no mend would shorten.
        const std::int32_t size = op.waitsOn == kNone ? 1 : graph.meetings[op.waitsOn].size;
        const bool isExplained = op.waitsOn != kNone && mended.transfers[op.waitsOn] != 0;
        if (usual.empty() || isExplained) continue;
        const bool isLongTransfer =
            isPointToPoint(op.kind) && transfer > kLongTransfer * usual[position].transfer;
        if (size < usual[position].size || isLongTransfer)
          transfer = std::min(transfer, usual[position].transfer);
      }
    }
  }

  /// When each island ends.
  std::map<Index, double> run(const Cuts& cuts) {
    std::fill(ready_.begin(), ready_.end(), kNever);
    for (const Index index : graph_.order) {
      starts_[index] = startOf(index, cuts);
      for (const Index meeting : graph_.fedBy(index))
        ready_[meeting] = std::max(ready_[meeting], starts_[index]);
    }
    std::map<Index, double> ends;
    for (std::size_t i = 0; i < graph_.tracks.size(); ++i) {
      const Track& track = graph_.tracks[i];
      // Work that ran under an op is in no gap, but takes its time all the same.
      double end = track.computing + track.idle - cuts.work[i];
      if (track.opCount > 0) {
        const auto tail = static_cast<double>(track.span.end - graph_.ops[track.lastToEnd].end);
        end = std::max(
            relative(track.span.start) + end,
            std::max(endOf(track.lastToEnd, cuts), endOf(track.firstOp + track.opCount - 1, cuts)) +
                tail - cuts.tails[i]);
      }
      // Ranks without ops are known only to keep pace with each other.
      double& last =
          ends.try_emplace(track.opCount > 0 ? track.island : kNone, kNever).first->second;
      last = std::max(last, end);
    }
    return ends;
  }

 private:
  double relative(Ns time) const { return static_cast<double>(time - zero_); }

  double endOf(Index index, const Cuts& cuts) const {
    const Index meeting = graph_.ops[index].waitsOn;
    if (meeting == kNone) return starts_[index] + transfers_[index];
    const double transfer = transfers_[index];
    return std::max(starts_[index], ready_[meeting]) +
           std::max(transfer - cuts.transfers[meeting], std::min(transfer, 0.0));
  }

  double startOf(Index index, const Cuts& cuts) const {
    const Op& op = graph_.ops[index];
    if (op.followsAtOnce)
      return starts_[index - 1] + static_cast<double>(op.start - graph_.ops[index - 1].start);
    const double gap = static_cast<double>(op.gap) - cuts.gaps[index];
    const double start = gap + (op.main == kNone ? relative(graph_.tracks[op.track].span.start)
                                                 : endOf(op.main, cuts));
    if (op.other == kNone) return start;
    const auto observed = static_cast<double>(op.start - graph_.ops[op.other].end);
    const double lag = op.second == Op::Second::Binding ? observed
                       : op.second == Op::Second::Joint ? gap
                                                        : 0;
    return std::max(start, endOf(op.other, cuts) + lag);
  }

  const Graph& graph_;
  Ns zero_;
  std::vector<double> transfers_;
  std::vector<double> starts_;
  std::vector<double> ready_;
};

}  // namespace

std::vector<double> replay(const Graph& graph, const Norms& norms, StepId step,
                           const WhatIf& whatIf) {
  const Mender mender(graph, norms, step, whatIf.mends);
  Replayer replayer = [&] {
    Cuts mended(graph);
    for (const Mend& mend : whatIf.mends) mender.apply({.repairs = mend.repairs}, mended);
    return Replayer(graph, norms, mended);
  }();
  const std::map<Index, double> observed = replayer.run(Cuts(graph));
  std::vector<double> savings;
  std::map<std::vector<std::size_t>, double> known{{{}, 0}};
  for (const std::vector<std::size_t>& scenario : whatIf.scenarios) {
    const auto [entry, isNew] = known.try_emplace(scenario);
    double& saving = entry->second;
    if (isNew) {
      Cuts cuts(graph);
      for (const std::size_t mend : scenario) mender.apply(whatIf.mends[mend], cuts);
      for (const auto& [island, end] : replayer.run(cuts))
        saving = std::max(saving, observed.at(island) - end);
    }
    savings.push_back(saving);
  }
  return savings;
}

}  // namespace rankscope::diagnosis
