// The root's side of a phase: handing out its tasks and taking their results in order.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "engine/timings.hpp"
#include "engine/worker.hpp"

namespace rankscope::engine {

/// The processes that can do a task. Tasks with the same candidates share one list.
using Candidates = std::shared_ptr<const std::vector<int>>;

struct Assignment {
  Task task;
  Candidates candidates;
};

class Scheduler {
 public:
  Scheduler(Processes& processes, Worker& worker);
  /// Tells the workers to stop.
  ~Scheduler();

  int processCount() const { return static_cast<int>(loads_.size()); }
  const Timings& timings() const { return timings_; }
  void setThreads(int process, int threads) { loads_[process].threads = threads; }
  const Candidates& only(int process) const { return loads_[process].alone; }

  /// Tasks are handed out in order as processes fall free, never more than a window ahead of the
  /// result that `consume` takes next: the order of results is fixed and their buffer bounded.
  /// A task's fatal failure, or an exception from `consume`, is thrown once no task is running.
  void run(const Phase& phase, std::size_t count,
           const std::function<Assignment(std::size_t)>& assignment,
           const std::function<void(TaskResult)>& consume);

  /// One task on each of `processes`. Returns their answers.
  std::vector<Bytes> ask(const Phase& phase, const std::vector<int>& processes);
  std::vector<Bytes> askAll(const Phase& phase);

 private:
  struct Load {
    Candidates alone;
    int threads = 1;
    int running = 0;
    int knownPhase = -1;
    std::uint64_t messagesSent = 0;  ///< by others to this process
    std::uint64_t messagesDue = 0;   ///< the same when the phase began
  };

  std::size_t threadCount() const;
  std::size_t window() const;
  int freestOf(const std::vector<int>& candidates, bool mayQueue, bool rootIsBusy) const;
  /// `later` tasks are still to come after those `pending`.
  void handOut(std::vector<Assignment>& pending, std::size_t later, bool rootIsBusy);
  void send(int process, Task task);
  std::vector<TaskResult> gather(bool wait);

  Processes& processes_;
  Worker& worker_;
  std::vector<Load> loads_;
  Phase phase_;
  int running_ = 0;
  Timings timings_;
};

}  // namespace rankscope::engine
