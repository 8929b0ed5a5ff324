// Carrying out one task, on any thread of any process.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/mailbox.hpp"
#include "engine/protocol.hpp"

namespace rankscope::engine {

struct FinishedTask {
  TaskResult result;
  std::vector<Letter> letters;
};

class TaskRunner {
 public:
  TaskRunner(int process, int threads, Mailbox& mailbox);

  /// Never throws: a failure is part of the result.
  FinishedTask run(const Phase& phase, const Task& task);

  /// This process's instance of an analysis of an open job.
  std::shared_ptr<Analysis> analysis(int id, std::size_t index);

  struct Job;

 private:
  void perform(const Phase& phase, const Task& task, FinishedTask& finished);
  void openJob(int id, JobSpec spec);
  void closeJob(int id);
  std::shared_ptr<Job> job(int id);

  int process_;
  int threads_;
  Mailbox& mailbox_;
  std::mutex mutex_;
  std::map<int, std::shared_ptr<Job>> jobs_;
};

}  // namespace rankscope::engine
