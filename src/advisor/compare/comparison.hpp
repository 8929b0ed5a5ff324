// The kernels and host calls of one rank beside another's: the slowest rank beside the fastest of
// its pipeline stage, or the rank that lost most beside its twin in a benchmark.
#pragma once

#include <optional>
#include <vector>

#include "advisor/compare/detail/detail_sheets.hpp"
#include "model/kernel_totals.hpp"
#include "rankscope/analysis.hpp"

namespace rankscope::advisor {

/// The registered analysis.
inline constexpr const char* kComparison = "comparison";

/// `benchmark_profiling_path`, `benchmark_rank`, `benchmark_step_id` and `group_by`.
const std::vector<OptionSpec>& benchmarkOptions();
/// `subject` and `min_spread`, which the advisor sets itself.
const std::vector<OptionSpec>& selectionOptions();

/// A flag among the options: the advisor sets it to do without `Comparisons::details`.
inline constexpr const char* kBrief = "brief";

/// What to read as the benchmark; absent if the ranks are compared among themselves.
std::optional<Settings> benchmarkOf(const Settings& settings);

enum class Subject : std::uint8_t { Kernels, Calls };

constexpr const char* nameOf(Subject subject) {
  return subject == Subject::Kernels ? "kernels" : "apis";
}

struct Side {
  int rank = 0;
  std::optional<StepId> step{};  ///< absent for the whole capture

  bool operator==(const Side&) const = default;
  bool operator<(const Side& other) const {
    return std::pair(rank, step) < std::pair(other.rank, other.step);
  }
  void serialize(auto& archive) { archive(rank, step); }
};

struct Pairing {
  Subject subject = Subject::Kernels;
  Side target{};
  Side benchmark{};
  std::optional<int> stage{};  ///< of both, if they were chosen within a pipeline stage

  bool operator==(const Pairing&) const = default;
};

struct Comparison {
  Pairing pairing{};
  Text title{};
  Text summary{};          ///< a sentence
  double lostUs = 0;       ///< per step, over all rows; negative if the target gains
  double benchmarkUs = 0;  ///< likewise, the benchmark's time
  int benchmarkSteps = 1;
  /// Most time lost first. For host calls these are self times without waiting.
  std::vector<KernelDifference> differences{};
  Table rows{};  ///< the same, under msprof-analyze's sheet name and headings
};

struct Comparisons {
  std::optional<Table> rankByRank{};  ///< step times beside the benchmark's, for several ranks
  std::vector<Comparison> made{};     ///< kernels first, then by time lost
  std::vector<Text> notMade{};        ///< a sentence for each subject without a comparison
  std::optional<Details> details{};   ///< of the pair that loses most
};

/// Throws `Error` if the analysis could not run.
const Comparisons& comparisonsOf(const Finding& finding);

}  // namespace rankscope::advisor
