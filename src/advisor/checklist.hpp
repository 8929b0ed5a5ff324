// The checks of one scope with their rules, and what running them on a rank gives.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "advisor/check.hpp"

namespace rankscope::advisor {

/// The section `report` of the rules.
struct ReportRules {
  double highShare = 0;
  double mediumShare = 0;
  double minorShare = 0;
  double outlierFactor = 0;
  double outlierShare = 0;
  std::size_t evidenceRows = 0;
};

/// One check on one rank.
struct Examination {
  std::optional<Notice> obstacle{};  ///< why it was skipped; `Unreadable` if it failed
  std::optional<Hit> hit{};
  Bytes summary{};
};

class Checklist {
 public:
  /// Throws `UsageError` for a wrong rule or version.
  Checklist(Scope scope, const Options& options);

  std::size_t size() const { return entries_.size(); }
  const CheckInfo& info(std::size_t check) const { return *entries_[check].info; }
  const Check& operator[](std::size_t check) const { return *entries_[check].check; }
  const ReportRules& reportRules() const { return reportRules_; }

  RankView viewOf(const RankProfile& rank) const;
  /// A failure costs this check on this rank, and nothing else.
  Examination run(std::size_t check, const RankView& rank) const;

 private:
  struct Entry {
    const CheckInfo* info;
    std::unique_ptr<Check> check;
    bool isDisabled;
  };

  std::vector<Entry> entries_;
  ReportRules reportRules_;
  Versions versions_;
};

}  // namespace rankscope::advisor
