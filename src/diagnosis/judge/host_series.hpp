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

/// For `Suspect::heldUp`.
double idleBeyondPeer(const Suspect& suspect, const Job& job);

/// How much longer than the rest of its stage each device idles, step by step.
class IdleBursts {
 public:
  explicit IdleBursts(const Job& job);

  /// Whether other ranks, of any stage, idle about as long in the steps that spare `outlier`, and
  /// so often that chance would give some rank as many.
  bool comeInTurn(const Outlier& outlier) const;

 private:
  const Job& job_;
  std::map<int, std::vector<double>> byRank_;
  std::vector<std::vector<double>> byStep_;  ///< ascending
};

/// "The device of rank 5 sits idle for ...". `peer` may be absent.
Text describeIdle(const Outlier& outlier, std::optional<int> peer, const Job& job);

}  // namespace rankscope::diagnosis
