// An opportunity before it has been priced, and the rules that raise one. Each rule has a file in
// proposals/, and its thresholds in rules.yaml under `opportunities`.
#pragma once

#include <vector>

#include "diagnosis/budget/sample.hpp"

namespace rankscope::diagnosis {

struct Proposal {
  Opportunity opportunity;  ///< without its gain and summary
  Edit edit{};
  Text loss{};    ///< "The hosts hold the devices back."
  Text change{};  ///< "Faster dispatch"

  bool isOfHosts() const { return opportunity.kind <= OpportunityKind::HostCall; }
};

/// Each leaves out what cannot gain `leastGain`.
std::vector<Proposal> proposeForHosts(const Job& job, const Sample& sample);
std::vector<Proposal> proposeOverlap(const Job& job, const Sample& sample);
std::vector<Proposal> proposePlacement(const Job& job);
std::vector<Proposal> proposeForKernels(const Job& job, const Sample& sample);

/// A replay cannot add passes, so this one comes with its gain, from what the replay has measured.
std::optional<Proposal> proposeMicrobatches(const Job& job, const Bubble& bubble);

/// In nanoseconds.
double leastGain(const Job& job);
/// Advice names PyTorch's settings only where that wrote the dumps.
bool usesPyTorch(const Job& job);
/// And Megatron's only where it recorded its parallel sizes too.
bool usesMegatron(const Job& job);

}  // namespace rankscope::diagnosis
