// The summaries of the text layout.
#include <array>
#include <map>

#include "rankscope/statistics.hpp"
#include "simulate/write/text_file.hpp"
#include "simulate/write/write.hpp"
#include "support/spelling.hpp"

namespace rankscope::simulation {
namespace {

constexpr std::array kTransports{Transport::Rdma, Transport::Hccs, Transport::Pcie, Transport::Sdma,
                                 Transport::Sio};

OpKind kindOf(const OpSummary& op) {
  return op.kind;
}

OpKind kindOf(const Link& link) {
  return opKind(link.name.view());
}

/// Prints `{"step13": {"p2p": {...}, "collective": {...}}, ...}`, and calls `section` with the rows
/// that belong between each pair of innermost braces. `rows` are ordered by step.
template <typename Row>
void printSections(TextFile& file, const std::vector<Row>& rows, const auto& section) {
  Separator betweenSteps;
  file.print("{{");
  for (auto row = rows.begin(); row != rows.end();) {
    const StepId step = row->step;
    std::array<std::vector<const Row*>, 2> sections;
    for (; row != rows.end() && row->step == step; ++row) {
      sections.at(isPointToPoint(kindOf(*row)) ? 0 : 1).push_back(&*row);
    }
    file.print(R"({}"step{}": {{"p2p": {{)", betweenSteps(), stepText(step));
    section(sections[0]);
    file.print(R"(}}, "collective": {{)");
    section(sections[1]);
    file.print("}}}}");
  }
  file.print("}}");
  file.close();
}

/// The traffic of one transport in one op, or in all of a section.
struct Traffic {
  OpTransfer whole{};
  std::map<double, std::pair<std::int64_t, double>> packets{};

