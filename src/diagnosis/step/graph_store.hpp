// The graphs of the steps that a process owns, within a bound on memory.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "diagnosis/step/norms.hpp"

namespace rankscope::diagnosis {

/// Small graphs are kept from one request to the next. The others are built anew, and the
/// largest one at a time. Thread-safe.
class GraphStore {
 public:
  void use(const Gathered& step, const Peers& peers,
           const std::function<void(const Graph&, const Norms&)>& work);

 private:
  struct Built {
    explicit Built(Graph built) : graph(std::move(built)), norms(graph) {}

    Graph graph;
    Norms norms;
  };

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Built>, std::less<>> kept_;
  std::size_t keptOps_ = 0;
  std::mutex largeGraph_;
};

}  // namespace rankscope::diagnosis
