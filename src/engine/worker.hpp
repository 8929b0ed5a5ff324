// What every process does, the root too: its main thread moves frames while a pool runs tasks.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/processes.hpp"
#include "engine/task_runner.hpp"
#include "support/thread_pool.hpp"

namespace rankscope::engine {

class Worker {
 public:
  explicit Worker(Processes& processes);

  /// Until the root says stop.
  void serve();

  // The root calls these on its own worker in place of sending it frames.
  void begin(Phase phase);
  void start(Task task);
  /// Moves frames along and returns the results, from any process, that have reached the root.
  /// With `wait`, pauses a moment if nothing has happened.
  std::vector<TaskResult> progress(bool wait);

  TaskRunner& runner() { return runner_; }

 private:
  void receive(const Bytes& frame, std::vector<TaskResult>& results);
  void forward(FinishedTask finished, std::vector<TaskResult>& results);
  void launchWaitingTasks();
  void runTask(const Phase& phase, const Task& task);
  void pause();

  Processes& processes_;
  Mailbox mailbox_;
  TaskRunner runner_;

  std::shared_ptr<const Phase> phase_;
  std::vector<Task> waiting_;                     ///< for messages of earlier phases
  std::map<int, std::uint64_t> messagesByPhase_;  ///< received from other processes
  std::chrono::microseconds nextPause_{};
  bool stopped_ = false;

  std::mutex mutex_;
  std::condition_variable taskFinished_;
  std::deque<FinishedTask> finished_;

  ThreadPool pool_;  ///< last, so that its threads end before what they use
};

}  // namespace rankscope::engine
