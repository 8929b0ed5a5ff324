#include "rankscope/matching.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <tuple>
#include <utility>

namespace rankscope {
namespace {

// The ends of one transfer finish up to 3 ms apart on synchronised clocks.
constexpr Ns kEndTolerance = 4'000'000;
// How far two ops that ran together may seem apart through errors of the clocks.
constexpr Ns kClockSlack = 1'000'000;
// Bounds the work for one op where many end within the tolerance.
constexpr std::size_t kNearestEnds = 4;

struct Transfer {
  Interval span;
  OpKind kind;
  OpRef ref;
  bool paired = false;
};
using Transfers = std::vector<Transfer>;

/// Two members that may talk, and what to subtract from the second's times to reach the first's.
struct Neighbours {
  Transfers* first;
  Transfers* second;
  Ns offset;

  Interval secondSpan(const Transfer& op) const {
    return {op.span.start - offset, op.span.end - offset};
  }
};

bool complement(OpKind a, OpKind b) {
  return a != b || a == OpKind::BatchSendRecv;
}

bool overlap(Interval a, Interval b, Ns slack) {
  return a.start <= b.end + slack && b.start <= a.end + slack;
}

/// By end.
Transfers transfersOf(const Member& member, std::uint32_t index) {
  Transfers transfers;
  for (std::uint32_t op = 0; op < member.ops.size(); ++op) {
    const TimedOp& timed = member.ops[op];
    if (isPointToPoint(timed.kind)) transfers.push_back({timed.span, timed.kind, {index, op}});
  }
  std::stable_sort(transfers.begin(), transfers.end(),
                   [](const Transfer& a, const Transfer& b) { return a.span.end < b.span.end; });
  return transfers;
}

/// Calls `visit(other, distance)` for the second's ops that could be the other end of `op`.
void forEndingWith(const Neighbours& pair, const Transfer& op, const auto& visit) {
  Transfers& others = *pair.second;
  const auto after = static_cast<std::size_t>(
      std::partition_point(
          others.begin(), others.end(),
          [&](const Transfer& other) { return pair.secondSpan(other).end < op.span.end; }) -
      others.begin());
  const std::size_t end = std::min(others.size(), after + kNearestEnds);
  for (std::size_t i = after - std::min(after, kNearestEnds); i < end; ++i) {
    const Interval span = pair.secondSpan(others[i]);
    const Ns distance = std::abs(span.end - op.span.end);
    if (distance <= kEndTolerance && complement(op.kind, others[i].kind) &&
        overlap(op.span, span, kClockSlack)) {
      visit(others[i], distance);
    }
  }
}

/// The offset at which most ops end together. A pipeline repeats itself, but an offset that is
/// wrong by a period leaves ops over and fits the rest less closely.
Ns estimateOffset(Transfers& first, Transfers& second) {
  constexpr std::size_t kFirstTried = 6;
  constexpr std::size_t kSecondTried = 24;
  constexpr std::size_t kScored = 128;
  constexpr double kCloseNs = 300'000;
  const auto score = [&](Ns offset) {
    double total = 0;
    for (const Transfer& op : std::span(first).first(std::min(first.size(), kScored))) {
      double best = 0;
      forEndingWith({&first, &second, offset}, op, [&](const Transfer&, Ns distance) {
        best = std::max(best, 1 / (1 + static_cast<double>(distance) / kCloseNs));
      });
      total += best;
    }
    return total;
  };
  Ns best = 0;
  double bestScore = score(0);
  for (const Transfer& a : std::span(first).first(std::min(first.size(), kFirstTried))) {
    for (const Transfer& b : std::span(second).first(std::min(second.size(), kSecondTried))) {
      if (!complement(a.kind, b.kind)) continue;
      const double fit = score(b.span.end - a.span.end);
      if (fit > bestScore) std::tie(best, bestScore) = std::pair(b.span.end - a.span.end, fit);
    }
  }
  return best;
}

std::vector<Neighbours> neighboursOf(std::span<const Member> members,
                                     std::vector<Transfers>& transfers) {
  const auto count = static_cast<std::uint32_t>(members.size());
  std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
  for (std::uint32_t member = 0; member < count; ++member) {
    for (const std::uint32_t peer : members[member].peers) pairs.insert(std::minmax(member, peer));
  }
  if (pairs.empty()) {
    for (std::uint32_t member = 0; member < count; ++member) {
      pairs.insert(std::minmax({member, (member + 1) % count}));
    }
  }
  std::vector<Neighbours> neighbours;
  for (const auto& [a, b] : pairs) {
    if (a == b) continue;
    const bool isAligned = members[a].clockOffset && members[b].clockOffset;
    neighbours.push_back({&transfers[a], &transfers[b],
                          isAligned ? *members[b].clockOffset - *members[a].clockOffset
                                    : estimateOffset(transfers[a], transfers[b])});
  }
  return neighbours;
}

void join(Transfer& a, Transfer& b, std::vector<OpPair>& pairs) {
  a.paired = b.paired = true;
  pairs.push_back({a.ref, b.ref});
}

/// Between two ranks the k-th send meets the k-th receive. False if their counts disagree.
bool matchByOrder(std::span<const Member> members, std::vector<OpPair>& pairs) {
  const auto opsOf = [&](std::uint32_t member, OpKind kind) {
    std::vector<OpRef> refs;
    for (std::uint32_t op = 0; op < members[member].ops.size(); ++op) {
      if (members[member].ops[op].kind == kind) refs.push_back({member, op});
    }
    return refs;
  };
  for (const auto& [here, there] :
       {std::pair(OpKind::Send, OpKind::Receive), std::pair(OpKind::Receive, OpKind::Send),
        std::pair(OpKind::BatchSendRecv, OpKind::BatchSendRecv)}) {
    const std::vector<OpRef> first = opsOf(0, here);
    const std::vector<OpRef> second = opsOf(1, there);
    if (first.size() != second.size()) {
      pairs.clear();
      return false;
    }
    for (std::size_t i = 0; i < first.size(); ++i) pairs.push_back({first[i], second[i]});
  }
  return true;
}

/// The closest ends first.
void matchByEnds(std::span<const Neighbours> neighbours, std::vector<OpPair>& pairs) {
  struct Candidate {
    Ns distance;
    Transfer* first;
    Transfer* second;
  };
  std::vector<Candidate> candidates;
  for (const Neighbours& pair : neighbours) {
    for (Transfer& op : *pair.first) {
      forEndingWith(pair, op, [&](Transfer& other, Ns distance) {
        candidates.push_back({distance, &op, &other});
      });
    }
  }
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return a.distance < b.distance; });
  for (const Candidate& candidate : candidates) {
    if (!candidate.first->paired && !candidate.second->paired)
      join(*candidate.first, *candidate.second, pairs);
  }
}

