#include "diagnosis/changes/losses.hpp"

#include <algorithm>
#include <cmath>

#include "model/rank_list.hpp"

namespace rankscope::diagnosis {
namespace {

bool agreeOnSizes(const Snapshot& own, const Snapshot& other) {
  if (!own.sizes.contains("tp") || !other.sizes.contains("tp")) {
    const std::set<std::size_t> ownGroups = own.groupSizes();
    const std::set<std::size_t> otherGroups = other.groupSizes();
    if (!ownGroups.empty() && !otherGroups.empty() && ownGroups != otherGroups) return false;
  }
  return std::ranges::all_of(own.sizes, [&](const auto& size) {
    return !other.sizes.contains(size.first) || other.sizes.at(size.first) == size.second;
  });
}

/// Of the group with most ops, whose messages are activations; 0 if sizes were not recorded.
double messageSizeOf(const Snapshot& run) {
  const auto busiest = std::ranges::max_element(run.groups, {}, &GroupSnapshot::ops);
  return busiest == run.groups.end() || busiest->ops == 0 ? 0 : busiest->megabytes / busiest->ops;
}

bool agreeOnTraffic(const Snapshot& own, const Snapshot& other, const Rule& rules) {
  const double ownSize = messageSizeOf(own);
  const double otherSize = messageSizeOf(other);
  return ownSize == 0 || otherSize == 0 ||
         std::abs(std::log(ownSize / otherSize)) <
             rules["work"].number() + 3 * std::max(own.unevenness, other.unevenness);
}

}  // namespace

Contrast::Contrast(const Snapshot& ofOwn, const Snapshot& ofOther, const Rule& thresholds,
                   bool ownIsBaseline)
    : own(ofOwn),
      other(ofOther),
      rules(thresholds),
      isBaseline(ownIsBaseline),
      hasSameSizes(agreeOnSizes(own, other)),
      hasSameTraffic(agreeOnTraffic(own, other, rules)) {}

std::optional<int> Contrast::twinOf(int rank, const std::function<bool(int)>& has) const {
  const Role& role = own.ranks.at(rank).role;
  const auto isAlike = [&](const Role& its) {
    return (own.stages != other.stages || its.cohort == role.cohort) &&
           (its.lane == 0) == (role.lane == 0);
  };
  const auto same = other.ranks.find(rank);
  if (hasSameSizes && same != other.ranks.end() && has(rank)) return rank;

  // The first stage and the last have work of their own.
  const double depth = own.stages > 1 ? role.cohort / (own.stages - 1.0) : 0;
  const auto cohort = static_cast<int>(std::lround(depth * (other.stages - 1)));
  std::array<std::vector<int>, 4> byLikeness;
  for (const auto& [id, its] : other.ranks) {
    if (has(id))
      byLikeness.at((its.role.cohort == cohort ? 0 : 2) + (isAlike(its.role) ? 0 : 1))
          .push_back(id);
  }
  for (std::vector<int>& ranks : byLikeness) {
    std::ranges::stable_sort(ranks, {}, [&](int id) { return other.ranks.at(id).computing; });
    if (!ranks.empty()) return ranks[(ranks.size() - 1) / 2];
  }
  return std::nullopt;
}

Text Contrast::where(const std::set<int>& ranks, std::size_t among) const {
  const std::vector<int> listed(ranks.begin(), ranks.end());
  if (ranks.size() == own.ranks.size() && ranks.size() > 1)
    return tr("on all ranks", "所有 rank 上");
  if (ranks.size() == among && among > 1)
    return tr("on all {} ranks that were examined", "所检查的全部 {} 个 rank 上", among);
  return tr("on {}", "{} 上", describeRanks(listed));
}

}  // namespace rankscope::diagnosis
