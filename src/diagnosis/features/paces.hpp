// How fast devices and hosts are, whatever data they were given.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "diagnosis/job.hpp"

namespace rankscope::diagnosis {

/// By rank and step: the logarithm of its time for some work over that of the job's fast ranks.
/// NaN where it has nothing in common with another rank.
using Paces = std::map<int, std::vector<double>>;

/// Ranks whose kernels were not read have the paces of their lookalikes, adjusted by their compute
/// time.
struct DevicePaces {
  Paces cube;  ///< of matmuls that the cube bounds; without any, of kernels too small for memory to
               ///< bound
  Paces memory;
  Paces attention;  ///< at equal shapes, which may hide unequal work
  /// Without shapes, the first three are of kernels of one name within a stage, and follow the
  /// number of tokens. This one then compares stages, by what all their kernels have in common.
  Paces acrossStages;
  bool hasShapes = false;
};

/// Whether its time follows the bandwidth of the memory, as far as its class and shapes tell.
bool isMemoryBound(const KernelKind& kind);

DevicePaces devicePacesOf(const Job& job);

/// Of the logarithms of calls' ratios, and their numbers. It is their mean, since bursts slow only
/// some; but a call that blocks counts as no more than a few times slower than most.
double callPaceOf(const std::vector<std::pair<double, double>>& ratios);

/// Of like host calls, for the ranks whose calls were read.
Paces callPacesOf(const Job& job);

}  // namespace rankscope::diagnosis
