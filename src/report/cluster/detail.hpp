// What the report reads again, of a few ranks only: a step's ops, kernels, a stretch of timeline.
#pragma once

#include <optional>
#include <vector>

#include "diagnosis/rank_step.hpp"
#include "model/kernel_totals.hpp"
#include "rankscope/phases.hpp"
#include "report/cluster/timeline.hpp"

namespace rankscope::report {

/// Which few dozen kernels of a step the timeline shows.
struct ExcerptRequest {
  StepId step = kNoStep;
  /// Its index among the step's kernels. If absent, the stretch in which the device idles most.
  std::optional<std::size_t> firstKernel{};
  std::optional<Ns> length{};  ///< in place of that of those kernels
  bool seeksOneStall = false;  ///< else many short gaps count for more than a long one

  void serialize(auto& archive) { archive(step, firstKernel, length, seeksOneStall); }
};

struct Excerpt {
  std::size_t firstKernel = 0;
  Interval window{};
  Ns idle = 0;          ///< within the window, neither computing nor communicating
  Timeline timeline{};  ///< its slices are the outermost, the longest first

  void serialize(auto& archive) { archive(firstKernel, window, idle, timeline); }
};

/// Each member that is set fills its namesake in `Detail`.
struct DetailRequest {
  std::optional<StepId> ops{};
  std::optional<std::vector<StepId>> kernels{};  ///< of these steps; of all if it is empty
  std::optional<ExcerptRequest> excerpt{};
  bool idle = false;  ///< within the step of `ops`

  void serialize(auto& archive) { archive(ops, kernels, excerpt, idle); }
};

/// What the rank's dump lacks stays empty.
struct Detail {
  diagnosis::RankStep ops{};
  KernelTotals kernelsByType{};
  KernelTotals kernelsByShape{};
  std::optional<Excerpt> excerpt{};
  /// Gaps too thin to see are gathered into stretches as long as they are together.
  std::optional<std::vector<Interval>> idle{};

  void serialize(auto& archive) { archive(ops, kernelsByType, kernelsByShape, excerpt, idle); }
};

using DetailVisit = Revisit<Detail(DetailRequest)>;

/// The root's side: one for each of `ranks`, which are read in parallel.
std::vector<Detail> readDetails(Cluster& cluster, const DetailVisit& visit,
                                std::span<const int> ranks, const DetailRequest& request);

/// The worker's side.
Detail detailOf(const RankProfile& rank, const DetailRequest& request);

}  // namespace rankscope::report
