// Chains of operators in the built GE graph that a fusion pass would have joined.
#include <map>
#include <set>
#include <unordered_map>
#include "advisor/check.hpp"
#include "advisor/checks/shared/ge_graph.hpp"
#include "advisor/find_files.hpp"
#include "advisor/rules/pattern.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

using Nodes = std::vector<std::size_t>;

/// Types are in lower case.
struct Pass {
  std::string name;
  std::vector<std::set<std::string>> chain{};
  std::size_t producers = 1;  ///< how many nodes of the first kind feed the second
  std::size_t shortcut = 0;   ///< a later place that the first node feeds too; 0 if none
};

Pass passOf(const Rule& rule, const Pattern& pattern, const Rule& rules) {
  Pass pass{.name = rule.key, .producers = pattern.front().least};
  for (const PatternElement& element : pattern) {
    const bool mayRepeat = pass.chain.empty() && pattern.size() > 1;
    if (element.least != element.most || element.least == 0 || (element.least > 1 && !mayRepeat)) {
      rule.refuse(tr("a chain in which nothing is optional, and only the first operator repeats",
                     "不含可选算子、且只有第一个算子可以重复的链"));
    }
    std::set<std::string>& types = pass.chain.emplace_back();
    for (const std::string& name : element.names) {
      const Rule* alias = rules["alias_table"].find(name);
      for (const std::string_view type : split(alias == nullptr ? name : alias->text(), '|')) {
        types.insert(lowerCase(type));
      }
    }
  }
  if (const Rule* place = rules["shortcut_table"].find(pass.name)) {
    pass.shortcut = place->whole(1, std::ssize(pattern) - 1);
  }
  return pass;
}

/// Finds a chain for each edge that ends a match. Chains that differ only further up are one
/// opportunity, and their number could grow as a power of the graph's size.
class PassMatcher {
 public:
  PassMatcher(const GeGraph& graph, const std::map<std::string, Nodes>& byType, const Pass& pass)
      : graph_(graph), pass_(pass), reached_(pass.chain.size()) {
    for (std::size_t place = 0; place < pass.chain.size(); ++place) {
      for (const std::string& type : pass.chain[place]) {
        const auto nodes = byType.find(type);
        if (nodes == byType.end()) continue;
        for (const std::size_t node : nodes->second) reach(place, node);
      }
    }
  }

  std::vector<Nodes> takeMatches() {
    std::ranges::sort(matches_);
    return std::move(matches_);
  }

 private:
  void reach(std::size_t place, std::size_t node) {
    if (place == 0) return add(place, {node});
    Nodes heads;
    for (const std::size_t producer : graph_.nodes[node].producers) {
      const auto before = reached_[place - 1].find(producer);
      if (before == reached_[place - 1].end()) continue;
      Nodes chain = before->second;
      if (place == 1 && pass_.producers > 1) {
        heads.push_back(producer);
        if (heads.size() != pass_.producers) continue;
        chain = heads;
      }
      if (place == pass_.shortcut &&
          !std::ranges::binary_search(graph_.nodes[node].producers, chain.front())) {
        continue;
      }
      chain.push_back(node);
      add(place, std::move(chain));
    }
  }

  void add(std::size_t place, Nodes chain) {
    if (place + 1 == pass_.chain.size()) return matches_.push_back(std::move(chain));
    const std::size_t last = chain.back();
    reached_[place].try_emplace(last, std::move(chain));
  }

  const GeGraph& graph_;
  const Pass& pass_;
  std::vector<std::unordered_map<std::size_t, Nodes>> reached_;  ///< by place and last node
  std::vector<Nodes> matches_;
};

/// Of the kernels of each node's name and type.
std::vector<Ns> nodeTimes(const RankView& rank, const GeGraph& graph) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, Ns> kernelTimes;
  for (const Kernel& k : rank->kernels)
    kernelTimes[{k.name.index(), k.type.index()}] += k.span.length();
  std::vector<Ns> times;
  times.reserve(graph.nodes.size());
  for (const GraphNode& node : graph.nodes) {
    const Symbol name = rank->strings.find(node.name);
    const Symbol type = rank->strings.find(node.type);
    Ns time = name ? kernelTimes[{name.index(), 0}] : 0;  // Level0 records no types
    if (name && type) time += kernelTimes[{name.index(), type.index()}];
    times.push_back(time);
  }
  return times;
}

struct Opportunity {
  const Pass* pass;
  std::vector<Nodes> matches;
  Ns time = 0;
};

