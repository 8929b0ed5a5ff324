// How much of each kind of parallelism's communication is not hidden behind computation.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "rankscope/columns.hpp"
#include "rankscope/kernel_work.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "recipes/shared/shortfall.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

constexpr const char* kRecipe = "computational_op_masking";

const Schema kMasking = declareTable(
    {"ComputationalOperatorMaskingLinearity",
     "The communication of one set of group roles in one step of one rank",
     {{"stepId", ColumnType::Integer, "", "The step"},
      {"parallelType", ColumnType::Text, "", "The roles of the set: `dp+edp`"},
      {"stepStartTime", ColumnType::Integer, "ns", "The step's start on the host"},
      {"stepEndTime", ColumnType::Integer, "ns", "Its end"},
      {"totalCommunicationOperatorTime", ColumnType::Integer, "ns",
       "The part of the step that the set's ops cover"},
      {"timeRatioOfStepCommunicationOperator", ColumnType::Real, "", "That time / the step's"},
      {"totalTimeWithoutCommunicationBlackout", ColumnType::Integer, "ns",
       "The part of it in which no kernel runs"},
      {"ratioOfUnmaskedCommunication", ColumnType::Real, "", "That time / the step's"},
      rankColumn("rank")},
     "ComputationalOpMasking/computational_operator_masking_linearity.csv"});

struct RoleSet {
  std::vector<std::string> roles;

  std::string name() const { return fmt::to_string(fmt::join(roles, "+")); }
};

std::vector<RoleSet> parseRoleSets(std::string_view text) {
  std::vector<RoleSet> sets;
  for (const std::string_view members : split(text, ';')) {
    RoleSet& set = sets.emplace_back();
    for (const std::string_view member : split(members, ',')) {
      if (!set.roles.emplace_back(trimmed(member)).empty()) continue;
      throw UsageError(tr("--parallel_types '{}' has an empty set or member",
                          "--parallel_types '{}' 含有空的集合或成员", text),
                       tr("separate sets by ';' and members by ',', as in 'dp,edp;tp'",
                          "请用 ';' 分隔集合、用 ',' 分隔成员，例如 'dp,edp;tp'"));
    }
  }
  return sets;
}

using SpansByRole = std::unordered_map<std::string_view, std::vector<Interval>>;

SpansByRole opsByRole(const RankProfile& rank) {
  std::unordered_map<std::string_view, std::string_view> roleOfHash;
  for (const GroupInfo& group : rank.metadata.groups) roleOfHash.emplace(group.hash, group.role);
  SpansByRole spans;
  for (const CommOp& op : rank.commOps) {
    const auto role = roleOfHash.find(op.group.view());
    if (role != roleOfHash.end()) spans[role->second].push_back(op.span);
  }
  return spans;
}

/// Absent if the set has no op.
std::optional<IntervalSet> timeOf(const RoleSet& set, const SpansByRole& spans) {
  std::optional<IntervalSet> time;
  for (const std::string& role : set.roles) {
    const auto ops = spans.find(role);
    if (ops != spans.end()) time = time.value_or(IntervalSet()) | IntervalSet(ops->second);
  }
  return time;
}

/// Nanoseconds of one set, summed over rows.
struct Totals {
  double steps = 0;
  double communication = 0;
  double exposed = 0;

  Totals& operator+=(const Totals& more) {
    steps += more.steps;
    communication += more.communication;
    exposed += more.exposed;
    return *this;
  }
  void serialize(auto& archive) { archive(steps, communication, exposed); }
};

class ComputationalOpMasking final : public Analysis {
 public:
  explicit ComputationalOpMasking(const Settings& settings)
      : sets_(parseRoleSets(settings.options.text("parallel_types"))), step_(settings.step) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    if (rank.metadata.groups.empty()) return out.toRoot(std::optional<std::vector<Totals>>());
    const SpansByRole spans = opsByRole(rank);
    const IntervalSet computation = computeTimeOf(rank.kernels);
    Table table(kMasking);
    std::vector<Totals> totals;
    for (const RoleSet& set : sets_) {
      const std::optional<IntervalSet> time = timeOf(set, spans);
      totals.push_back(time ? addSteps(rank, set, *time, *time - computation, table) : Totals());
    }
    out.emit(std::move(table));
    out.toRoot(std::optional(totals));
  }

  void reduce(Cluster& cluster) override {
    const Shortfall shortfall{
        tr("parallel_group_info", " parallel_group_info"),
        tr("profile with a torch_npu that records it, and keep profiler_metadata.json",
           "请使用会记录该信息的 torch_npu 采集，并保留 profiler_metadata.json")};
    std::vector<Totals> totals(sets_.size());
    for (const auto& ofRank : summariesDespite<std::vector<Totals>>(shortfall, cluster, kRecipe)) {
      for (std::size_t i = 0; i < sets_.size(); ++i) totals[i] += ofRank.second[i];
    }
    const auto used = std::ranges::count_if(totals, [](const Totals& t) { return t.steps > 0; });
    cluster.say(tr("computational_op_masking: {} of {} sets of roles have communication",
                   "computational_op_masking：{} 个并行类型集合（共 {} 个）有通信", used,
                   sets_.size()));
    for (std::size_t i = 0; i < sets_.size(); ++i) {
      if (totals[i].steps == 0) continue;
      cluster.say(tr("  {}: {:.1f}% of step time, {:.1f}% not hidden by computation",
                     "  {}：占迭代耗时 {:.1f}%，未被计算掩盖 {:.1f}%", sets_[i].name(),
                     percent(totals[i].communication, totals[i].steps),
                     percent(totals[i].exposed, totals[i].steps)));
    }
  }

 private:
  Totals addSteps(const RankProfile& rank, const RoleSet& set, const IntervalSet& communication,
                  const IntervalSet& exposed, Table& table) const {
    const std::string name = set.name();
    Totals totals;
    for (const auto& [step, span] : rank.stepWindows) {
      if (span.length() <= 0 || step != step_.value_or(step)) continue;
      const Ns all = communication.clippedTo(span).length();
      const Ns bare = exposed.clippedTo(span).length();
      const Totals row{static_cast<double>(span.length()), static_cast<double>(all),
                       static_cast<double>(bare)};
      table.add(step, name, span.start, span.end, all, row.communication / row.steps, bare,
                roundTo(row.exposed / row.steps, 5), rank.info.rank);
      totals += row;
    }
    return totals;
  }

  std::vector<RoleSet> sets_;
  std::optional<StepId> step_;
};

const Registration<ComputationalOpMasking> registration({
    .name = kRecipe,
    .category = "Computation",
    .summary = "Communication time per kind of parallelism, and how much computation hides",
    .needs = Part::StepWindows | Part::Kernels | Part::CommOps,
    // An op that a neighbouring step launched may reach into the chosen one.
    .wants = Part::WholeCapture,
    .options = {{"parallel_types", OptionType::Text,
                 "Sets of group roles: ';' between sets, ',' between the roles of a set",
                 "dp,edp;edp;dp;ep;pp;mp;tp"}},
    .tables = {kMasking},
});

}  // namespace
}  // namespace rankscope::recipes
