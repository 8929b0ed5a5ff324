// What faults do to a job.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "simulate/job.hpp"
#include "simulate/network.hpp"
#include "simulate/stalls.hpp"

namespace rankscope::simulation {

/// Whether `fault`, whose cause must be one of links, lies on the link between the two ranks.
bool liesOn(const Fault& fault, int rank, int peer);
/// Of the job's `bulkLinks`, those that it lies on.
std::vector<RankPair> linksOf(const Fault& fault, const Job& job);

/// The ranks that a verdict on `fault` names, ascending. A late dataloader strikes only those that
/// read data.
std::vector<int> ranksOf(const Fault& fault, const Job& job);

/// Whether `fault` is at work in `step`, given that `rank` is among its targets.
bool strikesIn(const Fault& fault, const Job& job, int rank, int step);

/// The state of one rank in one step.
struct Health {
  struct SlowKernels {
    std::string_view types;
    double factor;
  };

  std::vector<SlowKernels> slowKernels{};
  int megahertz = 0;
  double memoryFactor = 1;
  double dispatchFactor = 1;
  double burstFactor = 1;  ///< on host calls, while a neighbour takes the CPU
  Ns gcPause = 0;
  Ns dataDelay = 0;  ///< over all of the step's batches
  std::vector<Stall> stalls{};

  double computeFactor(const KernelSpec& kernel) const;
};

class Faults {
 public:
  /// Every fault must have its `size`. Throws `UsageError` for one that has nothing to strike.
  Faults(const Job& job, std::vector<Fault> faults);

  Health healthOf(int rank, int step) const;
  /// Lengthens those of the op's transfers that cross a faulty link, or follow one in a ring.
  void strike(const Place& place, const Communicate& op, std::span<Transfer> transfers) const;

 private:
  struct Active {
    Fault fault;
    double size;
    std::vector<int> ranks;     ///< empty for a fault of links
    std::vector<Place> stalls;  ///< of a retransmission: the ops that it holds up, ascending
  };

  void weaken(Health& health, const Active& active, int rank, int step) const;
  double linkSlowdown(int rank, int peer, int step) const;
  double ringSlowdown(const Place& place, const Communicate& op) const;

  const Job& job_;
  std::vector<Active> onRanks_;
  std::vector<Active> onLinks_;
};

}  // namespace rankscope::simulation
