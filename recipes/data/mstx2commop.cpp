// Communication ops from the MSTX events that torch_npu wraps around each HCCL call.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "rankscope/strings.hpp"
#include "recipes/communication/group_digits.hpp"
#include "recipes/data/edits.hpp"
#include "recipes/data/json_fields.hpp"

namespace rankscope::recipes {
namespace {

constexpr ColumnType kInteger = ColumnType::Integer;
/// The id of `N/A` in `ENUM_HCCL_DATA_TYPE`.
constexpr std::int64_t kUnknownDataType = 65534;

const Schema kOps = declareTable({
    .name = "COMMUNICATION_OP",
    .meaning = "In a rank's profiler database: a communication op that an MSTX event describes",
    .columns = {{"opId", kInteger, "", "From 0, in the order of the starts"},
                {"opName", kInteger, "", "String id of `<type>_<group digits>_<k>_1`"},
                {"startNs", kInteger, "ns", "Start on the device"},
                {"endNs", kInteger, "ns", "End on the device"},
                {"connectionId", kInteger, "", "That of the event and its task"},
                {"groupName", kInteger, "", "String id of the group"},
                {"relay", kInteger, "", "Empty: not recorded"},
                {"retry", kInteger, "", "Empty: not recorded"},
                {"dataType", kInteger, "", "Id in `ENUM_HCCL_DATA_TYPE`"},
                {"algType", kInteger, "", "Empty: not recorded"},
                {"count", kInteger, "", "Elements"},
                {"opType", kInteger, "", "String id of the type, as `HcclAllreduce_`"}},
});

/// Empty unless `message` describes an HCCL call. torch_npu writes each `"` as `\"`.
JsonFields describedCall(std::string_view message) {
  if (message.find("groupName") == std::string_view::npos) return {};
  std::string json;
  for (std::size_t i = 0; i < message.size(); ++i) {
    if (!message.substr(i).starts_with("\\\"")) json += message[i];
  }
  JsonFields fields = jsonFields(json);
  for (const char* name : {"streamId", "count", "dataType", "groupName", "opName"}) {
    if (!fields.contains(name)) return {};
  }
  return fields;
}

struct Call {
  const Mark* mark;
  const JsonFields* fields;
};

/// The ids of `STRING_IDS`. New strings go above the largest, in the order in which they are met.
class StringIds {
 public:
  explicit StringIds(const DatabaseEdit& database) {
    database.query("SELECT id, value FROM STRING_IDS", [&](std::span<const Cell> row) {
      ids_.emplace(row[1].text(), row[0].integer());
      next_ = std::max(next_, row[0].integer() + 1);
    });
  }

  std::int64_t idOf(std::string_view text) {
    const auto [entry, isNew] = ids_.try_emplace(std::string(text), next_);
    if (isNew) added_.add(next_++, text);
    return entry->second;
  }

  void storeNew(DatabaseEdit& database) const {
    database.executeForEach("INSERT INTO STRING_IDS (id, value) VALUES (?, ?)", added_);
  }

