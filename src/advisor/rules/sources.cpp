#include "advisor/rules/sources.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>

#include "advisor/find_files.hpp"
#include "rankscope/error.hpp"
#include "rankscope/message.hpp"
#include "rankscope/strings.hpp"
#include "support/resources.hpp"

namespace rankscope::advisor {
namespace {

constexpr std::size_t kMaxFileSize = std::size_t{1} << 20;
constexpr const char* kAffinityFile = "timeline_fusion_ops.yaml";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : std::string(trimmed(value));
}

/// An empty value sets something only in a table, where it removes the entry.
bool setsSomething(const Rule& rule, bool inTable = false) {
  if (rule.form != Rule::Form::Map) return inTable || rule.form != Rule::Form::Null;
  return std::ranges::any_of(rule.children, [&](const Rule& child) {
    return setsSomething(child, inTable || rule.key.ends_with("_table"));
  });
}

/// Hands the file's rules to `use`, and names the file in what goes wrong.
void withRuleFile(const std::string& path, const std::function<void(const Rule&)>& use) {
  try {
    std::ifstream file(path, std::ios::binary);
    if (!file) throwIfExhausted(errno);
    std::string yaml(kMaxFileSize + 1, '\0');
    file.read(yaml.data(), static_cast<std::streamsize>(yaml.size()));
    if (!file.eof() || file.bad()) {
      throw UsageError(tr("the rule file cannot be read, or is larger than 1 MiB",
                          "规则文件无法读取，或大于 1 MiB"),
                       tr("give the path of a YAML file", "请指定 YAML 文件的路径"));
    }
    yaml.resize(file.gcount());
    const Rule rules = parseRules(yaml);
    if (rules.form != Rule::Form::Null) use(rules);
    if (!setsSomething(rules)) {
      throw UsageError(tr("the rule file sets nothing", "规则文件没有设置任何内容"),
                       tr("add a rule as docs/checks.md shows, or leave the file out",
                          "请参照 docs/checks.md 添加规则，或不使用该文件"));
    }
  } catch (const UsageError& failure) {
    throw UsageError(failure.cause(), failure.remedy(), path);
  }
}

/// Empty if there is none.
std::string findAffinityFile() {
  if (const std::string folder = variable("ADVISOR_RULE_PATH"); !folder.empty()) {
    const std::vector<std::string> found = filesEndingIn(folder, std::string("/") + kAffinityFile);
    if (!found.empty()) return found.front();
  }
  const std::string cloud = variable("HOME") + "/rules/cloud/" + kAffinityFile;
  std::error_code ignored;
  return std::filesystem::is_regular_file(cloud, ignored) ? cloud : "";
}

Rule& childOf(Rule& map, const std::string& key) {
  map.form = Rule::Form::Map;
  if (Rule* child = map.find(key)) return *child;
  return map.children.emplace_back(Rule{.key = key, .path = map.path + "." + key});
}

/// That file lists, for each CANN version and kind of op, APIs to add, overwrite and exclude.
void replaceSequences(Rule& table, const Rule& file) {
  if (file.form != Rule::Form::List) file.refuse(tr("a list of versions", "版本列表"));
  table.children.clear();
  for (const Rule& entry : file.children) {
    for (const std::string& version : entry["cann_version"].texts()) {
      Rule& apis = childOf(table, version);
      for (const Rule& kind : entry["operator_rules"].entries()) {
        for (const Rule& change : kind.entries()) {
          if (change.key == "exclude") {
            for (const std::string& api : change.texts()) childOf(apis, api) = {.key = api};
          } else if (change.key == "add" || change.key == "overwrite") {
            for (const Rule& api : change.entries()) childOf(apis, api.key) = api;
          }
        }
      }
    }
  }
}

void applyVariables(Rule& rules) {
  if (equalsIgnoringCase(variable("DISABLE_AFFINITY_API"), "true")) {
    Rule& disabled = childOf(rules, "disabled");
    if (disabled.form == Rule::Form::Scalar) disabled.children = {Rule(disabled)};
    disabled.form = Rule::Form::List;
    disabled.children.push_back({.form = Rule::Form::Scalar, .scalar = "affinity_api"});
  }
  const auto take = [&](const char* name, const char* check, const char* key) {
    if (const std::string value = variable(name); !value.empty()) {
      childOf(childOf(rules, check), key) = {Rule::Form::Scalar, key, name, value};
    }
  };
  take("FREE_DURATION_FOR_GC_ANALYSIS", "conjectured_gc", "min_gap_us");
  take("ATT_ADVISOR_GRAPH_FILE", "graph_fusion", "file_suffix");
}

}  // namespace

Rule rulesOf(const Options& options) {
  if (options.has(kResolvedRules)) return unpack<Rule>(options.text(kResolvedRules));
  Rule rules = builtInRules();
  if (const std::string path = findAffinityFile(); !path.empty()) {
    withRuleFile(path, [&](const Rule& file) {
      replaceSequences(childOf(childOf(rules, "affinity_api"), "sequence_table"), file);
    });
  }
  if (options.has("rules")) {
    withRuleFile(options.text("rules"), [&](const Rule& file) { overrideRules(rules, file); });
  }
  applyVariables(rules);
  return rules;
}

}  // namespace rankscope::advisor
