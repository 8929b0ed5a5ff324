#include "support/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <exception>
#include <thread>

namespace rankscope {

int usableCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

struct ThreadPool::Threads : boost::asio::thread_pool {
  using thread_pool::thread_pool;
};

ThreadPool::ThreadPool(int threads)
    : threads_(std::make_unique<Threads>(static_cast<std::size_t>(threads))) {}

ThreadPool::~ThreadPool() {
  threads_->join();
}

void ThreadPool::post(std::function<void()> work) {
  boost::asio::post(threads_->get_executor(), std::move(work));
}

void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  {
    ThreadPool pool(usableCores());
    for (std::size_t index = 0; index < count; ++index) {
      pool.post([&, index] {
        try {
          if (!failed) work(index);
        } catch (...) {
          if (!failed.exchange(true)) failure = std::current_exception();
        }
      });
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace rankscope
