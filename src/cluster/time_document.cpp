// Each op's time and bandwidth on each rank, as cluster_communication.json.
#include "cluster/group_major_document.hpp"

#include <algorithm>
#include "cluster/labels.hpp"
#include "cluster/modes.hpp"
#include "cluster/op_totals.hpp"
#include "rankscope/phases.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/topology.hpp"
#include "support/output_file.hpp"
#include "support/spelling.hpp"

namespace rankscope::cluster {
namespace {

constexpr const char* kFile = "cluster_communication.json";
/// Of one rank, as text.
constexpr std::size_t kUsualBytesOfAnOp = 1200;

/// A rank's ops of one group and step, and last their total. It travels as numbers, a fifth of
/// the size of its text.
struct Share {
  struct Op {
    Ns start;
    OpDurations ms;
    std::size_t transferCount;
  };

  std::vector<std::string> names;
  std::vector<Op> ops;
  std::vector<OpTransfer> transfers;

  void add(std::string_view name, Ns start, const OpDurations& ms,
           std::span<const OpTransfer> own) {
    names.emplace_back(name);
    ops.push_back({start, ms, own.size()});
    transfers.insert(transfers.end(), own.begin(), own.end());
  }
  void serialize(auto& archive) { archive(names, Block(ops), Block(transfers)); }
};

/// msprof-analyze spells 0 as an integer.
void writeNumber(JsonWriter& json, double value) {
  value == 0 ? json.value(0) : json.value(value);
}

/// `rows` are those of one transport; none if it moved nothing.
void writeTransport(JsonWriter& json, std::span<const OpTransfer> rows, bool isTotal) {
  const OpTransfer first = rows.empty() ? OpTransfer() : rows.front();
  json.beginObject();
  writeNumber(json.key("Transit Size(MB)"), first.sizeMb);
  writeNumber(json.key("Transit Time(ms)"), first.timeMs);
  writeNumber(json.key("Bandwidth(GB/s)"), first.bandwidth);
  if (!isTotal) writeNumber(json.key("Large Packet Ratio"), first.largePacketRatio);
  json.key("Size Distribution").beginObject();
  for (const OpTransfer& row : rows) {
    if (row.packetCount == 0) continue;
    std::string size;
    appendReal(size, row.packetMb);
    writeNumber(json.anyKey(size).beginArray().value(row.packetCount), row.packetTimeMs);
    json.endArray();
  }
  json.endObject().endObject();
}

/// Half of the document is these, so they are spelled once.
JsonWriter::Raw unusedTransport(bool isTotal) {
  const auto spelled = [](bool ofTotal) {
    JsonWriter json;
    writeTransport(json, {}, ofTotal);
    return json.text();
  };
  static const std::string ofOp = spelled(false);
  static const std::string ofTotal = spelled(true);
  return {isTotal ? ofTotal : ofOp};
}

void writeOp(JsonWriter& json, const Share::Op& op, std::span<const OpTransfer> transfers,
             bool isTotal) {
  json.beginObject().key("Communication Time Info").beginObject();
  if (!isTotal) writeNumber(json.key("Start Timestamp(us)"), usFromNs(op.start));
  writeNumber(json.key("Elapse Time(ms)"), op.ms.elapsed);
  writeNumber(json.key("Transit Time(ms)"), op.ms.transit);
  writeNumber(json.key("Wait Time(ms)"), op.ms.wait);
  writeNumber(json.key("Synchronization Time(ms)"), op.ms.synchronization);
  writeNumber(json.key("Idle Time(ms)"), op.ms.idle);
  writeNumber(json.key("Wait Time Ratio"), op.ms.waitRatio());
  writeNumber(json.key("Synchronization Time Ratio"), op.ms.synchronizationRatio());
  json.endObject().key("Communication Bandwidth Info").beginObject();
  for (const Transport transport :
       {Transport::Rdma, Transport::Hccs, Transport::Pcie, Transport::Sdma, Transport::Sio}) {
    const auto isOwn = [&](const OpTransfer& row) { return row.transport == transport; };
    const auto first = std::find_if(transfers.begin(), transfers.end(), isOwn);
    json.anyKey(nameOf(transport));
    if (first == transfers.end()) {
      json.value(unusedTransport(isTotal));
    } else {
      writeTransport(json, {first, std::find_if_not(first, transfers.end(), isOwn)}, isTotal);
    }
  }
  json.endObject().endObject();
}

/// A group's entries in one step.
std::string spell(const Received<Share>& shares, WorkerEmitter& /*out*/) {
  GroupEntries entries;

  for (std::size_t sender = 0; sender < shares.size(); ++sender) {
    const Share share = shares.value(sender);
    const std::string rank = std::to_string(shares.rank(sender));
    std::span<const OpTransfer> transfers = share.transfers;
    for (std::size_t i = 0; i < share.ops.size(); ++i) {
      const Share::Op& op = share.ops[i];
      JsonWriter& json = entries.objectOf(share.names[i]);
      if (sender == 0) json.text().reserve(kUsualBytesOfAnOp * shares.size());
      writeOp(json.anyKey(rank), op, transfers.first(op.transferCount), i + 1 == share.ops.size());
      transfers = transfers.subspan(op.transferCount);
    }
  }
  return std::move(entries).join(groupOfKey(shares.key()));
}

class TimeDocument final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    for (const GroupOps& group : opsByGroup(rank)) {
      Share share;
      for (const OpSummary* op : group.ops) {
        share.add(op->name.view(), op->start, durationsOf(*op), rank.transfersOf(*op));
      }
      share.add(kTotalOp, 0, group.total, group.totalTransfers);
      shares_.send(documentKey(group.group.view(), group.step), share, out);
    }
  }

  void reduce(Cluster& cluster) override {
    const std::vector<std::string> keys = shares_.keys(cluster);
    // Without this file, as at Level0, Insight starts an analysis of its own.
    if (keys.empty()) return writeFile(cluster.stageFile(kFile), "{}");
    DocumentWriter document(cluster, kFile);
    spell_.forKeys(
        cluster, document.inOrder(keys),
        [&](std::string_view key, std::string_view entries) { document.add(key, entries); });
    document.close();
  }

 private:
  Channel<Share> shares_{*this};
  Combine<Share, std::string()> spell_{shares_, spell};
};

const Registration<TimeDocument> registration({
    .name = kTimeDocument,
    .wants = Part::OpSummaries,
    .files = {kFile},
    .after = {kTopology},
});

}  // namespace
}  // namespace rankscope::cluster
