// Each op's time and bandwidth on each rank, as cluster_communication.json.
#include "cluster/group_major_document.hpp"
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

void appendNumber(std::string& out, std::string_view before, double value) {
  out += before;
  if (value == 0) {
    out += '0';
  } else {
    appendReal(out, value);
  }
}

/// `rows` are those of one transport; none if it moved nothing.
void appendTransport(std::string& out, std::span<const OpTransfer> rows, bool isTotal) {
  const OpTransfer first = rows.empty() ? OpTransfer() : rows.front();
  appendNumber(out, R"j({"Transit Size(MB)": )j", first.sizeMb);
  appendNumber(out, R"j(, "Transit Time(ms)": )j", first.timeMs);
  appendNumber(out, R"j(, "Bandwidth(GB/s)": )j", first.bandwidth);
  if (!isTotal) appendNumber(out, R"(, "Large Packet Ratio": )", first.largePacketRatio);
  out += R"(, "Size Distribution": {)";
  std::string_view opening = "\"";
  for (const OpTransfer& row : rows) {
    if (row.packetCount == 0) continue;
    appendReal(out += std::exchange(opening, ", \""), row.packetMb);
    out.append("\": [").append(std::to_string(row.packetCount));
    appendNumber(out, ", ", row.packetTimeMs);
    out += ']';
  }
  out += "}}";
}

void appendOp(std::string& out, const Share::Op& op, std::span<const OpTransfer> transfers,
              bool isTotal) {
  out += R"({"Communication Time Info": {)";
  if (!isTotal) {
    appendNumber(out, R"j("Start Timestamp(us)": )j", usFromNs(op.start));
    out += ", ";
  }
  appendNumber(out, R"j("Elapse Time(ms)": )j", op.ms.elapsed);
  appendNumber(out, R"j(, "Transit Time(ms)": )j", op.ms.transit);
  appendNumber(out, R"j(, "Wait Time(ms)": )j", op.ms.wait);
  appendNumber(out, R"j(, "Synchronization Time(ms)": )j", op.ms.synchronization);
  appendNumber(out, R"j(, "Idle Time(ms)": )j", op.ms.idle);
  appendNumber(out, R"(, "Wait Time Ratio": )", op.ms.waitRatio());
  appendNumber(out, R"(, "Synchronization Time Ratio": )", op.ms.synchronizationRatio());
  std::string_view opening = R"(}, "Communication Bandwidth Info": {")";
  for (const Transport transport :
       {Transport::Rdma, Transport::Hccs, Transport::Pcie, Transport::Sdma, Transport::Sio}) {
    const auto isOwn = [&](const OpTransfer& row) { return row.transport == transport; };
    const auto first = std::find_if(transfers.begin(), transfers.end(), isOwn);
    out.append(std::exchange(opening, ", \"")).append(nameOf(transport)).append("\": ");
    appendTransport(out, {first, std::find_if_not(first, transfers.end(), isOwn)}, isTotal);
  }
  out += "}}";
}

/// A group's entries in one step.
std::string spell(const Received<Share>& shares, WorkerEmitter& /*out*/) {
  GroupEntries entries;
  std::string member;
  for (std::size_t sender = 0; sender < shares.size(); ++sender) {
    const Share share = shares.value(sender);
    const std::string rankKey = fmt::format("\"{}\": ", shares.rank(sender));
    std::span<const OpTransfer> transfers = share.transfers;
    for (std::size_t i = 0; i < share.ops.size(); ++i) {
      const Share::Op& op = share.ops[i];
      member = rankKey;
      appendOp(member, op, transfers.first(op.transferCount), i + 1 == share.ops.size());
      transfers = transfers.subspan(op.transferCount);
      std::string& entry = entries.nextMemberOf(share.names[i]);
      if (entry.empty()) entry.reserve((member.size() + 64) * shares.size());
      entry += member;
    }
  }
  return entries.join(groupOfKey(shares.key()));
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
