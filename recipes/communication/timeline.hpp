// Walking back from a communication op on two ranks, to where the late one fell behind.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rankscope/message.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::recipes {

/// What a rank did at one level, by start.
struct Timeline {
  struct Entry {
    Interval span;
    std::size_t name;  ///< in `names`
  };

  std::string level{};  ///< `Device`, `PyTorch` or `CANN`
  std::vector<std::string> names{};
  std::vector<Entry> entries{};

  void serialize(auto& archive) { archive(level, names, Block(entries)); }
};

// Each holds what ended by `until`.

/// Kernels, communication ops and copies.
Timeline deviceTimeline(const RankProfile& rank, Ns until);
/// Framework ops, whose names have `::`.
Timeline frameworkTimeline(const RankProfile& rank, Ns until);
Timeline cannTimeline(const RankProfile& rank, Ns until);

/// How much later or longer something was on the slow rank.
struct Difference {
  std::string name;
  Ns amount = 0;
};

struct Divergence {
  Difference duration;
  Difference start;
};

class TimelinePair {
 public:
  /// Both must outlive it.
  TimelinePair(const Timeline& slow, const Timeline& fast);

  /// Pairs entries by name, from the op that the ranks started at `slowStart` and `fastStart` back
  /// to the first pair in which the slow rank is less than `aligned` behind, and returns the
  /// largest differences on the way. Absent if there is no such pair. Adding `clockShift` to a
  /// time of the slow rank gives the fast rank's.
  std::optional<Divergence> walkBack(Ns slowStart, Ns fastStart, Ns clockShift, Ns aligned) const;

 private:
  /// The last of the fast rank's entries before `limit` with that name that ended by `until`.
  std::optional<std::size_t> counterpart(std::size_t slowName, std::size_t limit, Ns until) const;

  const Timeline& slow_;
  const Timeline& fast_;
  std::vector<std::vector<std::size_t>> fastEntries_;  ///< by the slow rank's name, ascending
};

}  // namespace rankscope::recipes
