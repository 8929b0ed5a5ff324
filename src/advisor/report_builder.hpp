// From the ranks' digests to the report, on the root.
#pragma once

#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "advisor/checklist.hpp"

namespace rankscope::advisor {

/// A rank, and the index of a check that fired on it.
using HitKey = std::pair<int, std::size_t>;

/// Returns those hits, less any that cannot be had again.
using FetchHits = std::function<std::map<HitKey, Hit>(const std::vector<HitKey>&)>;

/// The summaries of `cluster` are `RankDigest`s, of `onlyStep` if that is given.
Report buildReport(const Checklist& checks, const Cluster& cluster, std::optional<StepId> onlyStep,
                   const FetchHits& fetch);

}  // namespace rankscope::advisor
