// The graphs of the steps that a process owns, in memory that follows the ranks, not the steps.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "diagnosis/step/norms.hpp"

namespace rankscope::diagnosis {

/// A graph is kept from one use to the next if there is room, and else built anew. Thread-safe.
class GraphStore {
 public:
  /// Waits while other threads work on all that there is room for.
  void use(const GatheredStream& step, const Peers& peers, bool willBeUsedAgain,
           const std::function<void(const Graph&, const Norms&)>& work);

 private:
  struct Built {
    explicit Built(Graph built) : graph(std::move(built)), norms(graph) {}

    Graph graph;
    Norms norms;
  };

  std::mutex mutex_;
  std::condition_variable workEnded_;
  std::map<std::string, std::unique_ptr<Built>, std::less<>> kept_;
  std::size_t opsKept_ = 0;
  std::size_t opsInWork_ = 0;
};

}  // namespace rankscope::diagnosis
