// Telling from their times whether two ranks' collectives were paired rightly, and pairing them
// anew if not. The ends of one collective coincide, up to the offset between the two clocks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "rankscope/matching.hpp"

namespace rankscope::matching {

inline constexpr std::int32_t kNoPartner = -1;

struct Alignment {
  /// For each of the rank's ops, its place in the reference.
  std::vector<std::int32_t> partners;
  Ns offset = 0;  ///< the rank's clock less the reference's
};

struct ClockHints {
  std::optional<Ns> known{};
  Ns likely = 0;  ///< as that of the rank before, which is often on the same host
};

/// Keeps `byName`, which is parallel to `ops`, unless another pairing is clearly better. Both lists
/// hold collectives alone, by start. Takes constant time where the clocks are as hinted and every
/// op has a partner, and else linear time.
Alignment align(std::span<const TimedOp> reference, std::span<const TimedOp> ops,
                std::vector<std::int32_t> byName, const ClockHints& hints);

}  // namespace rankscope::matching