  void add(const Traffic& more) {
    whole.sizeMb += more.whole.sizeMb;
    whole.timeMs += more.whole.timeMs;
    for (const auto& [size, countAndTime] : more.packets) {
      packets[size].first += countAndTime.first;
      packets[size].second += countAndTime.second;
    }
  }
};
using TrafficByTransport = std::array<Traffic, kTransports.size()>;

TrafficByTransport trafficOf(std::span<const OpTransfer> rows) {
  TrafficByTransport traffic;
  for (const OpTransfer& row : rows) {
    Traffic& entry = traffic.at(static_cast<std::size_t>(row.transport));
    entry.whole = row;
    if (row.packetCount > 0) entry.packets[row.packetMb] = {row.packetCount, row.packetTimeMs};
  }
  return traffic;
}

void printTraffic(TextFile& file, const Traffic& traffic, bool isTotal) {
  const OpTransfer& whole = traffic.whole;
  file.print(R"_("Transit Size(MB)": {}, "Transit Time(ms)": {}, )_", whole.sizeMb, whole.timeMs);
  if (!isTotal)
    file.print(R"_("Bandwidth(GB/s)": {}, "Large Packet Ratio": {}, )_", whole.bandwidth,
               whole.largePacketRatio);
  file.print(R"("Size Distribution": {{)");
  Separator between;
  for (const auto& [size, countAndTime] : traffic.packets) {
    std::string key;
    appendReal(key, size);
    file.print(R"({}"{}": [{}, {}])", between(), key, countAndTime.first, countAndTime.second);
  }
  file.print("}}");
}

/// The total has no name and no start.
void printOp(TextFile& file, const OpSummary& op, const TrafficByTransport& traffic) {
  if (op.name) {
    file.print(R"_("{}@{}": {{"Communication Time Info": {{"Start Timestamp(us)": {:.2f}, )_",
               op.name.view(), op.group.view(), usFromNs(op.start));
  } else {
    file.print(R"("Total Op Info": {{"Communication Time Info": {{)");
  }
  file.print(R"_("Elapse Time(ms)": {}, "Transit Time(ms)": {}, "Wait Time(ms)": {}, )_"
             R"_("Synchronization Time(ms)": {}, "Idle Time(ms)": {}, "Wait Time Ratio": {}, )_"
             R"_("Synchronization Time Ratio": {}}}, "Communication Bandwidth Info": {{)_",
             op.elapsedMs, op.transitMs, op.waitMs, op.synchronizationMs, op.idleMs,
             ratio(op.waitMs, op.waitMs + op.transitMs),
             ratio(op.synchronizationMs, op.synchronizationMs + op.transitMs));
  Separator between;
  for (const Transport transport : kTransports) {
    file.print(R"({}"{}": {{)", between(), nameOf(transport));
    printTraffic(file, traffic.at(static_cast<std::size_t>(transport)), !op.name);
    file.print("}}");
  }
  file.print("}}}}");
}

void printOps(TextFile& file, const RankProfile& profile,
              const std::vector<const OpSummary*>& ops) {
  OpSummary total;
  TrafficByTransport totalTraffic;
  for (const OpSummary* op : ops) {
    const TrafficByTransport traffic = trafficOf(profile.transfersOf(*op));
    printOp(file, *op, traffic);
    file.print(", ");
    for (const auto time : {&OpSummary::elapsedMs, &OpSummary::transitMs, &OpSummary::waitMs,
                            &OpSummary::synchronizationMs, &OpSummary::idleMs}) {
      total.*time += op->*time;
    }
    for (std::size_t i = 0; i < traffic.size(); ++i) totalTraffic[i].add(traffic[i]);
  }
  if (!ops.empty()) printOp(file, total, totalTraffic);
}

/// The links of one statistic are adjacent.
void printLinks(TextFile& file, std::string_view opKey, const std::vector<const Link*>& links) {
  const Link* previous = nullptr;
  for (const Link* link : links) {
    if (previous != nullptr && previous->name == link->name && previous->group == link->group) {
      file.print(", ");
    } else {
      file.print(R"({}"{}@{}": {{)", previous != nullptr ? "}, " : "", link->name.view(),
                 link->group.view());
    }
    file.print(
        R"_("{}-{}": {{"Transport Type": {}, "Transit Size(MB)": {}, "Transit Time(ms)": {}, "Bandwidth(GB/s)": {})_",
        link->source, link->destination,
        link->transport ? fmt::format("\"{}\"", link->transport.view()) : "null", link->sizeMb,
        link->timeMs, ratio(link->sizeMb, link->timeMs));
    if (link->opName) file.print(R"(, "{}": "{}")", opKey, link->opName.view());
    file.print("}}");
    previous = link;
  }
  if (previous != nullptr) file.print("}}");
}

}  // namespace

void writeStepTraceCsv(const RankProfile& profile, const std::string& path) {
  TextFile file(path);
  const bool hasDevice = profile.info.producer != Producer::MindSpore;
  if (hasDevice) file.print("Device_id,");
  file.print(
      "Step,Computing,Communication(Not "
      "Overlapped),Overlapped,Communication,Free,Stage,Bubble,"
      "Communication(Not Overlapped and Exclude Receive),Preparing\r\n");
  for (const StepTime& row : profile.stepTimes) {
    if (hasDevice) file.print("{},", row.device);
    file.print("{}", stepText(row.step));
    for (const std::optional<double>& value :
         {row.computing, row.notOverlapped, row.overlapped, row.communication, row.free, row.stage,
          row.bubble, row.notOverlappedExcludingReceive, row.preparing}) {
      file.print(",{}", value.value_or(0));
    }
    file.print("\r\n");
  }
  file.close();
}

void writeCommunicationJson(const RankProfile& profile, const std::string& path) {
  TextFile file(path);
  printSections(file, profile.opSummaries, [&](const auto& ops) { printOps(file, profile, ops); });
}

void writeMatrixJson(const RankProfile& profile, const std::string& path) {
  TextFile file(path);
  const std::string_view opKey =
      profile.info.producer == Producer::MindSpore ? "op_name" : "Op Name";
  printSections(file, profile.links, [&](const auto& links) { printLinks(file, opKey, links); });
}

}  // namespace rankscope::simulation
