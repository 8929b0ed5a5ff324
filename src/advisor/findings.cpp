#include "advisor/findings.hpp"

#include <algorithm>
#include <set>

#include "advisor/subjects.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::advisor {
namespace {

template <typename T>
void addOnce(std::vector<T>& items, T item) {
  if (std::ranges::count(items, item) == 0) items.push_back(std::move(item));
}

void addEvidence(Advice& advice, Sighting sighting, bool withRemedies) {
  Hit& hit = sighting.hit;
  if (sighting.check->name != advice.check) addOnce(advice.witnesses, sighting.check->name);
  advice.observations.push_back(
      tr("On rank {}: {}", "Rank {}：{}", sighting.shownRank, hit.problem));
  std::ranges::move(hit.evidence, std::back_inserter(advice.evidence));
  if (!withRemedies) return;
  for (Text& remedy : hit.remedies) addOnce(advice.remedies, std::move(remedy));
}

Advice adviceOf(Sighting sighting) {
  Hit& hit = sighting.hit;
  return {.check = sighting.check->name,
          .dimension = sighting.check->dimension,
          .title = sighting.check->title,
          .problem = std::move(hit.problem),
          .remedies = std::move(hit.remedies),
          .ranks = std::move(sighting.ranks),
          .steps = std::move(sighting.steps),
          .shownRank = sighting.shownRank,
          .distinction = std::move(sighting.distinction),
          .count = hit.found.count,
          .flaggedUs = usFromNs(hit.found.time),
          .totalUs = usFromNs(hit.examined),
          .stakeUs = sighting.stakeUs,
          .evidence = std::move(hit.evidence)};
}

}  // namespace

int FindingList::stageOf(int rank) const {
  const auto found = topology_.placements.find(rank);
  return found == topology_.placements.end() ? -1 : found->second.stage;
}

void FindingList::adopt(const CheckInfo& check, Loss loss) {
  Advice& advice =
      findings_.emplace_back(Advice{.check = check.name,
                                    .dimension = check.dimension,
                                    .title = loss.title.empty() ? check.title : loss.title,
                                    .problem = loss.problem,
                                    .remedies = {loss.remedy},
                                    .ranks = loss.ranks,
                                    .steps = loss.steps,
                                    .count = 1,
                                    .stakeUs = loss.usPerStep,
                                    .isReplayed = true});
  // An opportunity is of no rank more than of another, until a check quotes one.
  const bool isOpportunity = !loss.isFault && !loss.subject.empty();
  if (!isOpportunity && !loss.ranks.empty()) advice.shownRank = loss.ranks.front();
  if (!loss.evidence.rows.empty()) advice.evidence.push_back(loss.evidence);
  losses_.push_back(std::move(loss));
}

bool FindingList::isAtFault(int rank) const {
  return std::ranges::any_of(losses_, [&](const Loss& loss) {
    return loss.isFault && std::ranges::binary_search(loss.ranks, rank);
  });
}

bool FindingList::reaches(const Loss& loss, int rank) const {
  if (loss.reach == Loss::Reach::AllRanks || std::ranges::binary_search(loss.ranks, rank))
    return true;
  return loss.reach == Loss::Reach::OwnStages &&
         std::ranges::any_of(loss.ranks, [&](int own) { return stageOf(own) == stageOf(rank); });
}

std::optional<std::size_t> FindingList::lossShownBy(const CheckInfo& check,
                                                    std::span<const std::string> signOf,
                                                    int rank) const {
  const auto claimOf = [&](const Loss& loss) {
    const bool isOwn = std::ranges::binary_search(loss.ranks, rank);
    return std::tuple(loss.isFault, loss.isFault && isOwn, loss.usPerStep);
  };
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < losses_.size(); ++i) {
    const Loss& loss = losses_[i];
    const bool matches =
        loss.subject == check.subject || std::ranges::count(signOf, loss.subject) > 0;
    if (loss.subject.empty() || !matches || !reaches(loss, rank)) continue;
    if (!best || claimOf(loss) > claimOf(losses_[*best])) best = i;
  }
  return best;
}

