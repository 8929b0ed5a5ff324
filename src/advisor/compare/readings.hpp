// Reading the ranks that were chosen for a comparison, each as seldom as possible.
#pragma once

#include <map>
#include <span>

#include "advisor/compare/detail/rank_detail.hpp"
#include "advisor/compare/totals.hpp"
#include "rankscope/phases.hpp"

namespace rankscope::advisor {

struct Reading {
  std::string path{};
  RankTotals totals{};
  std::optional<RankDetail> detail{};
  std::optional<Convention> convention{};  ///< of the detail

  void serialize(auto& archive) { archive(path, totals, detail, convention); }
};

struct ReadRequest {
  Grouping grouping = Grouping::Type;
  std::optional<Convention> details{};
  Options options{};
  std::vector<Side> sides{};

  void serialize(auto& archive) { archive(grouping, details, options, sides); }
};

using SideReadings = std::vector<std::pair<Side, Reading>>;
using SideVisit = Revisit<SideReadings(ReadRequest)>;

class Readings {
 public:
  /// Without a `benchmark`, both sides of a pairing are ranks of the target.
  Readings(Analysis& analysis, const Settings& target, std::optional<Settings> benchmark);

  /// On the root. With `details`, the first of `pairings` gets them.
  void read(Cluster& cluster, std::span<const Pairing> pairings, std::optional<Convention> details);

  /// Of a pairing that was read.
  const Reading& ofTarget(const Pairing& pairing) const { return own_.at(pairing.target); }
  const Reading& ofBenchmark(const Pairing& pairing) const {
    return (benchmark_ ? others_ : own_).at(pairing.benchmark);
  }
  bool hasSubjectOf(const Pairing& pairing) const {
    return ofTarget(pairing).totals.has(pairing.subject) &&
           ofBenchmark(pairing).totals.has(pairing.subject);
  }

  Grouping grouping;

 private:
  void readSides(Cluster& cluster, std::span<const Pairing> pairings,
                 std::optional<Convention> details);

  SideVisit visit_;
  Options options_;
  std::optional<Settings> benchmark_;
  std::map<Side, Reading> own_;
  std::map<Side, Reading> others_;
};

}  // namespace rankscope::advisor
