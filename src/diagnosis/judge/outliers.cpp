#include "diagnosis/judge/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

using Members = std::vector<const Series*>;

std::vector<double> known(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

double medianOfKnown(const std::vector<double>& values) {
  std::vector<double> some = known(values);
  return some.empty() ? NAN : lowerMedian(some);
}

class Comparison {
 public:
  Comparison(const Members& members, const Limits& limits)
      : members_(members), limits_(limits), usual_(members.front()->values.size()) {
    std::map<int, std::vector<std::size_t>> byCluster;
    for (std::size_t i = 0; i < members.size(); ++i) byCluster[members[i]->cluster].push_back(i);
    for (auto& entry : byCluster) clusters_.push_back(std::move(entry.second));
    if (clusters_.size() == 1) {
      clusters_.clear();
      for (std::size_t i = 0; i < members.size(); ++i) clusters_.push_back({i});
    }
    for (std::size_t step = 0; !limits.isRelative && step < usual_.size(); ++step) {
      const std::vector<double> values =
          ofClusters([&](std::size_t i) { return members[i]->values[step]; });
      usual_[step] = values.empty() ? NAN : fastEndOf(values).centre;
    }
    for (const Series* series : members) {
      std::vector<double>& own = residuals_.emplace_back(series->values);
      std::ranges::transform(own, usual_, own.begin(), std::minus());
      levels_.push_back(medianOfKnown(own));
    }
  }

  std::vector<Outlier> outliers() const {
    const auto count = static_cast<double>(members_.size());
    const auto steps = static_cast<double>(usual_.size());
    const double noise = noiseOfSteps();
    const double spread =
        std::max({spreadOf(known(levels_)), limits_.drifts ? noise : noise / std::sqrt(steps),
                  // Of four, two that are slow would pass for the spread.
                  clusters_.size() > limits_.enoughClusters
                      ? spreadOf(ofClusters([&](std::size_t i) { return levels_[i]; }))
                      : 0});
    const double lasting = limitFor(spread, count, limits_.least);
    const double once =
        std::max(lasting, limitFor(std::hypot(noise, spread), count * steps, limits_.leastOnce));

    const std::vector<bool> lasts = lastingBeyond(lasting);
    std::vector<Outlier> found;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const bool isLasting = lasts[i];
      const double limit = isLasting ? limits_.least / 2 : once;
      if (std::ranges::none_of(residuals_[i], [&](double excess) { return excess > limit; }))
        continue;
      Outlier& outlier =
          found.emplace_back(Outlier{members_[i]->id, residuals_[i], usual_, isLasting});
      outlier.others = clusters_.size() - 1;
      // Once it has stood out, less is enough for the other steps of a fault that grows.
      for (double& excess : outlier.excess) excess = excess > std::min(limit, lasting) ? excess : 0;
    }
    markTurns(found);
    return found;
  }

 private:
  /// By member. Once one of a cluster stands out, the least excess is enough for the others, if
  /// most have it: they widen the very spread that they are measured by.
  std::vector<bool> lastingBeyond(double limit) const {
    std::vector<bool> lasts(members_.size());
    for (const std::vector<std::size_t>& cluster : clusters_) {
      const auto countBeyond = [&](double level) {
        return std::ranges::count_if(cluster, [&](std::size_t i) { return levels_[i] > level; });
      };
      const bool goTogether =
          countBeyond(limit) > 0 && 2 * countBeyond(limits_.least) > std::ssize(cluster);
      for (const std::size_t i : cluster)
        lasts[i] = levels_[i] > (goTogether ? limits_.least : limit);
    }
    return lasts;
  }

  /// Whether the same few stand out again and again, as turns would seldom have it.
  bool recurs(const std::vector<Outlier>& found, const auto& counts) const {
    const auto all = static_cast<double>(members_.size());
    double offenders = 0;
    double offences = 0;
    double choices = 1;
    for (const Outlier& outlier : found) {
      if (!counts(outlier)) continue;
      choices *= (all - offenders) / (offenders + 1);
      ++offenders;
      offences += static_cast<double>(
          std::ranges::count_if(outlier.excess, [](double e) { return e > 0; }));
    }
    return offenders <= limits_.few * all &&
           choices * std::pow(offenders / all, offences) < limits_.chance;
  }

  std::vector<double> ofClusters(const auto& valueOf) const {
    std::vector<double> values;
    std::vector<double> own;
    for (const std::vector<std::size_t>& cluster : clusters_) {
      own.clear();
      for (const std::size_t i : cluster) {
        if (!std::isnan(valueOf(i))) own.push_back(valueOf(i));
      }
      if (!own.empty()) values.push_back(lowerMedian(own));
    }
    return values;
  }

  /// Of the fast ones alone, where a clear gap parts them from the rest.
  double spreadOf(std::vector<double> levels) const {
    std::ranges::sort(levels);
    const double ofAll = pairwiseDeviation(levels);
    if (limits_.followsData) return ofAll;
    for (std::size_t fast = std::max<std::size_t>(3, levels.size() / 4); fast < levels.size();
         ++fast) {
      const double gap = levels[fast] - levels[fast - 1];
      if (gap < std::max(limits_.least, limits_.clearGap * ofAll)) continue;
      const double ofFast =
          pairwiseDeviation({levels.begin(), levels.begin() + static_cast<std::ptrdiff_t>(fast)});
      if (gap > limits_.deviations * ofFast) return std::min(ofAll, ofFast);
    }
    return ofAll;
  }

  /// The deviation from step to step, on a typical member of a typical cluster.
  double noiseOfSteps() const {
    const bool ofValues = limits_.followsData && clusters_.size() < limits_.enoughClusters;
    std::vector<double> noises = ofClusters([&](std::size_t i) {
      const std::vector<double> own = known(ofValues ? members_[i]->values : residuals_[i]);
      double total = 0;
      for (std::size_t step = 1; step < own.size(); ++step)
        total += std::abs(own[step] - own[step - 1]);
      // The mean difference of two normal values is 1.13 deviations; heavy tails raise it.
      return own.size() > 1 ? total / static_cast<double>(own.size() - 1) / 1.13 : NAN;
    });
    return lowerMedian(noises);
  }

  double limitFor(double spread, double tests, double least) const {
    const double deviations = limits_.deviations + limits_.perTest * std::log(tests);
    return std::max(least, std::min(deviations * spread, limits_.most));
  }

  void markTurns(std::vector<Outlier>& found) const {
    const auto totalOf = [](const Outlier& outlier) {
      return outlier.isLasting ? 0
                               : std::accumulate(outlier.excess.begin(), outlier.excess.end(), 0.0);
    };
    if (found.empty()) return;
    const Outlier& worst = *std::ranges::max_element(found, {}, totalOf);
    const double least = totalOf(worst) / limits_.standsApart;
    const auto strikesWithWorst = [&](const Outlier& other) {
      return worst.excess[std::ranges::max_element(other.excess) - other.excess.begin()] > 0;
    };
    const auto counts = [&](const Outlier& other) { return totalOf(other) > least; };
    const bool isShared = std::ranges::any_of(found,
                                              [&](const Outlier& other) {
                                                return counts(other) && !strikesWithWorst(other);
                                              }) &&
                          !recurs(found, counts);
    for (Outlier& outlier : found)
      outlier.takesTurns = !outlier.isLasting && (isShared || totalOf(outlier) < least);
  }

  const Members& members_;
  const Limits& limits_;
  std::vector<std::vector<std::size_t>> clusters_;
  std::vector<double> usual_;
  std::vector<std::vector<double>> residuals_;
  std::vector<double> levels_;  ///< the median residuals
};

}  // namespace

