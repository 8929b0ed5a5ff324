// Threads, behind an interface that keeps Boost.Asio out of other files.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace rankscope {

/// The cores that this process may run on.
int usableCores();

class ThreadPool {
 public:
  /// Makes do with the threads that can start. With none, `post` does the work itself.
  explicit ThreadPool(int threads);
  /// Waits for everything posted.
  ~ThreadPool();

  /// Work starts in the order posted. It must not throw.
  void post(std::function<void()> work);

 private:
  struct Threads;
  std::unique_ptr<Threads> threads_;
};

/// Runs `work(0)` to `work(count - 1)` on all usable cores. After an exception no more is started,
/// and the first is rethrown.
void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace rankscope
