// The graphs of the shards that a process owns, between one request and the next.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "diagnosis/step/norms.hpp"
#include "rankscope/analysis.hpp"

namespace rankscope::diagnosis {

struct BuiltStep {
  Graph graph;
  Norms norms;

  void serialize(auto& archive) { archive(graph, norms); }
};

/// Before the work on a large step. Its new threads would else each keep what earlier ones freed.
void shrinkIfLarge(std::size_t opsPerStep);

/// Keeps some in memory. The others are shelved as mail to their own keys, which the engine puts on
/// disk. `mail` is that of the shard. Thread-safe.
class GraphStore {
 public:
  /// Forgets the graphs of earlier editions.
  std::shared_ptr<BuiltStep> makeNew(const Inbox& mail, int edition);
  std::shared_ptr<BuiltStep> take(const Inbox& mail);
  /// For a graph that is new or has changed.
  void put(const Inbox& mail, std::shared_ptr<BuiltStep> built, std::size_t opsPerStep,
           WorkerEmitter& out);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<BuiltStep>> kept_;
  int edition_ = 0;
  std::size_t opsKept_ = 0;
};

}  // namespace rankscope::diagnosis