Limits Limits::ofPaces() const {
  Limits limits = *this;
  for (double* limit : {&limits.least, &limits.leastOnce, &limits.most})
    *limit = std::log1p(*limit);
  return limits;
}

Limits limitsOf(const Rule& own, const Rule& rules) {
  const Rule& test = rules["outliers"];
  return {.least = own["least"].number(),
          .leastOnce = own["least_once"].number(),
          .most = own["most"].number(),
          .deviations = test["deviations"].number(),
          .perTest = test["per_test"].number(),
          .standsApart = test["stands_apart"].number(),
          .few = test["few"].number(),
          .chance = test["chance"].number(),
          .clearGap = test["clear_gap"].number(),
          .enoughClusters = static_cast<std::size_t>(test["enough_clusters"].whole(1))};
}

std::vector<Outlier> findOutliers(const std::vector<Series>& all, const Limits& limits) {
  std::map<int, Members> byPeers;
  for (const Series& series : all) byPeers[series.peers].push_back(&series);
  std::vector<Outlier> found;
  for (const auto& [peers, members] : byPeers) {
    if (members.size() > 1 || limits.isRelative)
      std::ranges::move(Comparison(members, limits).outliers(), std::back_inserter(found));
  }
  return found;
}

}  // namespace rankscope::diagnosis
