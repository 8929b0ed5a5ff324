// The second look: kernels, clock and host calls, read only for suspects and their peers.
#pragma once

#include <cereal/types/map.hpp>
#include <map>
#include <string>
#include <vector>

#include "model/kernel_totals.hpp"
#include "rankscope/analysis.hpp"

namespace rankscope::diagnosis {

struct KernelStep {
  KernelTotals totals{};  ///< by type and input shapes
  bool hasShapes = false;
  KernelTotals byType{};  ///< with `byShape`, for the report, which need not read the rank again
  KernelTotals byShape{};

  void serialize(auto& archive) { archive(totals, hasShapes, byType, byShape); }
};

struct CallTimes {
  std::int64_t count = 0;
  double median = 0;  ///< ns, as is the total
  double total = 0;

  void serialize(auto& archive) { archive(count, median, total); }
};

struct HostStep {
  std::vector<Interval> collections{};  ///< of garbage
  std::vector<Interval> loads{};        ///< calls of the dataloader
  std::vector<Interval> idle{};         ///< of the device, where it lasts
  std::map<std::string, CallTimes> calls{};
  double launchInterval = 0;  ///< ns, the median from one kernel's launch to the next
  double launchLead = 0;      ///< and from a launch to its kernel: how far the host runs ahead

  void serialize(auto& archive) {
    archive(collections, loads, Block(idle), calls, launchInterval, launchLead);
  }
};

/// Each is empty if the dump does not have its data.
using KernelLook = std::map<StepId, KernelStep>;
using HostLook = std::map<StepId, HostStep>;
struct ClockLook {
  std::vector<FrequencySample> samples{};

  /// The mean over `span`; 0 if unknown. The idle clock that a capture may begin with is left out
  /// unless `fromStart`: it may be in force on paper long after the device has woken.
  double megahertzDuring(Interval span, bool fromStart = false) const;
  /// Whether it is always at its rated clock, or at the clock of a device with nothing to do.
  bool fallsOnlyToIdle() const;
  void serialize(auto& archive) { archive(Block(samples)); }
};

/// The worker's side, for `Analysis::revisit`.
void answerLook(const RankProfile& rank, std::string_view request, WorkerEmitter& out);

/// The root's side, for one kind of look. No rank is read twice.
template <typename Look>
class Looks {
 public:
  explicit Looks(Cluster& cluster) : cluster_(cluster) {}

  /// Reads those not read yet, in parallel.
  void fetch(std::vector<int> ranks);
  const Look& of(int rank);
  /// Null if it was not.
  const Look* ifFetched(int rank) const {
    return looks_.contains(rank) ? &looks_.at(rank) : nullptr;
  }

  std::map<int, Look> takeAll() { return std::move(looks_); }

 private:
  Cluster& cluster_;
  std::map<int, Look> looks_;
};

}  // namespace rankscope::diagnosis
