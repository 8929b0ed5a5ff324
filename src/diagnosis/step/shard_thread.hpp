// A shard's work as a coroutine. The engine's tasks may not wait for each other, so the work has a
// thread of its own, which runs only while a task stands by, and ends that task by waiting for
// mail.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "diagnosis/step/mail.hpp"
#include "diagnosis/step/shards.hpp"

namespace rankscope::diagnosis {

class ShardThread final : private Post {
 public:
  /// Returns what is left to do with the emitter of the last task.
  using Work = std::function<std::function<void(WorkerEmitter&)>(const Shards&)>;

  ShardThread(ShardKey key, int count, Work work);
  /// Unwinds work that still waits, as it does when another shard has failed.
  ~ShardThread() override;

  /// Hands it `letters`, and runs it until it needs more. It sends its own in `round`. True once it
  /// has ended; rethrows its failure.
  bool resume(std::vector<Bytes> letters, int round, WorkerEmitter& out);

 private:
  void run();
  void send(int shard, const Bytes& bytes) override;
  std::vector<Bytes> receive() override;
  void passTurn(bool toWork);
  void awaitTurn(bool ofWork);

  ShardKey key_;
  int count_;
  Work work_;
  std::vector<Bytes> letters_;
  int round_ = 0;
  WorkerEmitter* out_ = nullptr;  ///< null tells the work to unwind
  bool hasEnded_ = false;
  std::exception_ptr failure_;

  std::mutex mutex_;
  std::condition_variable turnPassed_;
  bool isWorksTurn_ = false;
  std::thread thread_;
};

}  // namespace rankscope::diagnosis
