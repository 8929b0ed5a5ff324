// An analysis that is sent more under one key than it wants in memory at once.
#pragma once

#include "rankscope/analysis.hpp"

namespace rankscope {

/// `Gathered`, with the key's messages of any round, which are read one at a time or not at all. A
/// copy serves in the key's later tasks too.
struct GatheredStream {
  using Visitor = std::function<void(const Message&)>;

  std::string key;
  int round = 0;             ///< of the task
  std::string_view request;  ///< valid during the task
  std::function<std::size_t(int round)> bytesIn;
  std::function<void(int round, const Visitor&)> read;
  /// Frees their memory and disk space.
  std::function<void(int round)> drop;

  void take(int of, const Visitor& visit) const {
    read(of, visit);
    drop(of);
  }
};

class StreamingAnalysis : public Analysis {
 public:
  /// In place of `combine`, under the same contract.
  virtual void combineStream(const GatheredStream& gathered, WorkerEmitter& out) const = 0;
};

}  // namespace rankscope
