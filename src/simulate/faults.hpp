// What faults do to a job.
#pragma once

#include <span>
#include <vector>

#include "simulate/job.hpp"
#include "simulate/network.hpp"

namespace rankscope::simulation {

/// The ranks that `fault` strikes, ascending. A late dataloader strikes only those that read data.
std::vector<int> ranksOf(const Fault& fault, const Layout& layout);

/// The state of one rank in one step.
struct Health {
  struct SlowKernels {
    std::string_view types;
    double factor;
  };

  std::vector<SlowKernels> slowKernels{};
  int megahertz = kNominalMegahertz;
  double dispatchFactor = 1;
  Ns gcPause = 0;
  Ns dataDelay = 0;  ///< over all of the step's batches

  double computeFactor(const KernelSpec& kernel) const;
};

class Faults {
 public:
  /// Every fault must have its `size`. Throws `UsageError` for one that has nothing to strike.
  Faults(const Job& job, std::vector<Fault> faults);

  Health healthOf(int rank, int step) const;
  /// Lengthens those of the op's transfers that cross a faulty link.
  void strike(const Place& place, std::span<Transfer> transfers) const;

 private:
  struct Active {
    Fault fault;
    double size;
    std::vector<int> ranks;
    std::vector<Place> stalls;  ///< of a retransmission: the ops that it holds up, ascending
  };

  bool strikes(const Active& active, int rank, int step) const;

  const Job& job_;
  std::vector<Active> active_;
};

}  // namespace rankscope::simulation
