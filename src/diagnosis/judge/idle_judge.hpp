// Why one rank's device sits idle: garbage collection, the dataloader, or a slow CPU.
#pragma once

#include <optional>

#include "diagnosis/judge/host_comparison.hpp"
#include "diagnosis/judge/idle_times.hpp"

namespace rankscope::diagnosis {

class IdleJudge {
 public:
  struct Ruling {
    std::optional<Suspicion> suspicion{};
    bool isDecided = true;  ///< else the dumps lack the host calls that would tell
  };

  IdleJudge(Inquiry& inquiry, const IdleTimes& times) : inquiry_(inquiry), times_(times) {}

  /// Reads the host calls of both, unless they were fetched.
  Ruling byCalls(const LongIdle& suspect, int peer);
  /// By the pattern of its idle time, and by `calls` if they were read but named no cause.
  std::optional<Suspicion> byTimes(const LongIdle& suspect,
                                   const HostComparison* calls = nullptr) const;
  /// Whether the calls of `mate` show the fault of `lead`, a rank of its host.
  std::optional<Suspicion> asMateOf(const LongIdle& mate, const Suspicion& lead);

  /// Of its peers, the one whose idle time is the most usual.
  int peerOf(int rank) const;
  bool readsData(int rank);
  /// Those that would end its excess of idle time.
  void addSpeedups(const LongIdle& suspect, Mend& mend) const;

 private:
  std::optional<int> otherReader(int rank);
  double meanOver(const LongIdle& suspect, double RankMeasure::*member) const;
  bool isStalled(const LongIdle& suspect) const;

  Suspicion accuse(const LongIdle& suspect, Cause cause, int peer) const;
  /// Absent, with a note, if ranks on many hosts take turns at it.
  std::optional<Suspicion> accuseOfStalls(const LongIdle& suspect, Cause cause, int peer,
                                          const Stalls& stalls);
  Suspicion accuseOfDispatch(const LongIdle& suspect, int peer,
                             const HostComparison& comparison) const;

  Inquiry& inquiry_;
  const IdleTimes& times_;
};

}  // namespace rankscope::diagnosis
