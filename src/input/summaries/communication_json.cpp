#include "input/absent_values.hpp"
#include "input/info_files.hpp"
#include "input/input_file.hpp"
#include "input/json_file.hpp"
#include "input/summaries/fields.hpp"
#include "input/summaries/summary_files.hpp"
#include "input/summaries/transports.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

struct Member {
  std::string_view key;
  const JsonValue& value;

  Member(std::string_view name, const JsonValue& content) : key(name), value(content) {}
  Member(const JsonMember& member) : Member(stringIn(member.name), member.value) {}
};
using JsonObject = std::span<const JsonMember>;

/// An op of `communication.json`, or an op family of `communication_matrix.json`.
struct Entry {
  StepId step;
  Symbol name;
  Symbol group;
  JsonObject content;
};

bool isOpType(std::string_view key) {
  return key == "p2p" || key == "collective";
}

bool holdsEntries(std::size_t depth, std::string_view key) {
  return depth == 1 ? parseStep(key).has_value() : depth == 2 && isOpType(key);
}

/// What the two files have in common: step, type, and `<name>@<group>`.
class SummaryDocument {
 public:
  using Visit = std::function<void(const Entry&)>;

  SummaryDocument(const std::string& path, StringPool& strings) : path_(path), strings_(strings) {}

  /// Returns whether the file is raw, which is to say without steps.
  bool forEachEntry(const Visit& visit) const {
    bool raw = false;
    forEachJsonMember(path_, holdsEntries,
                      [&](std::span<const std::string> keys, const JsonValue& value) {
                        const std::optional<StepId> step = parseStep(keys.front());
                        raw = raw || !step;
                        visitEntry(step.value_or(kNoStep), {keys.back(), value}, visit);
                      });
    return raw;
  }

  JsonObject objectIn(const Member& member) const {
    if (!member.value.IsObject()) failAt(member.key);
    return membersOf(member.value);
  }

  /// Null and `N/A` are `kBlank`.
  double numberIn(const Member& member) const { return numberIn(member.key, member.value); }
  double numberIn(std::string_view key, const JsonValue& value) const {
    if (value.IsNumber()) return value.GetDouble();
    if (const auto spelled = realOf(value)) return *spelled;
    if (!meansAbsent(textOf(&value))) failAt(key);
    return kBlank;
  }

  [[noreturn]] void failAt(std::string_view key) const {
    throwDamaged(path_, tr("\"{:.80}\" is not as the profiler writes it",
                           "“{:.80}”与 profiler 写出的格式不符", key));
  }

 private:
  void visitEntry(StepId step, const Member& member, const Visit& visit) const {
    if (isTotal(member.key)) return;
    const std::size_t at = member.key.rfind('@');
    const std::string_view group = at == std::string_view::npos ? "" : member.key.substr(at + 1);
    visit({step, strings_.intern(member.key.substr(0, at)), strings_.intern(group),
           objectIn(member)});
  }

  const std::string& path_;
  StringPool& strings_;
};

void readTimes(const SummaryDocument& document, JsonObject times, OpSummary& op) {
  op.elapsedMs = op.transitMs = op.waitMs = op.synchronizationMs = op.idleMs = kBlank;
  for (const Member time : times) {
    if (time.key == "Start Timestamp(us)") {
      op.start = startFrom(document.numberIn(time));
    } else if (time.key == "Elapse Time(ms)") {
      op.elapsedMs = document.numberIn(time);
    } else if (time.key == "Transit Time(ms)") {
      op.transitMs = document.numberIn(time);
    } else if (time.key == "Wait Time(ms)") {
      op.waitMs = document.numberIn(time);
    } else if (time.key == "Synchronization Time(ms)") {
      op.synchronizationMs = document.numberIn(time);
    } else if (time.key == "Idle Time(ms)") {
      op.idleMs = document.numberIn(time);
    }
  }
}

/// `"<megabytes>": [<count>, <milliseconds>]`.
void readPacket(const SummaryDocument& document, const Member& packet, OpTransfer& transfer) {
  const auto size = parseReal(packet.key);
  const std::span countAndTime = elementsOf(packet.value);
  if (!size || countAndTime.size() < 2) document.failAt(packet.key);
  const auto packets = asIndex(integerOf(&countAndTime.front()));
  if (!packets) document.failAt(packet.key);
  transfer.packetMb = *size;
  transfer.packetCount = *packets;
  transfer.packetTimeMs = document.numberIn(packet.key, countAndTime[1]);
}

