#include "rules/rule.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <utility>

#include "rankscope/error.hpp"
#include "rankscope/strings.hpp"

namespace rankscope {
namespace {

// Aliases let a short file stand for a huge or an endless tree.
constexpr int kMaxDepth = 16;
constexpr int kMaxNodes = 20'000;

void convert(const YAML::Node& node, Rule& rule, int depth, int& nodes) {
  if (depth > kMaxDepth || ++nodes > kMaxNodes) {
    throw UsageError(
        tr("the rules have more than {} values or {} levels", "规则超过 {} 个值或 {} 层嵌套",
           kMaxNodes, kMaxDepth),
        tr("list only what differs from the built-in rules", "请只列出与内置规则不同的部分"));
  }
  if (node.IsScalar()) {
    rule.form = Rule::Form::Scalar;
    rule.scalar = node.Scalar();
  } else if (node.IsSequence()) {
    rule.form = Rule::Form::List;
    for (const YAML::Node& item : node) {
      convert(item, rule.children.emplace_back(Rule{.path = rule.path}), depth + 1, nodes);
    }
  } else if (node.IsMap()) {
    rule.form = Rule::Form::Map;
    for (const auto& entry : node) {
      Rule& child = rule.children.emplace_back(Rule{.key = entry.first.Scalar()});
      child.path = rule.path.empty() ? child.key : rule.path + "." + child.key;
      convert(entry.second, child, depth + 1, nodes);
    }
  }
}

[[noreturn]] void refuseUnknown(const Rule& unknown, const Rule& parent) {
  std::string known;
  for (const Rule& child : parent.children) known += (known.empty() ? "" : ", ") + child.key;
  throw UsageError(tr("there is no rule {}", "不存在规则 {}", unknown.path),
                   tr("use one of {}", "请使用以下之一：{}", known));
}

void merge(Rule& rules, const Rule& changes, bool inTable) {
  for (const Rule& change : changes.entries()) {
    Rule* rule = rules.find(change.key);
    if (rule == nullptr && !inTable) refuseUnknown(change, rules);
    if (inTable && change.form == Rule::Form::Null) {
      std::erase_if(rules.children, [&](const Rule& child) { return child.key == change.key; });
    } else if (rule == nullptr) {
      rules.children.push_back(change);
    } else if (rule->form == Rule::Form::Map && (!inTable || change.form == Rule::Form::Map)) {
      merge(*rule, change, inTable || change.key.ends_with("_table"));
    } else {
      *rule = change;
    }
  }
}

}  // namespace

const Rule* Rule::find(std::string_view child) const {
  const auto found = std::ranges::find(children, child, &Rule::key);
  return found == children.end() ? nullptr : &*found;
}

Rule* Rule::find(std::string_view child) {
  return const_cast<Rule*>(std::as_const(*this).find(child));
}

const Rule& Rule::operator[](std::string_view child) const {
  if (const Rule* rule = find(child)) return *rule;
  refuse(tr("a map with the key {}", "含有键 {} 的映射", child));
}

const std::vector<Rule>& Rule::entries() const {
  if (form != Form::Map && form != Form::Null) refuse(tr("a map", "映射"));
  return children;
}

const std::string& Rule::text() const {
  if (form != Form::Scalar) refuse(tr("a single value", "单个值"));
  return scalar;
}

std::vector<std::string> Rule::texts() const {
  if (form == Form::Scalar) return {scalar};
  if (form == Form::Map) refuse(tr("a list", "列表"));
  std::vector<std::string> texts;
  texts.reserve(children.size());
  for (const Rule& child : children) texts.push_back(child.text());
  return texts;
}

Text Rule::wording() const {
  if (form == Form::Scalar) return Text::verbatim(scalar);
  return {(*this)["en"].text(), (*this)["cn"].text()};
}

double Rule::number() const {
  const double value = parseReal(scalar).value_or(-1);
  if (value < 0 || value > 1e12) refuse(tr("a number from 0 to 10^12", "0 到 10^12 之间的数"));
  return value;
}

std::int64_t Rule::whole(std::int64_t least, std::int64_t most) const {
  const std::optional<std::int64_t> value = parseInteger(scalar);
  if (value && least <= *value && *value <= most) return *value;
  refuse(tr("a whole number from {} to {}", "{} 到 {} 之间的整数", least, most));
}

void Rule::refuse(const Text& expected) const {
  const Text name = path.empty() ? tr("the rules", "规则") : tr("the rule {}", "规则 {} ", path);
  throw UsageError(tr("{} must be {}", "{}必须是{}", name, expected),
                   tr("see docs/checks.md", "请参阅 docs/checks.md"));
}

Rule parseRules(const std::string& yaml) {
  try {
    Rule rules;
    int nodes = 0;
    convert(YAML::Load(yaml), rules, 0, nodes);
    return rules;
  } catch (const YAML::Exception& failure) {
    throw UsageError(tr("line {} is not YAML ({})", "第 {} 行不是合法的 YAML（{}）",
                        failure.mark.line + 1, failure.msg),
                     tr("correct the file", "请修正该文件"));
  }
}

void overrideRules(Rule& rules, const Rule& changes) {
  merge(rules, changes, false);
}

const Rule& builtInRules() {
  static const Rule rules = parseRules(
#include "rules.yaml.inc"
  );
  return rules;
}

}  // namespace rankscope
