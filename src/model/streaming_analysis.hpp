// An analysis that is sent more under one key than it wants in memory at once.
#pragma once

#include "rankscope/analysis.hpp"

namespace rankscope {

/// `Gathered`, with messages that are read one at a time, or not at all.
struct GatheredStream {
  std::string_view key;
  std::string_view request;
  std::size_t bytes = 0;  ///< of all messages
  std::function<void(const std::function<void(const Message&)>&)> forEachMessage;
};

class StreamingAnalysis : public Analysis {
 public:
  /// In place of `combine`, under the same contract.
  virtual void combineStream(const GatheredStream& gathered, WorkerEmitter& out) const = 0;
};

}  // namespace rankscope
