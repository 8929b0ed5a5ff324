// The changes that would help all ranks, priced in the same replay as the faults.
#pragma once

#include "diagnosis/budget/proposal.hpp"

namespace rankscope::diagnosis {

class Proposals {
 public:
  Proposals(const Job& job, const Suspects& suspects);

  /// To be replayed, each on its own.
  const std::vector<Edit>& edits() const { return edits_; }
  /// `savings` are those of `edits`, in ns. It takes the step and the bubble from `diagnosis`.
  std::vector<Opportunity> priced(std::span<const double> savings, const Suspects& faults,
                                  const Diagnosis& diagnosis) const;

 private:
  const Job& job_;
  std::vector<Proposal> proposals_;
  /// One for each proposal. If a host is suspected: then its mending, and with that each proposal
  /// for the hosts again, so that a fault's cost is not offered a second time as a gain.
  std::vector<Edit> edits_;
};

}  // namespace rankscope::diagnosis
