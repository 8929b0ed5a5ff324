// The data that a report.html carries, and the small job that several tests make one of.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "rankscope/profile.hpp"

namespace rankscope::testing {

nlohmann::json pageData(const std::string& html);

inline constexpr Ns kMs = 1'000'000;
inline constexpr Ns kJobStart = 1'700'000'000'000'000'000;

/// Four ranks on two hosts, the second host's clock 3 s ahead. In each of two steps of 100 ms, a
/// rank ten times runs a kernel of 4 ms and joins an allReduce, which ends 2 ms after the last has
/// arrived. Rank 2 takes 8 ms for the kernel. `name` is in the names of its host, kernel and ops.
std::vector<RankProfile> jobWithSlowRank(const std::string& name = "x");

}  // namespace rankscope::testing