void readTransport(const SummaryDocument& document, const Member& traffic, OpTable& table) {
  OpTransfer transfer{.sizeMb = kBlank, .timeMs = kBlank, .bandwidth = kBlank};
  JsonObject packets;
  for (const Member field : document.objectIn(traffic)) {
    if (field.key == "Transit Size(MB)") {
      transfer.sizeMb = document.numberIn(field);
    } else if (field.key == "Transit Time(ms)") {
      transfer.timeMs = document.numberIn(field);
    } else if (field.key == "Bandwidth(GB/s)") {
      transfer.bandwidth = document.numberIn(field);
    } else if (field.key == "Large Packet Ratio") {
      transfer.largePacketRatio = document.numberIn(field);
    } else if (field.key == "Size Distribution" && !field.value.IsNull()) {
      packets = document.objectIn(field);
    }
  }
  if (packets.empty() && movedNothing(transfer)) return;

  const auto transport = summaryTransport(traffic.key);
  if (!transport) {
    table.foreign[{table.ops.size(), std::string(traffic.key)}] = transfer;
    return;
  }
  transfer.transport = *transport;
  if (packets.empty()) {
    table.transfers.push_back(transfer);
    return;
  }
  for (const Member packet : packets) {
    readPacket(document, packet, transfer);
    table.transfers.push_back(transfer);
  }
}

void readOp(const SummaryDocument& document, const Entry& entry, OpTable& table) {
  OpSummary op{.step = entry.step,
               .name = entry.name,
               .group = entry.group,
               .kind = opKind(entry.name.view()),
               .firstTransfer = static_cast<std::uint32_t>(table.transfers.size())};
  bool hasTimes = false;
  for (const Member section : entry.content) {
    if (section.key == "Communication Time Info") {
      readTimes(document, document.objectIn(section), op);
      hasTimes = true;
    } else if (section.key == "Communication Bandwidth Info") {
      for (const Member traffic : document.objectIn(section)) {
        readTransport(document, traffic, table);
      }
    }
  }
  if (!hasTimes) document.failAt(entry.name.view());
  op.transferCount = table.transfers.size() - op.firstTransfer;
  table.ops.push_back(op);
}

Link readLink(const SummaryDocument& document, const Entry& entry, const Member& ends,
              StringPool& strings) {
  const std::size_t dash = ends.key.find('-');
  const auto source = asIndex(parseInteger(ends.key.substr(0, dash)));
  const auto destination = asIndex(parseInteger(ends.key.substr(dash + 1)));
  if (dash == std::string_view::npos || !source || !destination) document.failAt(ends.key);

  Link link{.step = entry.step,
            .name = entry.name,
            .group = entry.group,
            .source = *source,
            .destination = *destination,
            .additive = isAdditive(entry.name.view()),
            .sizeMb = kBlank,
            .timeMs = kBlank};
  for (const Member field : document.objectIn(ends)) {
    if (field.key == "Transit Size(MB)") {
      link.sizeMb = document.numberIn(field);
    } else if (field.key == "Transit Time(ms)") {
      link.timeMs = document.numberIn(field);
    } else if (const std::string_view text = stringIn(field.value); !text.empty()) {
      if (field.key == "Transport Type") link.transport = strings.intern(text);
      if (field.key == "Op Name" || field.key == "op_name") link.opName = strings.intern(text);
    }
  }
  return link;
}

}  // namespace

OpTable readCommunicationJson(const std::string& path, StringPool& strings) {
  const SummaryDocument document(path, strings);
  OpTable table;
  table.raw = document.forEachEntry([&](const Entry& entry) { readOp(document, entry, table); });
  countForeignAsSdma(table);
  return table;
}

LinkTable readMatrixJson(const std::string& path, StringPool& strings) {
  const SummaryDocument document(path, strings);
  LinkTable table;
  table.raw = document.forEachEntry([&](const Entry& entry) {
    for (const Member ends : entry.content) {
      table.links.push_back(readLink(document, entry, ends, strings));
    }
  });
  return table;
}

}  // namespace rankscope::input
