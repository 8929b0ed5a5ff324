#include "input/summaries/damage.hpp"

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cmath>
#include <set>
#include <span>
#include <tuple>

#include "input/plausible_times.hpp"
#include "input/summaries/fields.hpp"

namespace rankscope::input {
namespace {

constexpr double kLongestMs = kLongestDuration / 1e6;
constexpr double kLargestMb = 1e10;
/// A difference of two rounded figures may be this far below zero.
constexpr double kRounding = 1e-3;

/// False for `kBlank`.
bool isOutside(double figure, double largest) {
  return figure < -kRounding || figure > largest;
}

bool blankIfImpossible(auto& traffic) {
  if (!isOutside(traffic.sizeMb, kLargestMb) && !isOutside(traffic.timeMs, kLongestMs)) {
    return false;
  }
  traffic.sizeMb = traffic.timeMs = kBlank;
  return true;
}

/// Idle time is what the others leave, which may be less than nothing.
bool hasImpossibleTime(const OpSummary& op) {
  return isOutside(op.elapsedMs, kLongestMs) || isOutside(op.transitMs, kLongestMs) ||
         isOutside(op.waitMs, kLongestMs) || isOutside(op.synchronizationMs, kLongestMs) ||
         std::abs(op.idleMs) > kLongestMs;
}

/// A transport lists each packet size once, so rows that were doubled repeat its first.
std::size_t dropRepeatedPackets(OpSummary& op, std::vector<OpTransfer>& transfers) {
  const std::span own = std::span(transfers).subspan(op.firstTransfer, op.transferCount);
  const OpTransfer* first = nullptr;
  const auto repeatsFirst = [&](const OpTransfer& row) {
    if (first != nullptr && first->transport == row.transport)
      return first->packetMb == row.packetMb;
    first = &row;
    return false;
  };
  if (std::ranges::none_of(own, repeatsFirst)) return 0;

  std::set<std::pair<Transport, double>> seen;
  const std::size_t repeats =
      own.end() - std::remove_if(own.begin(), own.end(), [&](const OpTransfer& row) {
        return !isBlank(row.packetMb) && !seen.emplace(row.transport, row.packetMb).second;
      });
  op.transferCount -= repeats;
  return repeats;
}

}  // namespace

std::size_t dropRepeats(OpTable& table) {
  // Nearly every name occurs once, and only the others are worth looking up.
  std::vector<std::uint32_t> uses;
  for (const OpSummary& op : table.ops) {
    if (uses.size() <= op.name.index()) uses.resize(2 * std::size_t{op.name.index()} + 1);
    ++uses[op.name.index()];
  }
  using Key = std::tuple<std::uint32_t, std::uint32_t, StepId, Ns>;
  tsl::robin_pg_map<Key, std::size_t, boost::hash<Key>> places;
  std::size_t kept = 0;
  std::size_t repeats = 0;
  for (OpSummary op : table.ops) {
    repeats += dropRepeatedPackets(op, table.transfers);
    if (uses[op.name.index()] > 1) {
      const auto [first, isNew] =
          places.emplace(Key(op.name.index(), op.group.index(), op.step, op.start), kept);
      if (!isNew) {
        // Either copy may have been given the bandwidth rows.
        if (op.transferCount > table.ops[first->second].transferCount)
          table.ops[first->second] = op;
        ++repeats;
        continue;
      }
    }
    table.ops[kept++] = op;
  }
  table.ops.resize(kept);
  return repeats;
}

std::size_t dropRepeats(LinkTable& table) {
  using Key =
      std::tuple<StepId, std::uint32_t, std::uint32_t, std::int32_t, std::int32_t, double, double>;
  tsl::robin_pg_set<Key, boost::hash<Key>> seen(2 * table.links.size());
  return std::erase_if(table.links, [&](const Link& link) {
    return !isBlank(link.sizeMb + link.timeMs) &&
           !seen.emplace(link.step, link.name.index(), link.group.index(), link.source,
                         link.destination, link.sizeMb, link.timeMs)
                .second;
  });
}

std::size_t blankImpossible(OpTable& table) {
  const RecordingTime recorded(table.ops, [](const OpSummary& op) {
    return op.start != 0 ? std::optional(op.start) : std::nullopt;
  });
  std::size_t rows = 0;
  for (OpSummary& op : table.ops) {
    const bool isMisplaced = op.start != 0 && !recorded.isNear(op.start);
    if (!isMisplaced && !hasImpossibleTime(op)) continue;
    ++rows;
    op.elapsedMs = op.transitMs = op.waitMs = op.synchronizationMs = op.idleMs = kBlank;
  }
  for (OpTransfer& transfer : table.transfers) rows += blankIfImpossible(transfer) ? 1 : 0;
  return rows;
}

std::size_t blankImpossible(LinkTable& table) {
  std::size_t rows = 0;
  for (Link& link : table.links) rows += blankIfImpossible(link) ? 1 : 0;
  return rows;
}

}  // namespace rankscope::input
