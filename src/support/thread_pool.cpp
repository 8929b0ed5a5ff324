#include "support/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "support/cpu_quota.hpp"

namespace rankscope {

int usableCores() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  static const std::optional<int> quota = cpuQuota();
  return std::min(cores, quota.value_or(cores));
}

// Not `asio::thread_pool`, which waits for ever if only some of its threads can start.
struct ThreadPool::Threads {
  boost::asio::io_context queue;
  std::vector<std::jthread> started;
  /// Last, so that the threads are let go before they are joined.
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> open{
      queue.get_executor()};
};

ThreadPool::ThreadPool(int threads) : threads_(std::make_unique<Threads>()) {
  threads_->started.reserve(threads);
  try {
    while (std::ssize(threads_->started) < threads) {
      threads_->started.emplace_back([&queue = threads_->queue] { queue.run(); });
    }
  } catch (const std::system_error&) {
    return;  // A container's limit on processes or memory allows no more.
  }
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::post(std::function<void()> work) {
  if (threads_->started.empty()) return work();
  boost::asio::post(threads_->queue, std::move(work));
}

void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto takeTurns = [&] {
    try {
      for (std::size_t index = next++; index < count && !failed; index = next++) work(index);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  {
    const int helpers = static_cast<int>(std::clamp<std::size_t>(count, 1, usableCores())) - 1;
    ThreadPool pool(helpers);
    for (int helper = 0; helper < helpers; ++helper) pool.post(takeTurns);
    takeTurns();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace rankscope
