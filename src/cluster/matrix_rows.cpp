#include "cluster/matrix_rows.hpp"

#include <map>

#include "cluster/labels.hpp"

namespace rankscope::cluster {

std::size_t GroupMatrix::makeGlobal(std::span<const int> globalRanks) {
  for (MatrixRow& row : rows) {
    row.source = globalRankOf(row.source, globalRanks);
    row.destination = globalRankOf(row.destination, globalRanks);
  }
  return std::erase_if(rows,
                       [](const MatrixRow& row) { return row.source < 0 || row.destination < 0; });
}

void GroupMatrix::mergeRepeats() {
  std::map<std::tuple<int, int, std::string_view>, MatrixRow*> firsts;
  std::vector<MatrixRow> merged;
  merged.reserve(rows.size());  // so that the keys stay valid
  for (MatrixRow& row : rows) {
    if (const auto first = firsts.find({row.source, row.destination, row.name});
        first != firsts.end()) {
      first->second->sizeMb += row.sizeMb;
      first->second->timeMs += row.timeMs;
    } else {
      MatrixRow& kept = merged.emplace_back(std::move(row));
      firsts[{kept.source, kept.destination, kept.name}] = &kept;
    }
  }
  rows = std::move(merged);
}

void GroupMatrix::addTotals() {
  std::map<std::pair<int, int>, MatrixRow> totals;
  for (const MatrixRow& row : rows) {
    if (!row.additive) continue;
    const auto [entry, isNew] = totals.try_emplace({row.source, row.destination});
    MatrixRow& total = entry->second;
    if (isNew) total = {std::string(kTotalOp), "", row.transport, row.source, row.destination};
    total.sizeMb += row.sizeMb;
    total.timeMs += row.timeMs;
  }
  for (auto& entry : totals) rows.push_back(std::move(entry.second));
}

std::vector<GroupMatrix> matricesOf(const RankProfile& rank) {
  std::map<std::pair<StepId, std::string_view>, std::vector<MatrixRow>> byKey;
  for (const Link& link : rank.links) {
    byKey[{link.step, link.group.view()}].push_back(
        {std::string(link.name.view()), std::string(link.opName.view()),
         std::string(link.transport.view()), link.source, link.destination, link.additive,
         link.sizeMb, link.timeMs});
  }
  std::vector<GroupMatrix> matrices;
  matrices.reserve(byKey.size());
  for (auto& [key, rows] : byKey)
    matrices.push_back({key.first, std::string(key.second), std::move(rows)});
  return matrices;
}

GlobalRanks globalRanksOf(const Topology& topology) {
  GlobalRanks ranks;
  for (const Group& group : topology.groups) ranks.emplace(group.hash, group.globalRanks);
  return ranks;
}

GroupMatrix gatherMatrix(const Received<GroupMatrix>& shares, const GlobalRanks& globalRanks,
                         std::size_t& unmapped) {
  GroupMatrix matrix = shares.value(0);
  for (std::size_t i = 1; i < shares.size(); ++i) {
    for (MatrixRow& row : shares.value(i).rows) matrix.rows.push_back(std::move(row));
  }
  unmapped = matrix.makeGlobal(globalRanks.at(matrix.group));
  matrix.mergeRepeats();
  matrix.addTotals();
  return matrix;
}

void reportUnmapped(std::size_t rows, Emitter& out) {
  if (rows == 0) return;
  out.notify(
      {.severity = Severity::Note,
       .cause =
           tr("{} rows of the communication matrix are left out, as their far end is a "
              "rank that no dump or group metadata identifies",
              "通信矩阵中有 {} 行未输出，因为无法根据现有数据或通信域信息确定其对端 rank", rows),
       .remedy = tr("add the other ranks' dumps, or record parallel_group_info",
                    "请补充其他 rank 的数据，或记录 parallel_group_info")});
}

}  // namespace rankscope::cluster
