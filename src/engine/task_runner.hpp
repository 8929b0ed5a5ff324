// Carrying out one task, on any thread of any process.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/mailbox.hpp"
#include "engine/protocol.hpp"
#include "input/reader.hpp"

namespace rankscope::engine {

struct FinishedTask {
  TaskResult result;
  std::vector<KeyedMessage> keyedMessages;
};

/// Supplies ranks that are not read from dumps, under the contract of `input::readRank`.
using RankSource = std::function<std::shared_ptr<RankProfile>(
    const input::Dump&, const input::ReadOptions&, std::vector<Notice>&)>;

/// Runs `work`. An exception that is not worded for the user becomes an `Error` naming `analysis`.
void blaming(const std::string& analysis, const std::function<void()>& work);

class TaskRunner {
 public:
  TaskRunner(int process, int threads, Mailbox& mailbox);

  /// For the jobs opened from now on.
  void readFrom(RankSource source) { source_ = std::move(source); }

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
  RankSource source_;
  std::mutex mutex_;
  std::map<int, std::shared_ptr<Job>> jobs_;
};

}  // namespace rankscope::engine
