#include <tsl/robin_map.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <tuple>

#include "input/info_files.hpp"
#include "input/input_file.hpp"
#include "input/summaries/fields.hpp"
#include "input/summaries/summary_files.hpp"
#include "input/summaries/transports.hpp"
#include "input/table_scan.hpp"

namespace rankscope::input {
namespace {

/// Interns the values of a column in which neighbouring rows mostly agree.
class RepeatingColumn {
 public:
  explicit RepeatingColumn(StringPool& strings) : strings_(strings) {}

  Symbol operator()(std::string_view text) {
    if (!last_ || last_.view() != text) last_ = strings_.intern(text);
    return last_;
  }

 private:
  StringPool& strings_;
  Symbol last_;
};

class StepColumn {
 public:
  explicit StepColumn(const sqlite::Database& database) : path_(database.path()) {}

  StepId operator()(std::string_view text) {
    if (text == lastText_) return last_;
    const auto step = parseStep(text);
    if (!step) throwDamaged(path_, tr("\"{:.40}\" is not a step", "“{:.40}”不是有效的 step", text));
    lastText_ = text;
    return last_ = *step;
  }

 private:
  const std::string& path_;
  std::string lastText_;
  StepId last_ = kNoStep;
};

double number(ScannedRow row, std::size_t column) {
  return row.real(column).value_or(kBlank);
}

/// Finds the op of each bandwidth row. The profiler writes both tables in one order, so the next
/// few ops are tried before anything is hashed.
class OpFinder {
 public:
  OpFinder(const std::vector<OpSummary>& ops, const StringPool& strings)
      : ops_(ops), strings_(strings) {}

  std::optional<std::size_t> find(StepId step, std::string_view name, std::string_view group) {
    constexpr std::size_t kLookAhead = 8;
    for (std::size_t i = last_; i < std::min(last_ + kLookAhead, ops_.size()); ++i) {
      const OpSummary& op = ops_[i];
      if (op.step == step && op.name.view() == name && op.group.view() == group) return last_ = i;
    }
    if (index_.empty()) {
      index_.reserve(ops_.size());
      for (std::size_t i = 0; i < ops_.size(); ++i) {
        index_.emplace(Key(ops_[i].step, ops_[i].name.index(), ops_[i].group.index()), i);
      }
    }
    const auto found =
        index_.find({step, strings_.find(name).index(), strings_.find(group).index()});
    if (found == index_.end()) return std::nullopt;
    return last_ = found->second;
  }

 private:
  using Key = std::tuple<StepId, std::uint32_t, std::uint32_t>;

