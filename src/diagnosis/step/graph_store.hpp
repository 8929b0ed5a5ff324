// The graphs of the steps that a process owns, in memory that follows the ranks, not the steps.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "diagnosis/step/norms.hpp"

namespace rankscope::diagnosis {

struct BuiltStep {
  Graph graph;
  std::optional<Norms> norms{};
};

/// A graph is kept from one use to the next if there is room, and else built anew. Thread-safe.
class GraphStore {
 public:
  /// Waits while other threads work on all that there is room for. A new step has no `norms`.
  void use(const GatheredStream& step, int round, const Peers& peers,
           const std::function<void(BuiltStep&)>& work);

 private:
  std::mutex mutex_;
  std::condition_variable workEnded_;
  std::map<std::string, std::unique_ptr<BuiltStep>> kept_;
  int round_ = 0;
  std::size_t opsKept_ = 0;
  std::size_t opsInWork_ = 0;
};

}  // namespace rankscope::diagnosis
