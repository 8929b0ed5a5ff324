#include "advisor/merging.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/order_statistics.hpp"

namespace rankscope::advisor {
namespace {

using Members = std::vector<const Standing*>;

/// The ranks of one stage that have one kind of hit.
struct StageHits {
  Members members;
  std::size_t peers = 0;  ///< on which the check ran, these included
  double typicalUs = 0;  ///< the sound members' lower median, which of two ranks is the healthy one
};

bool exceeds(double stakeUs, double otherUs, Tolerance tolerance) {
  return stakeUs > tolerance.factor * otherUs && stakeUs - otherUs > tolerance.marginUs;
}

/// Those not at fault, if there are any.
Members soundest(const Members& members) {
  Members sound = members;
  std::erase_if(sound, [](const Standing* member) { return member->isAtFault; });
  return sound.empty() ? members : sound;
}

double typicalStake(const Members& members) {
  std::vector<double> stakes;
  for (const Standing* member : soundest(members)) stakes.push_back(member->stakeUs);
  return lowerMedian(stakes);
}

/// The lowest rank near the median, so that most findings quote one rank, which is read once.
const Standing& typical(const Members& members) {
  constexpr double kNear = 0.1;
  const double middle = typicalStake(members);
  const Members sound = soundest(members);
  return **std::ranges::min_element(sound, {}, [&](const Standing* member) {
    return std::pair(std::abs(member->stakeUs - middle) > kNear * middle, member->rank);
  });
}

const Standing& costliest(const Members& members) {
  return **std::ranges::min_element(members, {}, [](const Standing* member) {
    return std::pair(-member->stakeUs, member->rank);
  });
}

Cohort cohortOf(const Members& members, const Standing& shown, Text distinction) {
  Cohort cohort{.shownRank = shown.rank, .distinction = std::move(distinction)};
  for (const Standing* member : members) cohort.ranks.push_back(member->rank);
  std::ranges::sort(cohort.ranks);
  return cohort;
}

Text peersOf(const Standing& rank) {
  return rank.stage < 0 ? tr("ranks", "rank") : tr("ranks of the same stage", "同一阶段的 rank");
}

/// Stages of like stakes, which are one finding.
Cohort cohortOf(std::span<const StageHits> stages, bool othersDiffer, std::size_t checked) {
  Members members;
  std::size_t peers = 0;
  for (const StageHits& stage : stages) {
    members.insert(members.end(), stage.members.begin(), stage.members.end());
    peers += stage.peers;
  }
  Text distinction;
  if (2 * members.size() <= peers) {
    distinction = tr("Only {0} of the {1} {2} that were checked had it in this form.",
                     "已检查的 {1} 个{2}中，只有 {0} 个出现这种情况。", members.size(), peers,
                     peersOf(*members.front()));
  } else if (othersDiffer) {
    distinction = tr("Other pipeline stages have this too, with another time at stake.",
                     "其他流水线阶段也有此问题，但影响的时间不同。");
  } else if (peers < checked) {
    distinction = tr("Other pipeline stages do not have it in this form.",
                     "其他流水线阶段没有出现这种情况。");
  }
  return cohortOf(members, typical(members), std::move(distinction));
}

/// Moves those out of `stages` that have more at stake than their peers.
void takeOutliers(std::map<int, StageHits>& stages, Tolerance tolerance,
                  std::vector<Cohort>& cohorts) {
  Members outliers;
  for (auto& [index, stage] : stages) {
    stage.typicalUs = typicalStake(stage.members);
    Members ordinary;
    for (const Standing* member : stage.members) {
      const bool standsOut =
          !member->isAtFault && exceeds(member->stakeUs, stage.typicalUs, tolerance);
      (standsOut ? outliers : ordinary).push_back(member);
    }
    stage.peers -= stage.members.size() - ordinary.size();
    stage.members = std::move(ordinary);
  }
  if (outliers.empty()) return;
  const Standing& worst = costliest(outliers);
  cohorts.push_back(
      cohortOf(outliers, worst,
               tr("Rank {} has {:.3f} ms a step at stake, where other {} have {:.3f} ms.",
                  "Rank {} 每个迭代受影响 {:.3f} ms，而其他{}为 {:.3f} ms。", worst.rank,
                  worst.stakeUs / 1000, peersOf(worst), stages.at(worst.stage).typicalUs / 1000)));
}

void mergeKind(std::map<int, StageHits>& byStage, Tolerance tolerance, std::size_t checked,
               std::vector<Cohort>& cohorts) {
  for (const auto& [index, stage] : byStage) checked -= stage.members.size();
  takeOutliers(byStage, tolerance, cohorts);
  std::vector<StageHits> stages;
  for (auto& [index, stage] : byStage) {
    checked += stage.members.size();
    stages.push_back(std::move(stage));
  }
  std::ranges::stable_sort(stages, std::greater(), &StageHits::typicalUs);
  for (auto first = stages.begin(); first != stages.end();) {
    const auto last = std::find_if(first + 1, stages.end(), [&](const StageHits& stage) {
      return exceeds(first->typicalUs, stage.typicalUs, tolerance);
    });
    cohorts.push_back(
        cohortOf({first, last}, first != stages.begin() || last != stages.end(), checked));
    first = last;
  }
}

}  // namespace

Cohort asOne(std::span<const Standing> standings) {
  Members members;
  for (const Standing& standing : standings) members.push_back(&standing);
  return cohortOf(members, costliest(members), {});
}

std::vector<Cohort> mergeRanks(std::span<const Standing> standings, Tolerance tolerance) {
  std::map<int, std::size_t> stageSizes;
  for (const Standing& standing : standings) ++stageSizes[standing.stage];
  std::map<std::string_view, std::map<int, StageHits>> kinds;
  for (const Standing& standing : standings) {
    if (!standing.fired) continue;
    StageHits& stage = kinds[standing.kind][standing.stage];
    stage.members.push_back(&standing);
    stage.peers = stageSizes[standing.stage];
  }
  std::vector<Cohort> cohorts;
  for (auto& [kind, stages] : kinds) mergeKind(stages, tolerance, standings.size(), cohorts);
  return cohorts;
}

}  // namespace rankscope::advisor
