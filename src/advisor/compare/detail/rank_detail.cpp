#include "advisor/compare/detail/rank_detail.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <array>

#include "advisor/compare/detail/ordered_map.hpp"
#include "model/symbols_hash.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

class Tally {
 public:
  void add(Symbol name, Symbol detail, Interval span) {
    const auto [entry, isNew] = places_.try_emplace({name, detail}, rows.size());
    if (isNew) rows.push_back({std::string(name.view()), std::string(detail.view())});
    rows[entry->second].timing.add(span.length());
  }

  std::vector<KernelTotal> rows;

 private:
  tsl::robin_map<std::array<Symbol, 2>, std::size_t, SymbolsHash> places_;
};

/// Merges equal keys, and brings the rows of one name together.
std::vector<KernelTotal> groupedByName(const std::vector<KernelTotal>& rows) {
  OrderedMap<std::string, OrderedMap<std::string, Timing>> byName;
  for (const KernelTotal& row : rows) byName[row.name][row.detail] += row.timing;
  std::vector<KernelTotal> grouped;
  for (const auto& [name, details] : byName) {
    for (const auto& [detail, timing] : details) grouped.push_back({name, detail, timing});
  }
  return grouped;
}

/// `allreduce`, of `hcom_allReduce_` as of `ncclKernel_AllReduce_RING_LL_Sum_float`.
std::string kindOf(std::string_view type) {
  const std::string lower = lowerCase(type);
  const std::vector<std::string_view> words = split(lower, '_');
  const bool hasPrefix = words.size() > 1 && (words[0] == "hcom" || words[0].starts_with("nccl"));
  return std::string(words[hasPrefix ? 1 : 0]);
}

Symbol typeOf(const CommOp& op) {
  return op.type ? op.type : op.name;
}

std::vector<KernelTotal> communicationOf(const RankProfile& rank, std::optional<StepId> step) {
  Tally tally;
  for (const CommOp& op : rank.commOps) {
    if (isIn(step, op)) tally.add(typeOf(op), {}, op.span);
  }
  for (const CommTask& task : rank.commTasks) {
    if (task.op == kNoRow || !task.type || !isIn(step, rank.commOps[task.op])) continue;
    tally.add(typeOf(rank.commOps[task.op]), task.type, task.span);
  }
  for (KernelTotal& row : tally.rows) row.name = kindOf(row.name);
  return groupedByName(tally.rows);
}

void addKernels(const RankProfile& rank, std::optional<StepId> step, bool byCore,
                Convention convention, RankDetail& detail) {
  Tally byType;
  Tally byName;
  for (const Kernel& kernel : rank.kernels) {
    if (!isIn(step, kernel)) continue;
    detail.hasKernelTypes = detail.hasKernelTypes || kernel.type;
    byType.add(kernel.typeOrName(), byCore ? kernel.core : kernel.inputs.shapes, kernel.span);
    byName.add(kernel.name, {}, kernel.span);
  }
  for (const CommOp& op : rank.commOps) {
    if (convention == Convention::Traces && !byCore && isIn(step, op))
      byType.add(typeOf(op), {}, op.span);
  }
  detail.kernels = groupedByName(byType.rows);
  detail.kernelsByName = std::move(byName.rows);
}

}  // namespace

RankDetail detailOf(const RankProfile& rank, std::optional<StepId> step,
                    const DetailChoices& choices, Convention convention) {
  RankDetail detail{.isGpu = rank.info.producer == Producer::Gpu};
  if (choices.overall) detail.overall = overallOf(rank, step, convention);
  if (choices.overall || choices.memory) detail.memory = memoryUseOf(rank);
  if (choices.communication) detail.communication = communicationOf(rank, step);
  if (choices.kernels) addKernels(rank, step, choices.byKernelType, convention, detail);
  if (choices.operators || choices.memory || choices.apis) {
    detail.tree = callTreeOf(rank, step, convention);
  }
  if (choices.operators && choices.byModule) addModules(rank, step, detail.tree);
  return detail;
}

}  // namespace rankscope::advisor
