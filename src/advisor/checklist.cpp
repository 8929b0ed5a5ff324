#include "advisor/checklist.hpp"

#include <algorithm>

#include "advisor/rules/sources.hpp"
#include "support/resources.hpp"

namespace rankscope::advisor {
namespace {

std::optional<Version> chosenVersion(const Options& options, std::string_view name,
                                     std::string_view example) {
  if (!options.has(name)) return std::nullopt;
  if (const auto version = Version::parse(options.text(name))) return version;
  throw UsageError(tr("--{} {} is not a version", "--{} {} 不是版本号", name, options.text(name)),
                   tr("give one such as {}", "请指定形如 {} 的版本号", example));
}

std::vector<std::string> disabledChecks(const Rule& rule) {
  const std::vector<const CheckInfo*> all = checksOf(Scope::All);
  std::vector<std::string> names = rule.texts();
  for (const std::string& name : names) {
    if (std::ranges::count(all, name, &CheckInfo::name) > 0) continue;
    rule.refuse(tr("a list of checks, which {} is not", "检查项的列表，而 {} 不是检查项", name));
  }
  return names;
}

ReportRules reportRulesOf(const Rule& rules) {
  return {.highShare = rules["high_share"].number(),
          .mediumShare = rules["medium_share"].number(),
          .minorShare = rules["minor_share"].number(),
          .outlierFactor = rules["outlier_factor"].number(),
          .outlierShare = rules["outlier_share"].number(),
          .evidenceRows = static_cast<std::size_t>(rules["evidence_rows"].whole(1, 1'000'000))};
}

void requireApplicable(const CheckInfo& check, bool isDisabled, const RankView& rank) {
  if (isDisabled) {
    throw Inapplicable(
        tr("it is disabled", "该检查已关闭"),
        check.name == "affinity_api"
            ? tr("unset DISABLE_AFFINITY_API, and take it off `disabled` in the rules",
                 "请取消 DISABLE_AFFINITY_API，并将其从规则的 disabled 中移除")
            : tr("take it off `disabled` in the rules", "请将其从规则的 disabled 中移除"));
  }
  if (rank->info.producer == Producer::MindSpore && !check.appliesToMindSpore) {
    throw Inapplicable(tr("it does not apply to MindSpore", "该检查不适用于 MindSpore"));
  }
  const std::vector<Part> lacking = check.needs.without(rank.present()).dataParts();
  if (!lacking.empty()) throw Inapplicable(lacking.front(), rank);
}

}  // namespace

Checklist::Checklist(Scope scope, const Options& options)
    : versions_{chosenVersion(options, "cann_version", "8.0.RC1"),
                chosenVersion(options, "torch_version", "2.1.0")} {
  const Rule rules = rulesOf(options);
  reportRules_ = reportRulesOf(rules["report"]);
  const std::vector<std::string> disabled = disabledChecks(rules["disabled"]);
  for (const CheckInfo* info : checksOf(scope)) {
    entries_.push_back({info, info->create(rules), std::ranges::count(disabled, info->name) > 0});
  }
}

RankView Checklist::viewOf(const RankProfile& rank) const {
  return {rank, versions_, reportRules_.evidenceRows};
}

Examination Checklist::run(std::size_t check, const RankView& rank) const {
  const Entry& entry = entries_[check];
  try {
    requireApplicable(*entry.info, entry.isDisabled, rank);
    Examination examination{.hit = entry.check->examine(rank)};
    examination.summary = entry.check->summarize(rank);
    return examination;
  } catch (const Inapplicable& obstacle) {
    return {.obstacle = toNotice(obstacle, Severity::Note)};
  } catch (const std::exception& failure) {
    rethrowIfExhausted(failure);
    return {.obstacle = toNotice(failure, Severity::Unreadable, rank->info.rank)};
  }
}

}  // namespace rankscope::advisor