  const std::vector<OpSummary>& ops_;
  const StringPool& strings_;
  std::size_t last_ = 0;
  tsl::robin_pg_map<Key, std::size_t, boost::hash<Key>> index_;
};

std::vector<OpSummary> readOpTimes(const sqlite::Database& database, StringPool& strings) {
  std::vector<OpSummary> ops;
  StepColumn steps(database);
  RepeatingColumn groups(strings);
  scanTable(database, "CommAnalyzerTime",
            {"!hccl_op_name", "group_name", "step", "start_timestamp", "!elapse_time|elapsed_time",
             "transit_time", "wait_time", "synchronization_time", "idle_time"},
            [&](ScannedRow row) {
              const std::string_view name = row[0].text();
              if (isTotal(name)) return;
              ops.push_back({.step = steps(row[2].text()),
                             .name = strings.intern(name),
                             .group = groups(row[1].text()),
                             .kind = opKind(name),
                             .start = startFrom(row.real(3)),
                             .elapsedMs = number(row, 4),
                             .transitMs = number(row, 5),
                             .waitMs = number(row, 6),
                             .synchronizationMs = number(row, 7),
                             .idleMs = number(row, 8)});
            });
  return ops;
}

struct OwnedTransfer {
  std::size_t op;
  OpTransfer transfer;
};

std::vector<OwnedTransfer> readTransfers(const sqlite::Database& database,
                                         const StringPool& strings, OpTable& table) {
  std::vector<OwnedTransfer> rows;
  rows.reserve(2 * table.ops.size());
  StepColumn steps(database);
  OpFinder finder(table.ops, strings);
  const auto visit = [&](ScannedRow row) {
    const std::string_view name = row[0].text();
    const auto transport = summaryTransport(row[3].text());
    const OpTransfer transfer{.transport = transport.value_or(Transport::Local),
                              .sizeMb = number(row, 4),
                              .timeMs = number(row, 5),
                              .bandwidth = number(row, 6),
                              .largePacketRatio = number(row, 7),
                              .packetMb = number(row, 8),
                              .packetCount = asIndex(row.integer(9)).value_or(0),
                              .packetTimeMs = number(row, 10)};
    if (isTotal(name) || movedNothing(transfer)) return;
    const auto op = finder.find(steps(row[2].text()), name, row[1].text());
    if (op && transport) {
      rows.push_back({*op, transfer});
    } else if (op) {
      table.foreign[{*op, std::string(row[3].text())}] = transfer;
    } else {
      table.leftOut = tr("the bandwidths of ops without a time row, such as {:.80}, are left out",
                         "缺少耗时记录的算子（如 {:.80}）的带宽未计入", name);
    }
  };
  scanTable(
      database, "CommAnalyzerBandwidth",
      {"!hccl_op_name", "group_name", "step", "!transport_type", "!transit_size", "!transit_time",
       "bandwidth", "large_packet_ratio", "package_size", "count", "total_duration"},
      visit);
  return rows;
}

std::int32_t localRank(ScannedRow row, std::size_t column, const sqlite::Database& database) {
  const auto rank = asIndex(row.integer(column));
  if (!rank) {
    throwDamaged(database.path(),
                 tr("\"{:.40}\" in CommAnalyzerMatrix is not a rank",
                    "CommAnalyzerMatrix 中的“{:.40}”不是有效的 rank", row[column].text()));
  }
  return *rank;
}

}  // namespace

std::vector<StepTime> readStepTimes(const sqlite::Database& analysisDb) {
  std::vector<std::string_view> columns{"step", "deviceId"};
  for (const StepTimeField& field : kStepTimeFields) columns.push_back(field.dbName);
  std::vector<StepTime> times;
  StepColumn steps(analysisDb);
  scanTable(analysisDb, "StepTraceTime", columns, [&](ScannedRow row) {
    StepTime& time = times.emplace_back();
    time.step = steps(row[0].text());
    time.device = asIndex(row.integer(1)).value_or(kNoDevice);
    std::size_t column = 2;
    for (const StepTimeField& field : kStepTimeFields) time.*field.member = row.real(column++);
  });
  return times;
}

OpTable readOps(const sqlite::Database& analysisDb, StringPool& strings) {
  OpTable table{.ops = readOpTimes(analysisDb, strings)};
  if (table.ops.empty()) return table;
  table.raw = !hasColumn(analysisDb, "CommAnalyzerTime", "step");

  std::vector<OwnedTransfer> rows = readTransfers(analysisDb, strings, table);
  const auto place = [](const OwnedTransfer& row) {
    return std::pair(row.op, row.transfer.transport);
  };
  if (!std::ranges::is_sorted(rows, {}, place)) std::ranges::stable_sort(rows, {}, place);
  table.transfers.reserve(rows.size());
  for (const auto& [index, transfer] : rows) {
    OpSummary& op = table.ops[index];
    if (op.transferCount++ == 0) op.firstTransfer = table.transfers.size();
    table.transfers.push_back(transfer);
  }
  countForeignAsSdma(table);
  return table;
}

LinkTable readLinks(const sqlite::Database& analysisDb, StringPool& strings) {
  LinkTable table{.raw = !hasColumn(analysisDb, "CommAnalyzerMatrix", "step")};
  StepColumn steps(analysisDb);
  RepeatingColumn names(strings);
  RepeatingColumn groups(strings);
  RepeatingColumn transports(strings);
  const auto visit = [&](ScannedRow row) {
    const std::string_view name = row[0].text();
    if (isTotal(name)) return;
    const std::string_view opName = row[3].text();
    table.links.push_back({.step = steps(row[2].text()),
                           .name = names(name),
                           .group = groups(row[1].text()),
                           .opName = opName.empty() ? Symbol() : strings.intern(opName),
                           .source = localRank(row, 4, analysisDb),
                           .destination = localRank(row, 5, analysisDb),
                           .transport = transports(row[6].text()),
                           .additive = isAdditive(name),
                           .sizeMb = number(row, 7),
                           .timeMs = number(row, 8)});
  };
  scanTable(analysisDb, "CommAnalyzerMatrix",
            {"!hccl_op_name", "group_name", "step", "op_name", "!src_rank", "!dst_rank",
             "transport_type", "!transit_size", "!transit_time"},
            visit);
  return table;
}

}  // namespace rankscope::input