 private:
  std::unordered_map<std::string, std::int64_t> ids_;
  std::int64_t next_ = 0;
  Table added_{declareTable({.name = "STRING_IDS", .columns = {{"id"}, {"value"}}})};
};

/// By the name in lower case.
std::map<std::string, std::int64_t> dataTypeIds(const DatabaseEdit& database) {
  std::map<std::string, std::int64_t> ids;
  if (database.columnNames("ENUM_HCCL_DATA_TYPE").empty()) return ids;
  database.query("SELECT id, name FROM ENUM_HCCL_DATA_TYPE", [&](std::span<const Cell> row) {
    ids.emplace(lowerCase(row[1].text()), row[0].integer());
  });
  return ids;
}

/// Rows that could not be read as ops are still the profiler's.
void refuseToReplaceRows(const DatabaseEdit& database) {
  if (database.columnNames(kOps->name).empty()) return;
  database.query("SELECT 1 FROM COMMUNICATION_OP LIMIT 1", [](std::span<const Cell> /*row*/) {
    throw Error(tr("its COMMUNICATION_OP has rows that are not valid ops",
                   "其 COMMUNICATION_OP 中含有无效的行"),
                tr("parse the dump anew", "请重新解析数据"));
  });
}

class Mstx2Commop final : public Analysis {
 public:
  void reduce(Cluster& cluster) override {
    const EditTotals totals = totalsOf(cluster, Edit::CommOps);
    const auto recorded = std::ranges::count_if(
        cluster.ranks(), [](const RankInfo& rank) { return rank.present.has(Part::CommOps); });
    if (totals.rows == 0 && recorded == 0) {
      throw CannotRun(tr("the dumps have no MSTX events of communication ops",
                         "数据中没有通信算子的 MSTX 打点"),
                      tr("profile with mstx=True, which records them", "请设置 mstx=True 采集"));
    }
    cluster.say(totals.rows == 0 ? tr("mstx2commop: nothing to add", "mstx2commop：无需添加")
                                 : tr("mstx2commop: {} ops of {} ranks, written {}",
                                      "mstx2commop：{} 个算子（{} 个 rank），已写入{}", totals.rows,
                                      totals.ranks, totals.where));
    if (recorded == 0) return;
    cluster.say(tr("  {} ranks have their communication ops already", "  {} 个 rank 已有通信算子",
                   recorded));
  }
};

const Registration<Mstx2Commop> registration(asEditRecipe(
    Edit::CommOps, {.category = "Data",
                    .summary = "Builds a rank's missing COMMUNICATION_OP table from MSTX events",
                    .wants = Part::Marks | Part::CommOps,
                    .tables = {kOps}}));

}  // namespace

Table commOpsOfMarks(const RankProfile& rank, Emitter& out) {
  std::unordered_map<Symbol, JsonFields> messages;
  std::vector<Call> calls;
  std::size_t withoutTask = 0;
  for (const Mark& mark : rank.marks) {
    const auto [message, isNew] = messages.try_emplace(mark.name);
    if (isNew) message->second = describedCall(mark.name.view());
    if (message->second.empty()) continue;
    if (mark.deviceSpan) {
      calls.push_back({&mark, &message->second});
    } else {
      ++withoutTask;
    }
  }
  if (withoutTask > 0) {
    out.notify({.rank = rank.info.rank,
                .cause = tr("mstx2commop leaves out {} events that have no device task",
                            "mstx2commop 忽略了 {} 个没有设备任务的打点", withoutTask)});
  }
  std::ranges::stable_sort(calls, {},
                           [](const Call& call) { return call.mark->deviceSpan->start; });

  Table ops(kOps);
  std::map<std::pair<std::string_view, std::string_view>, int> earlier;
  for (const auto& [mark, fields] : calls) {
    const std::string& group = fields->at("groupName");
    const std::string& kind = fields->at("opName");
    const std::string name =
        fmt::format("{}__{}_{}_1", kind, groupDigits(groupHash(group)), earlier[{group, kind}]++);
    const Cell connection = mark->connectionId == kUnknown ? Cell() : mark->connectionId;
    ops.add(ops.rowCount(), name, mark->deviceSpan->start, mark->deviceSpan->end, connection, group,
            Cell(), Cell(), fields->at("dataType"), Cell(), parseInteger(fields->at("count")),
            kind + "_");
  }
  return ops;
}

void storeCommOps(const Table& ops, DatabaseEdit& database) {
  refuseToReplaceRows(database);
  StringIds strings(database);
  const std::map<std::string, std::int64_t> dataTypes = dataTypeIds(database);
  const std::size_t dataTypeColumn = ops.columnIndex("dataType");
  const auto stored = [&](std::size_t row, std::size_t column) -> Cell {
    const Cell cell = ops.at(row, column);
    if (cell.kind() != Cell::Kind::Text) return cell;
    if (column != dataTypeColumn) return strings.idOf(cell.text());
    const auto found = dataTypes.find(lowerCase(cell.text()));
    return found == dataTypes.end() ? kUnknownDataType : found->second;
  };

  Table withIds(kOps);
  std::vector<Cell> cells(kOps->columns.size());
  for (std::size_t row = 0; row < ops.rowCount(); ++row) {
    for (std::size_t column = 0; column < cells.size(); ++column)
      cells[column] = stored(row, column);
    withIds.addRow(cells);
  }
  strings.storeNew(database);
  database.replaceTable(withIds);
}

}  // namespace rankscope::recipes
