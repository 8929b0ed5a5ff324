// An analysis that reads a rank's files itself.
#pragma once

#include "input/dump.hpp"
#include "rankscope/analysis.hpp"

namespace rankscope::engine {

class DumpAnalysis : public Analysis {
 public:
  /// Follows `map`, under the same contract.
  virtual void mapFiles(const input::Dump& dump, WorkerEmitter& out) const = 0;

  /// If so, a file that `revisit` cannot read is a warning, and leaves the exit status alone.
  virtual bool revisitsOnlyToIllustrate() const { return false; }
};

}  // namespace rankscope::engine
