// Elementary vector kernels that pass over one tensor in turn, where a fused kernel would pass
// once.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "diagnosis/timeline.hpp"

namespace rankscope::diagnosis {

/// All runs of the same types. Times are nanoseconds, over all steps.
struct Chain {
  std::vector<std::string> types{};  ///< in the order in which they first occur
  std::string shapes{};              ///< of its first kernel's inputs
  std::int64_t width = 0;            ///< of its tensor's last dimension
  std::int64_t kernels = 0;
  double time = 0;
  double fusedTime = 0;  ///< one pass is taken to last as long as its longest kernel

  void serialize(auto& archive) { archive(types, shapes, width, kernels, time, fusedTime); }
};

/// Takes one rank's compute kernels in the order of their starts.
class ChainFinder {
 public:
  /// Before the first kernel of each kind; kinds are numbered from 0.
  void addKind(const Kernel& kernel, KernelClass kernelClass);
  void add(Index kind, double time);
  /// Any kernel that is no vector kernel ends the runs too.
  void endRuns();
  std::vector<Chain> chains() &&;

 private:
  struct Kind {
    const Kernel* kernel = nullptr;
    bool isVector = false;
    double elements = 0;  ///< of its largest input; 0 unless it is elementary
    std::int64_t width = 0;
  };
  struct Pass {
    Index kind = 0;
    double time = 0;
  };

  void addRun(std::span<const Pass> run);

  std::vector<Kind> kinds_;
  std::vector<Pass> passes_;
  std::map<std::vector<std::string_view>, Chain> chains_;
};

}  // namespace rankscope::diagnosis
