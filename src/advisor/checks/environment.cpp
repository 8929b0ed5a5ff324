// Environment variables that are known to cost time.
#include "advisor/check.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Environment Variable Issues", "环境变量分析"};

std::vector<std::string> listed(const Rule& rules, std::string_view key) {
  const Rule* rule = rules.find(key);
  return rule == nullptr ? std::vector<std::string>() : rule->texts();
}

struct Variable {
  std::string name;
  Text meaning;
  Text remedy;
  std::vector<std::string> avoid;
  std::vector<std::string> expect;
  std::vector<std::string> contains;
  std::vector<std::string> stalls;
  std::optional<double> atLeast;

  explicit Variable(const Rule& rules)
      : name(rules.key),
        meaning(rules["meaning"].wording()),
        remedy(rules["remedy"].wording()),
        avoid(listed(rules, "avoid")),
        expect(listed(rules, "expect")),
        contains(listed(rules, "contains")),
        stalls(listed(rules, "stalls")) {
    if (const Rule* least = rules.find("at_least")) atLeast = least->number();
  }

  /// An empty value is unset.
  bool objectsTo(std::string value) const {
    std::erase(value, ' ');
    if (atLeast && parseReal(value).value_or(0) < *atLeast) return true;
    const auto lacks = [&](const std::string& part) { return value.find(part) == value.npos; };
    if (std::ranges::any_of(contains, lacks)) return true;
    if (value.empty()) return false;
    return std::ranges::count(avoid, "any") + std::ranges::count(avoid, value) > 0 ||
           (!expect.empty() && std::ranges::count(expect, value) == 0);
  }
};

double freeNs(const RankView& rank) {
  double us = 0;
  for (const StepTime& time : rank->mainStepTimes()) us += time.free.value_or(0);
  return 1000 * us;
}

class Environment final : public Check {
 public:
  explicit Environment(const Rule& rules) {
    for (const Rule& entry : rules["variable_table"].entries()) variables_.emplace_back(entry);
  }

  std::optional<Hit> examine(const RankView& rank) const override {
    const Metadata::Entries& recorded = rank->metadata.environment;
    if (recorded.empty()) {
      throw Inapplicable(tr("the dump has no environment variables", "数据中没有环境变量"),
                         rank.usesPyTorch()
                             ? tr("profile with a recent torch_npu and keep profiler_metadata.json",
                                  "请使用较新的 torch_npu 采集，并保留 profiler_metadata.json")
                             : Text());
    }
    Hit hit;
    Evidence evidence =
        sheetOf(kTitle, {{"Environment"}, {"Value"}, {"Description"}, {"Suggestion"}});
    Table chinese = evidence.rows;
    std::string names;
    for (const Variable& variable : variables_) {
      const auto entry =
          std::ranges::find(recorded, variable.name, &Metadata::Entries::value_type::first);
      if (entry == recorded.end() || !variable.objectsTo(entry->second)) continue;
      const std::string& value = entry->second;
      ++hit.found.count;
      appendItem(names, variable.name);
      appendItem(hit.kind, variable.name + "=" + value);
      hit.remedies.push_back(variable.remedy);
      if (std::ranges::count(variable.stalls, trimmed(value)) > 0) {
        hit.stakeNs = freeNs(rank);
        hit.signOf = {"dispatch", "sync"};
      }
      evidence.rows.add(variable.name, value, variable.meaning.en, variable.remedy.en);
      chinese.add(variable.name, value, variable.meaning.cn, variable.remedy.cn);
    }
    if (names.empty()) return std::nullopt;
    hit.problem = tr("These environment variables are not set as is best for speed: {}.",
                     "以下环境变量的取值不利于性能：{}。", names);
    evidence.chineseRows = std::move(chinese);
    hit.evidence.push_back(std::move(evidence));
    return hit;
  }

 private:
  std::vector<Variable> variables_;
};

const CheckRegistration<Environment> registration({
    .name = "environment",
    .dimension = Dimension::Overall,
    .title = kTitle,
    .appliesToMindSpore = false,
});

}  // namespace
}  // namespace rankscope::advisor
