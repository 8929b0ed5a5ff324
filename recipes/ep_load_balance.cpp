// How evenly the ranks of each expert-parallel group share its tokens.
#include <algorithm>
#include <map>

#include "rankscope/columns.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "recipes/shared/shortfall.hpp"

namespace rankscope::recipes {
namespace {

constexpr const char* kRecipe = "ep_load_balance";
constexpr std::size_t kGroupsListed = 20;

const Column kGroup{"epRanks", ColumnType::Text, "", "The ranks of the expert group: `0,1,2,3`"};

const Schema kTokens = declareTable(
    {"EPTokensSummary",
     "The expert load of one rank",
     {rankColumn("rank"),
      kGroup,
      {"inputShapesSummary", ColumnType::Integer, "", "Tokens fed to its GroupedMatmul kernels"}},
     "EPLoadBalance/ep_tokens_summary.csv"});

const Schema kSpreads = declareTable(
    {"TopEPTokensInfo",
     "One of the 20 expert groups with the most uneven load",
     {kGroup, {"tokensDiff", ColumnType::Integer, "", "Its largest load minus its smallest"}},
     "EPLoadBalance/top_ep_tokens_info.csv"});

/// The last two tensors are the weights and the group list; the others have a row per token.
std::optional<std::int64_t> tokensOf(std::string_view shapes) {
  constexpr std::int64_t kMostRows = std::int64_t{1} << 32;
  std::vector<std::string_view> tensors = split(shapes, ';');
  std::erase(tensors, std::string_view());
  if (tensors.size() < 2) return std::nullopt;
  tensors.resize(tensors.size() - 2);
  std::int64_t tokens = 0;
  for (const std::string_view tensor : tensors) {
    const auto rows = parseInteger(trimmed(tensor.substr(0, tensor.find(','))));
    if (!rows || *rows < 0 || (tokens += std::min(*rows, kMostRows)) >= kMostRows) {
      return std::nullopt;
    }
  }
  return tokens;
}

std::int64_t tokensOf(const RankProfile& rank, WorkerEmitter& out) {
  std::int64_t total = 0;
  std::size_t unreadable = 0;
  for (const Kernel& kernel : rank.kernels) {
    if (kernel.type.view() != "GroupedMatmul") continue;
    const auto tokens = tokensOf(kernel.inputs.shapes.view());
    total += tokens.value_or(0);
    unreadable += tokens ? 0 : 1;
  }
  if (unreadable > 0) {
    out.notify(
        {.rank = rank.info.rank,
         .cause = tr("{} leaves out {} GroupedMatmul kernels without readable input shapes",
                     "{} 未计入 {} 个无法读取输入形状的 GroupedMatmul 算子", kRecipe, unreadable)});
  }
  return total;
}

/// vLLM-Ascend has an `mc2` group beside its `ep` group.
const GroupInfo* expertGroupOf(const Metadata& metadata) {
  for (const std::string_view role : {"exp", "ep", "mc2"}) {
    if (const GroupInfo* group = metadata.groupByRole(role)) return group;
  }
  return nullptr;
}

struct Load {
  std::string group;
  std::int64_t tokens = 0;

  void serialize(auto& archive) { archive(group, tokens); }
};

using RankLoad = std::pair<int, Load>;

struct Spread {
  const RankLoad* least;
  const RankLoad* most;

  std::int64_t tokens() const { return most->second.tokens - least->second.tokens; }
};

/// The widest first, then by lowest rank.
std::vector<Spread> spreadsOf(const std::vector<RankLoad>& loads) {
  std::vector<Spread> spreads;
  std::map<std::string_view, std::size_t> byGroup;
  for (const RankLoad& load : loads) {
    const auto [entry, isNew] = byGroup.try_emplace(load.second.group, spreads.size());
    if (isNew) spreads.push_back({&load, &load});
    Spread& spread = spreads[entry->second];
    if (load.second.tokens < spread.least->second.tokens) spread.least = &load;
    if (load.second.tokens > spread.most->second.tokens) spread.most = &load;
  }
  std::ranges::stable_sort(spreads, std::greater(), &Spread::tokens);
  return spreads;
}

class EpLoadBalance final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    const GroupInfo* group = expertGroupOf(rank.metadata);
    // Without op types, as at Level0, a load is unknown rather than 0.
    const bool hasTypes =
        std::ranges::any_of(rank.kernels, [](const Kernel& kernel) { return bool{kernel.type}; });
    std::optional<Load> load;
    if (group != nullptr && (hasTypes || rank.kernels.empty())) {
      load = {joinRanks(group->ranks, ","), tokensOf(rank, out)};
    }
    out.toRoot(load);
  }

  void reduce(Cluster& cluster) override {
    const Shortfall shortfall{
        tr("`exp`, `ep` or `mc2` group in parallel_group_info, or no kernel types",
           " parallel_group_info 中的 `exp`、`ep` 或 `mc2` 通信组，或没有算子类型"),
        tr("profile a job with expert parallelism at ProfilerLevel.Level1 or above",
           "请使用 ProfilerLevel.Level1 或更高级别采集启用专家并行的任务")};
    const std::vector<RankLoad> loads = summariesDespite<Load>(shortfall, cluster, kRecipe);
    Table tokens(kTokens);
    for (const auto& [rank, load] : loads) tokens.add(rank, load.group, load.tokens);
    cluster.emit(std::move(tokens));

    const std::vector<Spread> spreads = spreadsOf(loads);
    Table top(kSpreads);
    for (const Spread& spread : leading(spreads, kGroupsListed)) {
      top.add(spread.most->second.group, spread.tokens());
    }
    cluster.emit(std::move(top));

    cluster.say(tr("ep_load_balance: {} ranks in {} expert groups",
                   "ep_load_balance：{} 个 rank，{} 个专家并行组", loads.size(), spreads.size()));
    for (const Spread& spread : leading(spreads)) {
      cluster.say(tr("  from {} tokens on rank {} to {} on rank {}",
                     "  token 数最少 {}（rank {}），最多 {}（rank {}）",
                     spread.least->second.tokens, spread.least->first, spread.most->second.tokens,
                     spread.most->first));
    }
  }
};

const Registration<EpLoadBalance> registration({
    .name = kRecipe,
    .category = "Computation",
    .summary = "Tokens per rank, and their spread within each expert-parallel group",
    .needs = Part::Kernels,
    .tables = {kTokens, kSpreads},
});

}  // namespace
}  // namespace rankscope::recipes
