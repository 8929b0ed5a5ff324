// What a rank does once for each microbatch, and the gradients and parameters that it moves once a
// step. Times are nanoseconds.
#pragma once

#include <array>
#include <optional>

#include "diagnosis/peers.hpp"
#include "diagnosis/step/edit.hpp"

namespace rankscope::diagnosis {

struct Graph;
struct Track;

/// What the rank's forward and backward passes take, without its waiting for other stages. 0
/// outside a pipeline.
double passTimeOf(const Graph& graph, const Track& track, const Peers& peers);

/// The ops of one group and `Flow`, summed over its ranks. Pointer-free.
struct Buckets {
  double time = 0;        ///< from the last partner's arrival, as are the next two
  double background = 0;  ///< of those that the rank did not wait for at once
  double last = 0;        ///< of the last one that is not a mere scalar
  double ownBetween = 0;  ///< the rank's own time from the first such to the last
  double megabytes = 0;

  Buckets& operator+=(const Buckets& more);
};

/// By group and flow.
std::map<std::pair<Index, Flow>, Buckets> bucketsOf(const Graph& graph, const Track& track);

}  // namespace rankscope::diagnosis
