// One rank, followed through its steps. The Python thread queues work, a second thread launches it,
// and the device runs it as soon as it is launched and its stream is free.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "simulate/faults.hpp"
#include "simulate/job.hpp"
#include "simulate/timeline.hpp"

namespace rankscope::simulation {

/// A rank's device at a communication op, or its host at a barrier.
struct Arrival {
  const Communicate* op = nullptr;  ///< null at a barrier
  Ns time = 0;
  std::vector<Transfer> transfers{};

  /// A collective is one meeting; an exchange is one for each leg.
  std::size_t meetings() const { return op == nullptr || op->legs.empty() ? 1 : op->legs.size(); }
};

class RankRun {
 public:
  /// Records into `timeline` unless that is null.
  RankRun(const Job& job, const Faults& faults, int rank, Timeline* timeline = nullptr);

  /// Runs up to the next communication op or barrier; null after the last step.
  const Arrival* advance();
  /// Finishes that op, given for each of its meetings when the data began and ceased to move.
  void complete(std::span<const Interval> meetings);

  /// When the host left the last step, and when it entered the first steady one.
  Ns hostTime() const { return host_; }
  Ns steadySince() const { return steadySince_; }
  /// How long the device has had nothing to run since then.
  Ns idleTime() const { return idle_; }

 private:
  void beginStep();
  void endStep();
  void collectGarbage();
  void stall();
  Ns drain(Ns from);
  double hostDisturbance(double costNs);
  void dispatch(double calls);
  Ns nextKernelStart() const;
  double contention(const KernelSpec& spec);
  double kernelTime(const KernelSpec& spec);
  void occupyComputeStream(double durationNs);
  void occupyDevice(Interval span);
  void leaveOp(std::span<const Interval> meetings);
  void record();

  void perform(const RunKernel& kernel);
  void perform(const Communicate& op);
  void perform(const AwaitCommunication& await);
  void perform(const HostBarrier&);
  void perform(const Synchronize&);
  void perform(const LoadData&);
  void perform(const CopyMemory&);
  void perform(const Scope&);

  struct Pause {
    int position = -1;
    Ns length = 0;
  };

  const Job& job_;
  const Faults& faults_;
  Timeline* timeline_;
  Clock clock_;
  double deviceSlowness_;
  double hostSlowness_;

  Place place_;
  /// Drawn from in an order that faults do not change, so that a run without one is comparable.
  Noise noise_;
  Noise tails_;
  double hostJitter_ = 1;
  Health health_;
  std::array<Pause, 2> pauses_{};  ///< a short one that is normal, and that of a fault
  int lateBatches_ = 1;
  int batchesRead_ = 0;

  // When each thread and stream is next free.
  Ns host_ = 0;
  Ns launcher_ = 0;
  Ns compute_ = 0;
  std::array<Ns, kRoles> streams_{};
  Ns prefetched_ = 0;                        ///< when the latest overlapped allGather ends
  std::vector<Interval> transfersInFlight_;  ///< of overlapped ops

  Ns steadySince_ = 0;
  Ns busyUntil_ = 0;
  Ns idle_ = 0;

  Executed current_;
  Ns workAfterOp_ = 0;  ///< of a fused kernel
  Arrival arrival_;
};

}  // namespace rankscope::simulation
