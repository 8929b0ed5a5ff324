#include "input/summaries/blanks.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "input/summaries/fields.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::input {
namespace {

/// Returns whether it was blank.
bool zeroIfBlank(double& figure) {
  if (!isBlank(figure)) return false;
  figure = 0;
  return true;
}

bool lacksSizeOrTime(const auto& traffic) {
  return isBlank(traffic.sizeMb) || isBlank(traffic.timeMs);
}

bool isIncomplete(const OpTransfer& transfer) {
  const bool lacksPacketFigure = isBlank(transfer.largePacketRatio) || isBlank(transfer.packetMb) ||
                                 isBlank(transfer.packetTimeMs);
  return lacksSizeOrTime(transfer) || (transfer.packetCount > 0 && lacksPacketFigure);
}

auto transfersOf(const OpSummary& op, auto& table) {
  return std::span(table.transfers).subspan(op.firstTransfer, op.transferCount);
}

bool isIncomplete(OpSummary op, const OpTable& table) {
  return op.start == 0 || !settleTimes(op) ||
         std::ranges::any_of(transfersOf(op, table),
                             [](const OpTransfer& transfer) { return isIncomplete(transfer); });
}

void settleTransfers(OpSummary& op, OpTable& table) {
  const std::span own = transfersOf(op, table);
  for (OpTransfer& transfer : own) {
    if (isBlank(transfer.bandwidth)) transfer.bandwidth = ratio(transfer.sizeMb, transfer.timeMs);
    zeroIfBlank(transfer.largePacketRatio);
    zeroIfBlank(transfer.packetMb);
    zeroIfBlank(transfer.packetTimeMs);
  }
  op.transferCount =
      std::remove_if(own.begin(), own.end(), lacksSizeOrTime<OpTransfer>) - own.begin();
}

/// Visits each of `rows` with the one of `others` that has its key; a repeated key in its order.
template <typename Row>
void forEachTwin(std::vector<Row>& rows, std::span<const Row> others, const auto& keyOf,
                 const auto& visit) {
  std::multimap<decltype(keyOf(Row())), const Row*> unclaimed;
  for (const Row& other : others) unclaimed.emplace(keyOf(other), &other);
  for (Row& row : rows) {
    const auto twin = unclaimed.lower_bound(keyOf(row));
    if (twin == unclaimed.end() || twin->first != keyOf(row)) continue;
    visit(row, *twin->second);
    unclaimed.erase(twin);
  }
}

}  // namespace

bool settleTimes(OpSummary& op) {
  const std::array parts{&op.transitMs, &op.waitMs, &op.idleMs};
  const auto sum = [&] { return op.transitMs + op.waitMs + op.idleMs; };
  if (isBlank(op.elapsedMs)) op.elapsedMs = sum();
  int blanks = 0;
  double* lastBlank = nullptr;
  for (double* part : parts) {
    if (!zeroIfBlank(*part)) continue;
    ++blanks;
    lastBlank = part;
  }
  if (blanks == 1 && !isBlank(op.elapsedMs)) *lastBlank = op.elapsedMs - sum();
  return !zeroIfBlank(op.synchronizationMs) && blanks <= 1 && !isBlank(op.elapsedMs);
}

bool hasIncompleteRows(const OpTable& table) {
  return std::ranges::any_of(table.ops,
                             [&](const OpSummary& op) { return isIncomplete(op, table); });
}

bool hasIncompleteRows(const LinkTable& table) {
  return std::ranges::any_of(table.links, lacksSizeOrTime<Link>);
}

void replaceIncompleteRows(OpTable& table, const OpTable& recomputed) {
  const auto keyOf = [](const OpSummary& op) { return std::pair(op.step, op.name.index()); };
  forEachTwin<OpSummary>(
      table.ops, recomputed.ops, keyOf, [&](OpSummary& op, const OpSummary& twin) {
        if (!isIncomplete(op, table)) return;
        const Symbol group = op.group;  // a trace has only its last digits
        op = twin;
        op.group = group;
        op.firstTransfer = table.transfers.size();
        std::ranges::copy(transfersOf(twin, recomputed), std::back_inserter(table.transfers));
      });
}

void replaceIncompleteRows(LinkTable& table, std::span<const Link> recomputed) {
  const auto keyOf = [](const Link& link) {
    return std::tuple(link.step, link.name.index(), link.group.index(), link.source,
                      link.destination);
  };
  forEachTwin(table.links, recomputed, keyOf, [](Link& link, const Link& twin) {
    if (lacksSizeOrTime(link)) link = twin;
  });
}

std::size_t settleBlanks(OpTable& table) {
  std::size_t incomplete = 0;
  for (OpSummary& op : table.ops) {
    if (isIncomplete(op, table)) ++incomplete;
    settleTimes(op);
    settleTransfers(op, table);
  }
  std::erase_if(table.ops, [](const OpSummary& op) { return isBlank(op.elapsedMs); });
  return incomplete;
}

std::size_t settleBlanks(LinkTable& table) {
  return std::erase_if(table.links, lacksSizeOrTime<Link>);
}

}  // namespace rankscope::input
