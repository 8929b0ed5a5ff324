// The links over which collectives pass large tensors from host to host. Each waits for the slowest
// of its ring, so a slow uplink or switch leaves no healthy link to compare with in that step.
#pragma once

#include <set>
#include <vector>

#include "diagnosis/job.hpp"
#include "diagnosis/verdict.hpp"

namespace rankscope::diagnosis {

using LinksByStep = std::vector<std::vector<LinkMeasure>>;

bool isOfRing(const LinkMeasure& use);

/// The job's links. In a step in which the fastest rings were slower than in another by `least`, a
/// share, they are expected to run as in that other.
LinksByStep linksOf(const Job& job, double least);

/// GB/s that the rings' links are expected to move; 0 without any.
double rateOfRings(const LinksByStep& links);

/// Rings that all run far below those of other groups, so that none has a healthy like.
struct SlowerRings {
  std::set<int> ranks{};
  double rate = 0;  ///< GB/s, as is the next
  double bestRate = 0;
};

/// Those that are expected to take `least`, a share, longer than the fastest group's.
std::optional<SlowerRings> slowerRingsOf(const LinksByStep& links, double least);

/// The rings' links between two hosts, which an uplink or a switch slows alike. Their median is far
/// steadier than one link.
struct Hop {
  std::set<LinkEnds> links{};
  double slowdown = 0;  ///< the median of their times over what is expected of them
};

/// The slowest first.
std::vector<Hop> hopsOf(const LinksByStep& links, const Peers& peers, std::size_t fewestLinks);

/// Of the rings' links, the share that lies in one ring with some of `slow`.
double shareHeldBack(const LinksByStep& links, const std::set<LinkEnds>& slow);

/// Has a ring's link expected to move that many GB/s, if that is more.
void expectRate(double rate, LinkMeasure& use);

}  // namespace rankscope::diagnosis
