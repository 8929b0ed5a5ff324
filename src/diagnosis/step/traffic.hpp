// What a communication group did in one step, by the same matches and clocks as the verdict.
#pragma once

#include <cstdint>
#include <vector>

#include "rankscope/intervals.hpp"
#include "rankscope/message.hpp"

namespace rankscope::diagnosis {

/// Sums over a rank's ops in one group. Those whose partners are in no dump are `elapsed` alone.
struct MemberStep {
  std::int32_t rank = 0;
  std::int32_t ops = 0;
  Ns elapsed = 0;
  Ns wait = 0;      ///< until the last partner arrived, whether or not compute hid it
  Ns transfer = 0;  ///< from then on
};

/// One collective or transfer, as each rank in it saw it, on the common clock.
struct Operation {
  std::uint64_t name = 0;                         ///< from `nameKey`, on the rank that took longest
  Ns longest = 0;                                 ///< that rank's time in it
  std::vector<std::pair<int, Interval>> spans{};  ///< by rank

  void serialize(auto& archive) { archive(name, longest, spans); }
};

struct GroupStep {
  static constexpr std::size_t kCostliest = 5;

  std::int32_t group = 0;  ///< in `Topology::groups`
  std::vector<MemberStep> members{};
  std::vector<Operation> costliest{};  ///< the longest first

  void serialize(auto& archive) { archive(group, Block(members), costliest); }
};

}  // namespace rankscope::diagnosis
