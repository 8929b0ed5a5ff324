// Which rank a send or receive talks to, and which of its ops.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "rankscope/matching.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::recipes {

/// The group-local ranks that an op's notifications name.
struct Ends {
  std::int32_t own = kUnknown;
  std::int32_t other = kUnknown;
  bool areSeveral = false;

  bool areKnown() const { return own != kUnknown && !areSeveral; }
};

/// Parallel to `commOps`; unknown without Part::CommTasks.
std::vector<Ends> endsOf(const RankProfile& rank);

/// The transfers of one member of a group; none if its dump is absent.
struct Stage {
  std::span<const TimedOp> ops{};
  std::span<const Ends> ends{};  ///< parallel to `ops`
};

/// `matchTransfers` for a group's `stages`, in pipeline order. Where the ops name their other
/// ends, it is applied to each two ranks apart, which leaves nothing to guess from times.
std::vector<OpPair> pairTransfers(std::span<const Stage> stages);

}  // namespace rankscope::recipes
