#include "diagnosis/step/graph_store.hpp"

namespace rankscope::diagnosis {
namespace {

// A graph takes about 70 bytes an op to keep, and twice that to work on.
constexpr std::size_t kMostOpsKept = 750'000;
constexpr std::size_t kLargeGraphOps = 1'500'000;

}  // namespace

void GraphStore::use(const Gathered& step, const Peers& peers,
                     const std::function<void(const Graph&, const Norms&)>& work) {
  std::shared_ptr<const Built> built;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = kept_.find(step.key); found != kept_.end()) built = found->second;
  }
  if (built) return work(built->graph, built->norms);

  const std::size_t ops = mostOpsIn(step.messages);
  std::unique_lock alone(largeGraph_, std::defer_lock);
  if (ops > kLargeGraphOps) alone.lock();
  const auto fresh = std::make_shared<const Built>(buildGraph(step.messages, peers));
  work(fresh->graph, fresh->norms);

  const std::lock_guard lock(mutex_);
  if (keptOps_ + fresh->graph.ops.size() > kMostOpsKept) return;
  keptOps_ += fresh->graph.ops.size();
  kept_.emplace(step.key, fresh);
}

}  // namespace rankscope::diagnosis