void FindingList::credit(std::size_t loss, const CheckInfo& check) {
  if (check.name != findings_[loss].check) addOnce(findings_[loss].witnesses, check.name);
}

void FindingList::support(std::size_t loss, Sighting sighting) {
  Advice& advice = findings_[loss];
  if (!advice.shownRank) advice.shownRank = sighting.shownRank;
  // A loss that all ranks share goes by the name of its own check, where programs look for it.
  const bool isUnnamed = advice.dimension == Dimension::Overall && !losses_[loss].isFault;
  const std::string& subject = losses_[loss].subject;
  if (isUnnamed && (sighting.check->subject == subject || subject.starts_with(kKernelsSubject))) {
    std::erase(advice.witnesses, sighting.check->name);
    advice.witnesses.push_back(std::exchange(advice.check, sighting.check->name));
    advice.dimension = sighting.check->dimension;
    advice.title = sighting.check->title;
    advice.count = sighting.hit.found.count;
  }
  // The diagnosis has a remedy for each subject, which its check would only repeat.
  const bool addsRemedies = losses_[loss].takesRemedies && sighting.check->subject != subject;
  addEvidence(advice, std::move(sighting), addsRemedies);
}

/// Two checks of one subject that fire on one rank have seen the same time. And beside a fault,
/// what little the other ranks have of it shows what is usual.
void FindingList::addEstimates(double minorUs) {
  std::ranges::stable_sort(estimates_, std::greater(), &Sighting::stakeUs);
  std::vector<const CheckInfo*> checks;
  const std::size_t first = findings_.size();
  for (Sighting& sighting : estimates_) {
    const std::string& subject = sighting.check->subject;
    const auto loss = std::ranges::find(losses_, subject, &Loss::subject);
    if (!subject.empty() && loss != losses_.end() && sighting.stakeUs < minorUs) {
      addEvidence(findings_[loss - losses_.begin()], std::move(sighting), false);
      continue;
    }
    const auto isSame = [&](std::size_t i) {
      return checks[i] != sighting.check && !subject.empty() && checks[i]->subject == subject &&
             std::ranges::includes(findings_[first + i].ranks, sighting.ranks);
    };
    std::size_t same = 0;
    while (same < checks.size() && !isSame(same)) ++same;
    if (same < checks.size()) {
      addEvidence(findings_[first + same], std::move(sighting), true);
      continue;
    }
    checks.push_back(sighting.check);
    findings_.push_back(adviceOf(std::move(sighting)));
  }
}

std::vector<Advice> FindingList::finish(double stepUs) && {
  addEstimates(rules_.minorShare * stepUs);
  for (std::size_t i = 0; i < findings_.size(); ++i) {
    Advice& advice = findings_[i];
    std::set<int> stages;
    for (const int rank : advice.ranks) stages.insert(stageOf(rank));
    stages.erase(-1);
    advice.stages.assign(stages.begin(), stages.end());
    advice.stakeShare = stepUs > 0 ? std::min(1.0, advice.stakeUs / stepUs) : 0;
    if (advice.stakeShare >= rules_.mediumShare) advice.priority = Priority::Medium;
    if (advice.stakeShare >= rules_.highShare) advice.priority = Priority::High;
    const bool isFault = i < losses_.size() && losses_[i].isFault;
    // A check's own sheets come first under its name.
    if (advice.isReplayed && advice.dimension != Dimension::Overall &&
        !losses_[i].evidence.rows.empty())
      std::rotate(advice.evidence.begin(), advice.evidence.begin() + 1, advice.evidence.end());
    advice.isMinor = !isFault && stepUs > 0 && advice.stakeShare < rules_.minorShare;
  }
  std::ranges::stable_sort(findings_, std::greater(), &Advice::stakeUs);
  return std::move(findings_);
}

}  // namespace rankscope::advisor
