// Gives a send and its receive the same id, from which MindStudio Insight draws an arrow.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "rankscope/matching.hpp"
#include "recipes/communication/group_digits.hpp"
#include "recipes/data/edits.hpp"

namespace rankscope::recipes {
namespace {

const Schema kIds = declareTable({
    .name = "opConnectionId",
    .meaning = "In a rank's profiler database: the new column of `COMMUNICATION_OP`, for a send or "
               "a receive",
    .columns = {{"opId", ColumnType::Integer, "", "The op's key in that table"},
                {"opName", ColumnType::Text, "", "The op"},
                {"opConnectionId", ColumnType::Text, "",
                 "`<group>_<sender>_<receiver>_<k>`, with ranks local to the group"}},
});

/// An op that began before the capture has no place in the count of its pair.
bool isCandidate(const CommOp& op) {
  if (op.kind != OpKind::Send && op.kind != OpKind::Receive) return false;
  const std::optional<OpName> name = parseOpName(op.name.view());
  return name && name->index >= 0;
}

class P2pPairing final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    out.toRoot(std::ranges::any_of(rank.commOps, isCandidate));
  }

  void reduce(Cluster& cluster) override {
    const EditTotals totals = totalsOf(cluster, Edit::ConnectionIds);
    if (totals.rows == 0 && std::ranges::any_of(cluster.summaries(), &Message::as<bool>)) {
      throw CannotRun(tr("the dumps name the other end of no send or receive",
                         "数据中没有 send 或 receive 算子的对端信息"),
                      settingFor(Part::CommTasks));
    }
    cluster.say(totals.rows == 0
                    ? tr("p2p_pairing: no sends or receives to pair",
                         "p2p_pairing：没有可配对的 send 或 receive 算子")
                    : tr("p2p_pairing: ids for {} sends and receives of {} ranks, written {}",
                         "p2p_pairing：{} 个 send 和 receive 算子的配对 ID（{} 个 rank），已写入{}",
                         totals.rows, totals.ranks, totals.where));
  }
};

const Registration<P2pPairing> registration(asEditRecipe(
    Edit::ConnectionIds, {.category = "Data",
                          .summary = "Gives each send and its receive one id in COMMUNICATION_OP",
                          .needs = Part::CommOps | Part::CommTasks,
                          .tables = {kIds}}));

}  // namespace

std::set<std::string> pairingGroups(const RankProfile& rank) {
  std::set<std::string> groups;
  for (const CommOp& op : rank.commOps) {
    if (isCandidate(op)) groups.emplace(op.group.view());
  }
  return groups;
}

std::vector<std::string> collidingGroups(const std::set<std::string>& groups) {
  std::map<std::string_view, int> users;
  for (const std::string& group : groups) ++users[groupDigits(group)];
  std::vector<std::string> colliding;
  std::ranges::copy_if(groups, std::back_inserter(colliding),
                       [&](const std::string& group) { return users[groupDigits(group)] > 1; });
  return colliding;
}

Table connectionIdsOf(const RankProfile& rank, const std::vector<std::string>& colliding,
                      Emitter& out) {
  const std::vector<Ends> ends = endsOf(rank);
  std::map<std::string, int> earlier;  // by group, sender and receiver
  std::size_t skipped = 0;
  Table ids(kIds);
  for (std::size_t row = 0; row < ends.size(); ++row) {
    const CommOp& op = rank.commOps[row];
    if (!isCandidate(op)) continue;
    if (!ends[row].namesOne()) {
      ++skipped;
      continue;
    }
    const std::string_view hash = op.group.view();
    const bool sends = op.kind == OpKind::Send;
    const std::string pair = fmt::format(
        "{}_{}_{}", std::ranges::binary_search(colliding, hash) ? hash : groupDigits(hash),
        sends ? ends[row].own : ends[row].other, sends ? ends[row].other : ends[row].own);
    ids.add(op.opId == kUnknown ? Cell() : op.opId, op.name,
            fmt::format("{}_{}", pair, earlier[pair]++));
  }
  if (skipped > 0) {
    out.notify({.rank = rank.info.rank,
                .cause = tr("p2p_pairing leaves out {} sends and receives whose tasks do not name "
                            "one other end",
                            "p2p_pairing 忽略了 {} 个无法从任务确定唯一对端的 send 和 receive 算子",
                            skipped),
                .remedy = settingFor(Part::CommTasks)});
  }
  return ids;
}

void storeConnectionIds(const Table& ids, DatabaseEdit& database) {
  const bool hasColumn =
      std::ranges::count(database.columnNames("COMMUNICATION_OP"), kIds->name) > 0;
  database.execute(hasColumn ? "UPDATE COMMUNICATION_OP SET opConnectionId = NULL"
                             : "ALTER TABLE COMMUNICATION_OP ADD COLUMN opConnectionId TEXT");

  // Not every producer makes opId a key, and without one each update would scan the table.
  std::unordered_map<std::int64_t, std::int64_t> rowIds;
  database.query("SELECT opId, rowid FROM COMMUNICATION_OP",
                 [&](std::span<const Cell> row) { rowIds[row[0].integer()] = row[1].integer(); });
  Table updates(declareTable({.name = "updates", .columns = {{"opConnectionId"}, {"rowid"}}}));
  for (std::size_t row = 0; row < ids.rowCount(); ++row) {
    updates.add(ids.at(row, "opConnectionId"), rowIds.at(ids.at(row, "opId").integer()));
  }
  database.executeForEach("UPDATE COMMUNICATION_OP SET opConnectionId = ? WHERE rowid = ?",
                          updates);
}

}  // namespace rankscope::recipes
