#include "input/summaries/transports.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "input/summaries/fields.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::input {
namespace {

/// `rows` are those of one op. The profiler may have counted `foreign` already.
void includeInSdma(OpTransfer foreign, std::vector<OpTransfer>& rows) {
  for (const Transport part : {Transport::Hccs, Transport::Pcie, Transport::Sio}) {
    const auto row = std::ranges::find(rows, part, &OpTransfer::transport);
    if (row == rows.end()) continue;
    foreign.sizeMb += row->sizeMb;
    foreign.timeMs += row->timeMs;
  }
  foreign.bandwidth = ratio(foreign.sizeMb, foreign.timeMs);
  const auto sum = std::ranges::find(rows, Transport::Sdma, &OpTransfer::transport);
  if (sum == rows.end()) {
    rows.push_back(foreign);
  } else if (sum->sizeMb < foreign.sizeMb) {
    *sum = foreign;
  }
}

bool isUnnamed(const Link& link) {
  return link.transport.view().empty();
}

}  // namespace

std::optional<Transport> summaryTransport(std::string_view name) {
  const std::optional<Transport> transport = parseTransport(name);
  return transport == Transport::Ub || transport == Transport::Uboe ? std::nullopt : transport;
}

void countForeignAsSdma(OpTable& table) {
  std::map<std::size_t, OpTransfer> sums;
  for (const auto& [key, traffic] : table.foreign) {
    OpTransfer& sum = sums.try_emplace(key.first, OpTransfer{Transport::Sdma}).first->second;
    sum.sizeMb += traffic.sizeMb;
    sum.timeMs += traffic.timeMs;
  }
  for (const auto& [index, sum] : sums) {
    OpSummary& op = table.ops[index];
    const auto first = table.transfers.begin() + op.firstTransfer;
    std::vector<OpTransfer> rows(first, first + op.transferCount);
    includeInSdma(sum, rows);
    op.firstTransfer = table.transfers.size();
    op.transferCount = rows.size();
    table.transfers.insert(table.transfers.end(), rows.begin(), rows.end());
  }
}

bool hasUnnamedTransports(const LinkTable& table) {
  return std::ranges::any_of(table.links, isUnnamed);
}

void nameTransports(LinkTable& table, const RankProfile& events, StringPool& strings) {
  using Ends = std::tuple<std::string_view, std::int32_t, std::int32_t>;
  std::map<Ends, Transport> recorded;
  for (const CommTask& task : events.commTasks) {
    const auto link =
        task.op != kNoRow && task.bytes > 0 ? parseTransport(task.link.view()) : std::nullopt;
    if (!link || link == Transport::Local) continue;
    recorded.emplace(Ends(events.commOps[task.op].group.view(), task.source, task.destination),
                     *link);
  }
  for (Link& link : table.links) {
    if (!isUnnamed(link)) continue;
    const auto found = recorded.find({link.group.view(), link.source, link.destination});
    const Transport otherwise =
        link.source == link.destination ? Transport::Local : Transport::Sdma;
    link.transport = strings.intern(nameOf(found == recorded.end() ? otherwise : found->second));
  }
}

}  // namespace rankscope::input