/// A buffered send ends before its receive begins: what is left is matched in order.
void matchBuffered(const Neighbours& pair, OpKind firstKind, std::vector<OpPair>& pairs) {
  const auto nextFree = [](Transfers& ops, auto from, auto isWanted) {
    return std::find_if(from, ops.end(),
                        [&](const Transfer& op) { return !op.paired && isWanted(op.kind); });
  };
  auto a = pair.first->begin();
  auto b = pair.second->begin();
  while (true) {
    a = nextFree(*pair.first, a, [&](OpKind kind) { return kind == firstKind; });
    b = nextFree(*pair.second, b,
                 [&](OpKind kind) { return kind != firstKind && kind != OpKind::BatchSendRecv; });
    if (a == pair.first->end() || b == pair.second->end()) return;
    const bool firstSends = firstKind == OpKind::Send;
    const Interval send = firstSends ? a->span : pair.secondSpan(*b);
    const Interval receive = firstSends ? pair.secondSpan(*b) : a->span;
    if (send.start <= receive.end + kClockSlack) {
      join(*a, *b, pairs);
    } else {
      ++(firstSends ? b : a);
    }
  }
}

/// A batch that talks to both neighbours ends with the later only. Its partners are then taken to
/// be all that were under way while it was.
void matchByOverlap(const Neighbours& pair, std::vector<OpPair>& pairs) {
  auto from = pair.second->begin();
  for (Transfer& op : *pair.first) {
    while (from != pair.second->end() && pair.secondSpan(*from).end < op.span.start) ++from;
    for (auto other = from;
         other != pair.second->end() && pair.secondSpan(*other).start <= op.span.end; ++other) {
      if (op.kind == OpKind::BatchSendRecv && other->kind == op.kind) join(op, *other, pairs);
    }
  }
}

bool batchesPairUp(const std::vector<Transfers>& transfers) {
  std::size_t batches = 0;
  std::size_t single = 0;
  for (const Transfers& ops : transfers) {
    for (const Transfer& op : ops) {
      if (op.kind != OpKind::BatchSendRecv) continue;
      ++batches;
      single += op.paired ? 0 : 1;
    }
  }
  return single * 10 <= batches;
}

}  // namespace

std::uint64_t nameKey(std::string_view opName) {
  return std::hash<std::string_view>{}(opName);
}

std::vector<std::vector<OpRef>> matchCollectives(std::span<const Member> members) {
  struct Named {
    std::vector<std::size_t> instances;  ///< of this name, in order
    std::uint32_t lastMember = 0;
    std::size_t seen = 0;  ///< by that member
  };
  std::vector<std::vector<OpRef>> instances;
  tsl::robin_map<std::uint64_t, Named> byName;
  for (std::uint32_t member = 0; member < members.size(); ++member) {
    for (std::uint32_t op = 0; op < members[member].ops.size(); ++op) {
      const TimedOp& timed = members[member].ops[op];
      if (isPointToPoint(timed.kind)) continue;
      Named& named = byName[timed.name];
      if (std::exchange(named.lastMember, member) != member) named.seen = 0;
      if (named.seen == named.instances.size()) {
        named.instances.push_back(instances.size());
        instances.emplace_back().reserve(std::min<std::size_t>(members.size() - member, 64));
      }
      instances[named.instances[named.seen++]].push_back({member, op});
    }
  }
  return instances;
}

std::vector<OpPair> matchTransfers(std::span<const Member> members) {
  std::vector<OpPair> pairs;
  if (members.size() < 2 || (members.size() == 2 && matchByOrder(members, pairs))) return pairs;

  std::vector<Transfers> transfers;
  for (std::uint32_t member = 0; member < members.size(); ++member) {
    transfers.push_back(transfersOf(members[member], member));
  }
  const std::vector<Neighbours> neighbours = neighboursOf(members, transfers);
  matchByEnds(neighbours, pairs);
  const bool batchesArePaired = batchesPairUp(transfers);
  for (const Neighbours& pair : neighbours) {
    matchBuffered(pair, OpKind::Send, pairs);
    matchBuffered(pair, OpKind::Receive, pairs);
    if (!batchesArePaired) matchByOverlap(pair, pairs);
  }
  const auto key = [](const OpPair& p) {
    return std::tie(p.first.member, p.second.member, p.first.op, p.second.op);
  };
  std::sort(pairs.begin(), pairs.end(),
            [&](const OpPair& a, const OpPair& b) { return key(a) < key(b); });
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  return pairs;
}

}  // namespace rankscope
