// The communication matrix as cluster_communication_matrix.json.
#include "cluster/group_major_document.hpp"
#include "cluster/matrix_rows.hpp"
#include "cluster/modes.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::cluster {
namespace {

constexpr const char* kFile = "cluster_communication_matrix.json";

void writeLink(JsonWriter& json, const MatrixRow& row) {
  json.anyKey(fmt::format("{}-{}", row.source, row.destination))
      .beginObject()
      .member("Transport Type", row.transport)
      .member("Transit Time(ms)", row.timeMs)
      .member("Transit Size(MB)", row.sizeMb)
      .member("Op Name", row.opName)
      .member("Bandwidth(GB/s)", ratio(row.sizeMb, row.timeMs))
      .endObject();
}

/// A group's entries in one step, and the number of rows that were dropped.
using Spelled = std::pair<std::string, std::size_t>;

Spelled spell(const Received<GroupMatrix>& shares, const GlobalRanks& globalRanks,
              WorkerEmitter& /*out*/) {
  std::size_t unmapped = 0;
  const GroupMatrix matrix = gatherMatrix(shares, globalRanks, unmapped);
  GroupEntries entries;
  for (const MatrixRow& row : matrix.rows) writeLink(entries.objectOf(row.name), row);
  return {std::move(entries).join(matrix.group), unmapped};
}

class MatrixDocument final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    for (const GroupMatrix& matrix : matricesOf(rank)) {
      matrices_.send(documentKey(matrix.group, matrix.step), matrix, out);
    }
  }

  void reduce(Cluster& cluster) override {
    std::size_t unmapped = 0;
    DocumentWriter document(cluster, kFile);
    spell_.forKeys(cluster, document.inOrder(matrices_.keys(cluster)),
                   globalRanksOf(topologyOf(cluster)),
                   [&](std::string_view key, const Spelled& group) {
                     document.add(key, group.first);
                     unmapped += group.second;
                   });
    document.close();
    reportUnmapped(unmapped, cluster);
  }

 private:
  Channel<GroupMatrix> matrices_{*this};
  Combine<GroupMatrix, Spelled(GlobalRanks)> spell_{matrices_, spell};
};

const Registration<MatrixDocument> registration({
    .name = kMatrixDocument,
    .wants = Part::Links,
    .files = {kFile},
    .after = {kTopology},
});

}  // namespace
}  // namespace rankscope::cluster
