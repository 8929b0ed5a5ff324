// What the rules on hosts share.
#pragma once

#include "diagnosis/judge/suspect.hpp"

namespace rankscope::diagnosis {

/// By step; NaN where the rank's host was not read.
std::vector<double> ofHost(int rank, const Job& job,
                           const std::function<double(const HostStep&)>& valueOf);

/// In a capture of one step, idle ranks on several hosts may as well be taking turns.
bool mayTakeTurns(const std::set<int>& ranks, const Job& job);

/// Runs `find` until the hosts of all that it names have been read whole: a mate with time to spare
/// shows a fault of its host in its calls alone.
Suspects withHostMates(Job& job, const std::function<Suspects()>& find);

/// "The device of rank 5 sits idle for ...". `peer` may be absent.
Text describeIdle(const Outlier& outlier, std::optional<int> peer, const Job& job);

}  // namespace rankscope::diagnosis
