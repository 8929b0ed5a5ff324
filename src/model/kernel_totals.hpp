// A rank's kernels added up by kind, and two such summaries side by side.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "rankscope/profile.hpp"

namespace rankscope {

/// The durations of all events of one kind. All zero if there is none.
struct Timing {
  std::int64_t count = 0;
  Ns total = 0;
  Ns min = 0;
  Ns max = 0;

  void add(Ns duration) { *this += {1, duration, duration, duration}; }
  Timing& operator+=(const Timing& more);
  double mean() const { return count == 0 ? 0 : static_cast<double>(total) / count; }

  bool operator==(const Timing&) const = default;
  void serialize(auto& archive) { archive(count, total, min, max); }
};

enum class KernelKey : std::uint8_t {
  Type,           ///< type, then core. A kernel without a type, as at Level0, goes by its name.
  NameAndShapes,  ///< name, then input shapes
  TypeAndShapes,
};

struct KernelTotal {
  std::string name{};
  std::string detail{};  ///< the second part of the key; empty if not recorded
  Timing timing{};

  bool operator==(const KernelTotal&) const = default;
  void serialize(auto& archive) { archive(name, detail, timing); }
};

struct KernelTotals {
  std::vector<KernelTotal> rows{};  ///< by name, then detail
  int steps = 1;                    ///< how many steps they cover; 1 without step marks

  /// Adds other steps, or another rank's: figures per step are then means over both.
  KernelTotals& operator+=(const KernelTotals& more);
  void serialize(auto& archive) { archive(rows, steps); }
};

/// Its symbols are of the rank's pool.
using KernelKeyOf = std::function<std::pair<Symbol, Symbol>(const Kernel&)>;
KernelKeyOf kernelKey(KernelKey key);

/// Of the kernels in `steps`, which takes Part::EventSteps; of all kernels if `steps` is empty.
KernelTotals totalKernels(const RankProfile& rank, const KernelKeyOf& keyOf,
                          std::span<const StepId> steps = {});
inline KernelTotals totalKernels(const RankProfile& rank, KernelKey key,
                                 std::span<const StepId> steps = {}) {
  return totalKernels(rank, kernelKey(key), steps);
}

/// The `KernelTotals::steps` of such totals.
int stepsCovered(const RankInfo& rank, std::span<const StepId> steps);

struct KernelDifference {
  std::string name{};
  std::string detail{};
  Timing suspect{};
  Timing peer{};
  double lostPerStep = 0;  ///< ns: the suspect's total less the peer's; negative if it gains
};

/// A row for each key of either side: most time lost first, then by key.
std::vector<KernelDifference> joinByTimeLost(const KernelTotals& suspect, const KernelTotals& peer);

}  // namespace rankscope
