#include "diagnosis/step/graph_store.hpp"

#include <malloc.h>

namespace rankscope::diagnosis {
namespace {

// Room for graphs, in ops. One takes about 80 bytes to keep, and 120 to work on.
constexpr std::size_t kOpsPerRank = 800;
constexpr std::size_t kLeastOpsKept = 750'000;
constexpr std::size_t kLeastOpsInAll = 4'000'000;

/// Building a graph leaves a third of its size in freed pieces, too small for the work on it.
void returnFreedMemory([[maybe_unused]] std::size_t ops) {
#ifdef __GLIBC__
  if (ops > kLeastOpsKept) malloc_trim(0);
#endif
}

}  // namespace

void GraphStore::use(const GatheredStream& step, int round, const Peers& peers,
                     const std::function<void(BuiltStep&)>& work) {
  std::size_t ops = mostOpsIn(step);
  const std::size_t room = kOpsPerRank * peers.roles.size();
  std::unique_ptr<BuiltStep> built;

  std::unique_lock lock(mutex_);
  if (std::exchange(round_, round) != round) {
    kept_.clear();
    opsKept_ = 0;
  }
  if (auto kept = kept_.extract(std::string(step.key))) {
    built = std::move(kept.mapped());
    ops = built->graph.ops.size();
    opsKept_ -= ops;
  } else {
    workEnded_.wait(lock, [&] {
      return opsInWork_ == 0 || opsKept_ + opsInWork_ + ops <= std::max(room, kLeastOpsInAll);
    });
  }
  opsInWork_ += ops;
  lock.unlock();

  std::exception_ptr failure;
  try {
    if (!built) {
      built = std::make_unique<BuiltStep>(BuiltStep{buildGraph(step, peers)});
      returnFreedMemory(ops);
    }
    work(*built);
  } catch (...) {
    failure = std::current_exception();
  }

  lock.lock();
  opsInWork_ -= ops;
  workEnded_.notify_all();
  if (failure) std::rethrow_exception(failure);
  ops = built->graph.ops.size();
  if (opsKept_ + ops > std::max(room, kLeastOpsKept)) return;
  opsKept_ += ops;
  kept_.emplace(step.key, std::move(built));
}

}  // namespace rankscope::diagnosis
