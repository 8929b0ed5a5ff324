// How fast each link moved its data, beside links like it.
#pragma once

#include <vector>

#include "diagnosis/peers.hpp"
#include "diagnosis/timeline.hpp"

namespace rankscope::diagnosis {

struct Graph;

/// The time of less traffic in a step is mostly latency, whatever the link's rate.
constexpr double kTellingMb = 1;

/// One direction of a link, for one op family of one group. Pointer-free.
struct LinkMeasure {
  int source = 0;  ///< global, as is the destination
  int destination = 0;
  Index group = kNone;
  OpKind family = OpKind::Other;
  Transport transport = Transport::Hccs;
  bool hasSeveralOps = false;
  bool hasLike = false;      ///< else only its own best op tells what it can do
  bool isLarge = false;      ///< its ops are bound by its rate, not by latency
  bool likeAreSlow = false;  ///< in this step, so that `expectedMilliseconds` is not theirs
  float megabytes = 0;
  float milliseconds = 0;
  float expectedMilliseconds = 0;  ///< at the pace of the fast among its like
  float worstMilliseconds = 0;     ///< of a single op
  float bestSlowdown = 0;          ///< of its fastest op, beside theirs

  double excessNs() const { return (milliseconds - expectedMilliseconds) * 1e6; }
};

/// Links are alike if they have the same transport and carry about as much, in ops of the same
/// family, for groups of the same size and role. A link that has nothing to be compared with, or
/// carries too little to tell, is left out.
std::vector<LinkMeasure> measureLinks(const Graph& graph, const Peers& peers);

}  // namespace rankscope::diagnosis
