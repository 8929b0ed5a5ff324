// What one run must know of another to find where it is the slower. It is small enough to be handed
// to the other's analysis. Times are nanoseconds, and amounts are of the mean step.
#pragma once

#include <array>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "diagnosis/job.hpp"
#include "diagnosis/verdict.hpp"

namespace rankscope::diagnosis {

struct Amount {
  double count = 0;
  double time = 0;

  double mean() const { return time / count; }
  void serialize(auto& archive) { archive(count, time); }
};

struct DeviceSnapshot {
  std::map<std::uint64_t, double> byKind{};  ///< one kernel's time, by `kindKey`; of the costliest
  std::map<std::string, Amount> byName{};
  double megahertz = 0;  ///< 0 if unknown

  void serialize(auto& archive) { archive(byKind, byName, megahertz); }
};

struct HostSnapshot {
  std::map<std::uint64_t, Amount> calls{};  ///< by `nameKey`; see `CallTiming::logTotal`
  std::array<Amount, kIdleCauseCount> pauses{};
  double launches = 0;
  double perLaunch = 0;  ///< 0 if launches were not recorded
  double starved = 0;    ///< its device's idle time that is filed under dispatch

  const Amount& paused(IdleCause cause) const { return pauses[static_cast<std::size_t>(cause)]; }
  void serialize(auto& archive) { archive(calls, pauses, launches, perLaunch, starved); }
};

struct RankSnapshot {
  Role role{};
  double computing = 0;
  double idle = 0;
  double ops = 0;
  double megabytes = 0;
  std::optional<int> lookalike{};  ///< a rank that has a `device`, and computes as long
  std::optional<DeviceSnapshot> device{};
  std::optional<HostSnapshot> host{};

  void serialize(auto& archive) {
    archive(role, computing, idle, ops, megabytes, lookalike, device, host);
  }
};

struct LinkTotal {
  double megabytes = 0;
  double milliseconds = 0;

  void serialize(auto& archive) { archive(megabytes, milliseconds); }
};

struct GroupSnapshot {
  Index index = kNone;  ///< in `Peers::groups`
  std::vector<int> members{};
  std::string role{};
  int hosts = 0;  ///< that its ranks with dumps lie on
  bool isPointToPoint = false;
  bool isFused = false;
  bool isComplete = false;  ///< else `transfer` holds the wait for ranks that have no dump
  double transfer = 0;      ///< on its mean rank, as are the next two
  double ops = 0;
  double megabytes = 0;
  double deviation = 0;  ///< of `transfer` from step to step, as a share of it
  std::map<Transport, LinkTotal> links{};

  void serialize(auto& archive) {
    archive(index, members, role, hosts, isPointToPoint, isFused, isComplete, transfer, ops,
            megabytes, deviation, links);
  }
};

struct Snapshot {
  double step = 0;
  std::vector<double> periods{};  ///< of each step
  /// Of one rank's compute time in one step from that of its stage, as a share of it.
  double unevenness = 0;
  double trafficError = 0;    ///< the standard error of its megabytes a step, as a share of them
  int batches = 1;            ///< in all its steps: how often it drew new data
  bool skipsStartUp = false;  ///< its first step is left out, though the verdict kept it
  bool isGpu = false;
  bool hasShapes = false;
  std::vector<std::pair<Cause, std::vector<int>>> faults{};  ///< of its verdicts, with their ranks
  /// Those that are known, by their names: `tp`, `pp`, `dp`, `cp`, `ep`, and `ranks`.
  std::map<std::string, int> sizes{};
  int stages = 0;
  std::map<int, RankSnapshot> ranks{};
  std::vector<GroupSnapshot> groups{};
  /// By `sizeKey`: the time for one unit of `workOf`, for shapes that only one of the runs has.
  std::map<std::uint64_t, double> rates{};
  /// By kernel name: by what share a rank's mean time in a step deviates from its stage's.
  std::map<std::string, double> spreads{};

  /// Null unless it or a lookalike was read.
  const DeviceSnapshot* deviceOf(int rank) const;
  bool hasHosts() const;
  /// Empty unless all its groups are complete.
  std::set<std::size_t> groupSizes() const;
  bool hasFault(Cause cause) const;
  /// Whether a verdict with one of these causes names it.
  bool accuses(int rank, std::initializer_list<Cause> causes) const;

  void serialize(auto& archive) {
    archive(step, periods, unevenness, trafficError, batches, skipsStartUp, isGpu, hasShapes,
            faults, sizes, stages, ranks, groups, rates, spreads);
  }
};

/// Reads a sample of the ranks in full first: the same ranks in two runs of one layout. May take
/// the first step out of `job`.
Snapshot snapshotOf(Job& job, const Diagnosis& diagnosis);

/// Operations of a matmul, else bytes.
double workOf(const KernelKind& kind);
std::uint64_t kindKey(const KernelKind& kind);
/// The same for kernels of one name whose work and first input are each within a fifth.
std::uint64_t sizeKey(const KernelKind& kind);

/// Over the steps that are judged.
std::vector<Amount> amountsOf(const KernelFeatures& kernels, const Job& job);

}  // namespace rankscope::diagnosis
