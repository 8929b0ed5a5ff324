#include "diagnosis/budget/opportunities.hpp"

#include <algorithm>

namespace rankscope::diagnosis {
namespace {

bool isOfHost(const Suspect& suspect) {
  return suspect.verdict.isOfHost();
}

}  // namespace

double leastGain(const Job& job) {
  return job.rules["opportunities"]["least_gain"].number() * job.meanPeriod;
}

bool usesPyTorch(const Job& job) {
  return job.cluster.ranks().front().producer == Producer::PyTorch;
}

bool usesMegatron(const Job& job) {
  return usesPyTorch(job) && job.topology.sizes;
}

Proposals::Proposals(const Job& job, const Suspects& suspects) : job_(job) {
  const Sample sample(job, suspects);
  for (const std::vector<Proposal>& some :
       {proposeForHosts(job, sample), proposeOverlap(job, sample), proposePlacement(job),
        proposeForKernels(job, sample)})
    proposals_.insert(proposals_.end(), some.begin(), some.end());
  for (const Proposal& proposal : proposals_) edits_.push_back(proposal.edit);
  if (std::ranges::none_of(suspects, isOfHost)) return;

  Edit mending;
  for (const Suspect& suspect : suspects) {
    if (isOfHost(suspect)) mending += suspect.edit;
  }
  edits_.push_back(mending);
  for (const Proposal& proposal : proposals_) {
    if (proposal.isOfHosts()) edits_.emplace_back(mending) += proposal.edit;
  }
}

std::vector<Opportunity> Proposals::priced(std::span<const double> savings, const Suspects& faults,
                                           const Diagnosis& diagnosis) const {
  std::vector<Proposal> all = proposals_;
  const bool hasFaultyHost = std::ranges::any_of(faults, isOfHost);
  const std::size_t mending = all.size();
  std::size_t onceMended = mending;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const double saving =
        hasFaultyHost && all[i].isOfHosts() ? savings[++onceMended] - savings[mending] : savings[i];
    all[i].opportunity.gainUsPerStep = saving / 1e3;
  }
  if (diagnosis.bubble) {
    if (auto more = proposeMicrobatches(job_, *diagnosis.bubble)) all.push_back(std::move(*more));
  }

  std::vector<Opportunity> kept;
  for (Proposal& proposal : all) {
    const double gain = proposal.opportunity.gainUsPerStep;
    if (gain * 1e3 < leastGain(job_)) continue;
    kept.emplace_back(std::move(proposal.opportunity)).summary = tr(
        "{} {} would save {:.1f} ms a step ({:.1f}%).", "{}{}每迭代可节省 {:.1f} ms（{:.1f}%）。",
        proposal.loss, proposal.change, gain / 1e3, 100 * gain / diagnosis.stepUs);
  }
  std::ranges::stable_sort(kept, std::greater(), &Opportunity::gainUsPerStep);
  return kept;
}

}  // namespace rankscope::diagnosis
