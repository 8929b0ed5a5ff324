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

/// A rank's device at a communication op.
struct Arrival {
  const Communicate* op = nullptr;
  Ns time = 0;
  std::vector<Transfer> transfers{};

  /// A collective is one meeting; an exchange is one for each leg.
  std::size_t meetings() const { return op->legs.empty() ? 1 : op->legs.size(); }
};

class RankRun {
 public:
  /// Records into `timeline` unless that is null.
  RankRun(const Job& job, const Faults& faults, int rank, Timeline* timeline = nullptr);

  /// Runs up to the next communication op; null after the last step.
  const Arrival* advance();
  /// Finishes that op, given for each of its meetings when the data began and ceased to move.
  void complete(std::span<const Interval> meetings);

  Ns hostTime() const { return host_; }

 private:
  void beginStep();
  void endStep();
  void collectGarbage();
  void dispatch(double calls);
  void occupyComputeStream(double durationNs);
  void record();

  void perform(const RunKernel& kernel);
  void perform(const Communicate& op);
  void perform(const AwaitCommunication&);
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
  Health health_;
  std::array<Pause, 2> pauses_{};  ///< a short one that is normal, and that of a fault
  int lateBatches_ = 1;
  int batchesRead_ = 0;

  // When each thread and stream is next free.
  Ns host_ = 0;
  Ns launcher_ = 0;
  Ns compute_ = 0;
  std::array<Ns, kRoles> streams_{};

  Executed current_;
  Arrival arrival_;
};

}  // namespace rankscope::simulation
