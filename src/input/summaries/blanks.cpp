#include "input/summaries/blanks.hpp"

#include <algorithm>
#include <array>
#include <span>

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

/// Returns whether all are kept.
bool settleTransfers(OpSummary& op, std::vector<OpTransfer>& transfers) {
  const std::span own = std::span(transfers).subspan(op.firstTransfer, op.transferCount);
  for (OpTransfer& transfer : own) {
    if (isBlank(transfer.bandwidth)) transfer.bandwidth = ratio(transfer.sizeMb, transfer.timeMs);
    // A transport without packets has none of these.
    zeroIfBlank(transfer.largePacketRatio);
    zeroIfBlank(transfer.packetMb);
    zeroIfBlank(transfer.packetTimeMs);
  }
  const auto end = std::remove_if(own.begin(), own.end(), lacksSizeOrTime<OpTransfer>);
  op.transferCount = end - own.begin();
  return end == own.end();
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

std::size_t settleBlanks(OpTable& table) {
  std::size_t incomplete = 0;
  for (OpSummary& op : table.ops) {
    const bool hasTimes = settleTimes(op);
    if (!settleTransfers(op, table.transfers) || !hasTimes) ++incomplete;
  }
  std::erase_if(table.ops, [](const OpSummary& op) { return isBlank(op.elapsedMs); });
  return incomplete;
}

std::size_t settleBlanks(LinkTable& table) {
  return std::erase_if(table.links, lacksSizeOrTime<Link>);
}

}  // namespace rankscope::input
