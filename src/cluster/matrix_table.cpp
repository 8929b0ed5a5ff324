// The communication matrix as a table.
#include <algorithm>

#include "cluster/group_major_document.hpp"
#include "cluster/labels.hpp"
#include "cluster/matrix_rows.hpp"
#include "cluster/modes.hpp"
#include "cluster/recipe_form.hpp"
#include "rankscope/registry.hpp"

namespace rankscope::cluster {
namespace {

const Schema kMatrix = declareTable({
    .name = "ClusterCommunicationMatrix",
    .meaning = "One statistic of the traffic that an op family sent over a link",
    .columns = {{"step", ColumnType::Text, "", "`step13`, or `step` without step marks"},
                {"hccl_op_name", ColumnType::Text, "",
                 "Family and statistic, as `allreduce-top1`, or `Total Op Info`"},
                {"group_name", ColumnType::Text, "", "The group's hash"},
                {"src_rank", ColumnType::Real, "", "The sending rank, global"},
                {"dst_rank", ColumnType::Real, "", "The receiving rank, global"},
                {"transport_type", ColumnType::Text, "", "`HCCS`, `RDMA`, `LOCAL`, ..."},
                {"op_name", ColumnType::Text, "",
                 "The op that the statistic picked; empty on totals"},
                {"transit_size", ColumnType::Real, "MB", "Data moved"},
                {"transit_time", ColumnType::Real, "ms", "The time that took"},
                {"bandwidth", ColumnType::Real, "GB/s", "Size / time; 0 if the time is 0"}},
});

struct RowCounts {
  std::size_t written = 0;
  std::size_t unmapped = 0;
  void serialize(auto& archive) { archive(written, unmapped); }
};

void tabulate(const GroupMatrix& matrix, Table& table) {
  const std::string step = stepKey(matrix.step);
  for (const MatrixRow& row : matrix.rows) {
    table.add(step, row.name, matrix.group, row.source, row.destination, row.transport, row.opName,
              row.sizeMb, row.timeMs, row.timeMs > 0 ? row.sizeMb / row.timeMs : 0.0);
  }
}

/// Whether no other rank reports these links: the rank sends on each, by its own metadata, and
/// none is a send that its receiver may list as well.
bool belongsTo(int rank, const GroupMatrix& matrix, const GroupInfo& group) {
  const auto own = std::ranges::find(group.ranks, rank);
  return own != group.ranks.end() && std::ranges::all_of(matrix.rows, [&](const MatrixRow& row) {
           return row.source == own - group.ranks.begin() &&
                  !(row.additive && opKind(row.name) == OpKind::Send);
         });
}

template <Form form>
class MatrixTable final : public Analysis {
 public:
  static const Schema& schema() {
    static const Schema schema =
        inForm(form, kMatrix, "CommMatrixSum/cluster_communication_matrix.csv");
    return schema;
  }

  /// Rows stream to the writer at once where the rank's own metadata names the global ranks.
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    Table table(schema());
    std::size_t unmapped = 0;
    for (GroupMatrix& matrix : matricesOf(rank)) {
      const GroupInfo* group = rank.metadata.groupByHash(matrix.group);
      if (group == nullptr || !belongsTo(rank.info.rank, matrix, *group)) {
        matrices_.send(documentKey(matrix.group, matrix.step), matrix, out);
        continue;
      }
      unmapped += matrix.makeGlobal(group->ranks);
      matrix.addTotals();
      tabulate(matrix, table);
    }
    out.toRoot(finish(std::move(table), unmapped, out));
  }

  void reduce(Cluster& cluster) override {
    std::vector<RowCounts> all = gather_.run(cluster, globalRanksOf(topologyOf(cluster)));
    for (const Message& summary : cluster.summaries()) all.push_back(summary.as<RowCounts>());
    RowCounts total;
    for (const RowCounts& counts : all) {
      total = {total.written + counts.written, total.unmapped + counts.unmapped};
    }
    reportUnmapped(total.unmapped, cluster);
    if (form == Form::Recipe) {
      cluster.emit(Table(schema()));
      cluster.say(tr("communication_matrix_sum: {} rows of link statistics",
                     "communication_matrix_sum：{} 行链路统计", total.written));
    }
  }

 private:
  static RowCounts finish(Table table, std::size_t unmapped, WorkerEmitter& out) {
    const RowCounts counts{table.rowCount(), unmapped};
    if (!table.empty()) out.emit(std::move(table));
    return counts;
  }

  static RowCounts gather(const Received<GroupMatrix>& shares, const GlobalRanks& globalRanks,
                          WorkerEmitter& out) {
    Table table(schema());
    std::size_t unmapped = 0;
    tabulate(gatherMatrix(shares, globalRanks, unmapped), table);
    return finish(std::move(table), unmapped, out);
  }

  Channel<GroupMatrix> matrices_{*this};
  Combine<GroupMatrix, RowCounts(GlobalRanks)> gather_{matrices_, gather};
};

const Registration<MatrixTable<Form::Mode>> table({
    .name = kMatrixTable,
    .wants = Part::Links,
    .tables = {kMatrix},
    .after = {kTopology},
});

const Registration<MatrixTable<Form::Recipe>> recipe({
    .name = "communication_matrix_sum",
    .category = kCommunicationCategory,
    .summary = "Size, time and bandwidth of each link, by op family",
    .needs = Part::Links,
    .tables = {MatrixTable<Form::Recipe>::schema()},
    .after = {kTopology},
});

}  // namespace
}  // namespace rankscope::cluster
