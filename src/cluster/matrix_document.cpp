// The communication matrix as cluster_communication_matrix.json.
#include "cluster/group_major_document.hpp"
#include "cluster/matrix_rows.hpp"
#include "cluster/modes.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/statistics.hpp"
#include "support/spelling.hpp"

namespace rankscope::cluster {
namespace {

constexpr const char* kFile = "cluster_communication_matrix.json";

void appendLink(std::string& out, const MatrixRow& row) {
  out += fmt::format(R"("{}-{}": {{"Transport Type": )", row.source, row.destination);
  appendJsonString(out, row.transport);
  appendReal(out += R"j(, "Transit Time(ms)": )j", row.timeMs);
  appendReal(out += R"j(, "Transit Size(MB)": )j", row.sizeMb);
  appendJsonString(out += R"(, "Op Name": )", row.opName);
  appendReal(out += R"j(, "Bandwidth(GB/s)": )j", ratio(row.sizeMb, row.timeMs));
  out += '}';
}

class MatrixDocument final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    for (const GroupMatrix& matrix : matricesOf(rank)) {
      out.toOwner(documentKey(matrix.group, matrix.step), matrix);
    }
  }

  void combine(const Gathered& gathered, WorkerEmitter& out) const override {
    std::size_t unmapped = 0;
    const GroupMatrix matrix = gatherer_.gather(gathered, unmapped);
    GroupEntries entries;
    for (const MatrixRow& row : matrix.rows) appendLink(entries.nextMemberOf(row.name), row);
    out.bytesToRoot(entries.join(matrix.group));
    out.toRoot(unmapped);
  }

  void reduce(Cluster& cluster) override {
    std::size_t unmapped = 0;
    writeDocument(cluster, kFile, MatrixGatherer::request(topologyOf(cluster)),
                  [&](const Message& reply) { unmapped += reply.as<std::size_t>(); });
    reportUnmapped(unmapped, cluster);
  }

 private:
  MatrixGatherer gatherer_;
};

const Registration<MatrixDocument> registration({
    .name = kMatrixDocument,
    .wants = Part::Links,
    .files = {kFile},
    .after = {kTopology},
});

}  // namespace
}  // namespace rankscope::cluster