/// Returns how many matches it lists.
std::size_t addEvidence(const GeGraph& graph, std::span<const Opportunity> opportunities,
                        std::size_t limit, Hit& hit) {
  Table& rows =
      hit.evidence
          .emplace_back(sheetOf(Text::verbatim("fusion issues"), {integerColumn("issue_id"),
                                                                  {"graph_name"},
                                                                  {"op_name"},
                                                                  {"fusion_structure"},
                                                                  {"fusion_pattern"},
                                                                  {"op_type"},
                                                                  {"input_shape"},
                                                                  {"input_format"},
                                                                  {"input_dtype"},
                                                                  {"output_shape"},
                                                                  {"output_format"},
                                                                  {"output_dtype"}}))
          .rows;
  std::size_t listed = 0;
  for (std::size_t issue = 0; issue < opportunities.size(); ++issue) {
    for (const Nodes& match : opportunities[issue].matches) {
      if (rows.rowCount() >= limit) return listed;
      ++listed;
      std::string structure;
      for (const std::size_t node : match) appendItem(structure, graph.nodes[node].type, ",");
      for (const std::size_t index : match) {
        const GraphNode& n = graph.nodes[index];
        rows.add(issue, graph.graphNames[n.graph], n.name, structure,
                 opportunities[issue].pass->name, n.type, n.inputs.shapes, n.inputs.formats,
                 n.inputs.dataTypes, n.outputs.shapes, n.outputs.formats, n.outputs.dataTypes);
      }
    }
  }
  return listed;
}

class GraphFusion final : public Check {
 public:
  explicit GraphFusion(const Rule& rules)
      : suffix_(rules["file_suffix"].text()), recoverable_(rules["recoverable"].number()) {
    for (const Rule& rule : rules["pass_table"].entries()) {
      for (const Pattern& pattern : patternsOf(rule))
        passes_.push_back(passOf(rule, pattern, rules));
    }
  }

  std::optional<Hit> examine(const RankView& rank) const override {
    const std::vector<std::string> files = filesEndingIn(rank->info.path, suffix_);
    if (files.empty()) {
      throw Inapplicable(
          tr("the dump has no GE graph (*{})", "数据中没有 GE 图（*{}）", suffix_),
          tr("in graph mode, set DUMP_GE_GRAPH=2 and copy the graph into the rank's folder",
             "图模式下请设置 DUMP_GE_GRAPH=2，并将图文件复制到该 rank 的目录中"));
    }
    const GeGraph graph = readGeGraph(files.back());
    const std::vector<Ns> times = nodeTimes(rank, graph);
    const std::vector<Opportunity> opportunities = findOpportunities(graph, times);
    if (opportunities.empty()) return std::nullopt;

    Hit hit = countMatches(opportunities, times);
    hit.examined = rank.deviceTime();
    std::string passes;
    for (const Opportunity& opportunity : opportunities) appendItem(passes, opportunity.pass->name);
    hit.problem =
        tr("The built graph has {} of operators, {:.3f} ms in all, that a fusion "
           "pass could join.",
           "编译后的图中有 {} 条算子链（共 {:.3f} ms）可以被融合规则合并。",
           counted(hit.found.count, "chain"), msFromNs(hit.found.time));
    hit.problem +=
        listedOf(addEvidence(graph, opportunities, rank.evidenceRows(), hit), hit.found.count);
    hit.remedies = {
        tr("Turn these passes on in the fusion switch file, or change the shapes and "
           "types that keep them from applying: {}.",
           "请在融合开关文件中打开以下规则，或调整妨碍其生效的 shape 和数据类型：{}。", passes)};
    return hit;
  }

 private:
  /// The costliest first, as are the matches of each.
  std::vector<Opportunity> findOpportunities(const GeGraph& graph,
                                             const std::vector<Ns>& times) const {
    std::map<std::string, Nodes> byType;
    for (std::size_t i = 0; i < graph.nodes.size(); ++i)
      byType[lowerCase(graph.nodes[i].type)].push_back(i);
    const auto timeOf = [&](const Nodes& match) {
      Ns time = 0;
      for (const std::size_t node : match) time += times[node];
      return time;
    };
    std::vector<Opportunity> opportunities;
    for (const Pass& pass : passes_) {
      Opportunity found{&pass, PassMatcher(graph, byType, pass).takeMatches()};
      if (found.matches.empty()) continue;
      for (const Nodes& match : found.matches) found.time += timeOf(match);
      keepLargest(found.matches, found.matches.size(), timeOf);
      opportunities.push_back(std::move(found));
    }
    keepLargest(opportunities, opportunities.size(), &Opportunity::time);
    return opportunities;
  }

  /// Each node counts once. Fusing a chain leaves at least its longest node.
  Hit countMatches(std::span<const Opportunity> opportunities, const std::vector<Ns>& times) const {
    Hit hit;
    std::set<std::size_t> matched;
    std::set<std::size_t> absorbed;
    for (const Opportunity& opportunity : opportunities) {
      hit.found.count += std::ssize(opportunity.matches);
      for (const Nodes& match : opportunity.matches) {
        const std::size_t longest =
            std::ranges::max(match, {}, [&](std::size_t n) { return times[n]; });
        for (const std::size_t node : match) {
          if (matched.insert(node).second) hit.found.time += times[node];
          if (node != longest && absorbed.insert(node).second)
            hit.stakeNs += recoverable_ * times[node];
        }
      }
    }
    return hit;
  }

  std::string suffix_;
  double recoverable_;
  std::vector<Pass> passes_;
};

const CheckRegistration<GraphFusion> registration({
    .name = "graph_fusion",
    .dimension = Dimension::Computation,
    .title = {"Fusion Issues", "融合问题"},
});

}  // namespace
}  // namespace rankscope::advisor
