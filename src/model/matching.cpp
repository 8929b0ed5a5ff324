#include "rankscope/matching.hpp"
#include "rankscope/ranking.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <cstdlib>
#include <map>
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
  Ns ready = span.start;  ///< when it and its partners so far had all started, on its own clock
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

/// From 1 for ends that coincide toward 0.
double closeness(Ns distance) {
  constexpr double kCloseNs = 300'000;
  return 1 / (1 + static_cast<double>(distance) / kCloseNs);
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

struct Fit {
  double share = 0;  ///< of the ops that have another ending with them
  double closeness = 0;
};

Fit fitOf(const Neighbours& pair) {
  constexpr std::size_t kScored = 128;
  const std::span scored = leading(*pair.first, kScored);
  Fit fit;
  std::size_t matched = 0;
  for (std::size_t i = 0; i < scored.size(); ++i) {
    // Nearly all offsets that are tried are hopeless, and show it early.
    constexpr std::size_t kTrial = 8;
    if (i == kTrial && matched < 2 && pair.first->size() < 3 * pair.second->size()) return {};
    double best = 0;
    forEndingWith(pair, scored[i], [&](const Transfer&, Ns distance) {
      best = std::max(best, closeness(distance));
    });
    fit.closeness += best;
    matched += best > 0 ? 1 : 0;
  }
  fit.share = static_cast<double>(matched) / static_cast<double>(std::max<std::size_t>(
                                                 1, std::min(scored.size(), pair.second->size())));
  return fit;
}

/// The offset at which most ops end together. A pipeline repeats itself, but an offset that is
/// wrong by a period leaves ops over and fits the rest less closely. A `known` offset is only
/// corrected, and only if it fits badly: a middle stage shares half its ops with each neighbour.
Ns estimateOffset(Transfers& first, Transfers& second, std::optional<Ns> known) {
  constexpr std::size_t kFirstTried = 6;
  constexpr std::size_t kSecondTried = 24;
  constexpr Ns kLargestCorrection = 20'000'000;
  Ns best = known.value_or(0);
  const Fit given = fitOf({&first, &second, best});
  if (known && given.share > 0.2) return best;
  double toBeat = known ? 2 * given.closeness + 1 : given.closeness;
  for (const Transfer& a : leading(first, kFirstTried)) {
    for (const Transfer& b : leading(second, kSecondTried)) {
      const Ns offset = b.span.end - a.span.end;
      if (!complement(a.kind, b.kind) || (known && std::abs(offset - *known) > kLargestCorrection))
        continue;
      const double fit = fitOf({&first, &second, offset}).closeness;
      if (fit > toBeat) std::tie(best, toBeat) = std::pair(offset, fit);
    }
  }
  return best;
}

/// The ends of a chain have half as many ops as its middle. In a ring, they have about as many.
bool isChain(const std::vector<Transfers>& transfers) {
  std::size_t most = 0;
  for (const Transfers& ops : transfers) most = std::max(most, ops.size());
  return transfers.front().size() * 3 <= most * 2 && transfers.back().size() * 3 <= most * 2;
}

std::vector<Neighbours> neighboursOf(std::span<const Member> members,
                                     std::vector<Transfers>& transfers) {
  const auto count = static_cast<std::uint32_t>(members.size());
  std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
  for (std::uint32_t member = 0; member < count; ++member) {
    for (const std::uint32_t peer : members[member].peers) pairs.insert(std::minmax(member, peer));
  }
  if (pairs.empty()) {
    for (std::uint32_t member = 1; member < count; ++member) pairs.emplace(member - 1, member);
    if (!isChain(transfers)) pairs.emplace(0, count - 1);
  }
  std::vector<Neighbours> neighbours;
  for (const auto& [a, b] : pairs) {
    if (a == b) continue;
    std::optional<Ns> known;
    if (members[a].clockOffset && members[b].clockOffset)
      known = *members[b].clockOffset - *members[a].clockOffset;
    neighbours.push_back(
        {&transfers[a], &transfers[b], estimateOffset(transfers[a], transfers[b], known)});
  }
  return neighbours;
}

void join(const Neighbours& pair, Transfer& first, Transfer& second, std::vector<OpPair>& pairs) {
  first.paired = second.paired = true;
  first.ready = std::max(first.ready, second.span.start - pair.offset);
  second.ready = std::max(second.ready, first.span.start + pair.offset);
  pairs.push_back({first.ref, second.ref});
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
    const Neighbours* pair;
    Transfer* first;
    Transfer* second;
  };
  std::vector<Candidate> candidates;
  for (const Neighbours& pair : neighbours) {
    for (Transfer& op : *pair.first) {
      forEndingWith(pair, op, [&](Transfer& other, Ns distance) {
        candidates.push_back({distance, &pair, &op, &other});
      });
    }
  }
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return a.distance < b.distance; });
  for (const Candidate& candidate : candidates) {
    if (!candidate.first->paired && !candidate.second->paired) {
      join(*candidate.pair, *candidate.first, *candidate.second, pairs);
    }
  }
}

/// All ops of a chain's end go to its one neighbour, whose others then go to the next. Taking the
/// pairs in that order keeps apart transfers that a pipeline in lockstep ends at the same moment.
void matchFromEnds(std::vector<Neighbours> open, std::vector<OpPair>& pairs) {
  std::map<const Transfers*, int> degrees;
  for (const Neighbours& pair : open) {
    ++degrees[pair.first];
    ++degrees[pair.second];
  }
  // The place of a rank without a dump is no end: its neighbours' ops with it stay unmatched.
  const auto isEnd = [&](const Transfers* member) {
    return degrees[member] == 1 && !member->empty();
  };
  for (bool peeled = true; peeled;) {
    peeled = std::erase_if(open, [&](const Neighbours& pair) {
               if (pair.first->empty() || pair.second->empty() ||
                   !(isEnd(pair.first) || isEnd(pair.second)))
                 return false;
               matchByEnds({&pair, 1}, pairs);
               --degrees[pair.first];
               --degrees[pair.second];
               return true;
             }) > 0;
  }
  matchByEnds(open, pairs);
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
      join(pair, *a, *b, pairs);
    } else {
      ++(firstSends ? b : a);
    }
  }
}

/// A batch that talks to both neighbours ends with the later only, so ends do not tell its other
/// partner. Of the batches that ran together, as many as possible are paired one to one, and of
/// equally many those that end closest.
void matchBatchesInOrder(const Neighbours& pair, std::vector<OpPair>& pairs) {
  struct Step {
    Transfer* first;
    Transfer* second;
    std::size_t before;  ///< the number of earlier steps that share neither op
    double best;         ///< the weight of the best choice up to here
  };
  std::vector<Step> steps;
  const auto bestOf = [&](std::size_t count) { return count == 0 ? 0 : steps[count - 1].best; };
  std::size_t apart = 0;
  for (auto a = pair.first->begin(), b = pair.second->begin();
       a != pair.first->end() && b != pair.second->end();) {
    const Interval other = pair.secondSpan(*b);
    if (a->kind == OpKind::BatchSendRecv && b->kind == a->kind && overlap(a->span, other, 0)) {
      while (apart < steps.size() && steps[apart].first != &*a && steps[apart].second != &*b)
        ++apart;
      const double weight = 1 + closeness(std::abs(other.end - a->span.end)) / 2;
      steps.push_back({&*a, &*b, apart, std::max(bestOf(steps.size()), bestOf(apart) + weight)});
    }
    ++(a->span.end < other.end ? a : b);
  }
  for (std::size_t count = steps.size(); count > 0;) {
    const Step& step = steps[count - 1];
    const bool isTaken = step.best > bestOf(count - 1);
    if (isTaken) join(pair, *step.first, *step.second, pairs);
    count = isTaken ? step.before : count - 1;
  }
}

/// A batch that ended long after its partners had started was waiting for one more: the one that
/// started just before it ended.
void matchReleasers(const Neighbours& pair, std::vector<OpPair>& pairs) {
  const auto releases = [](Ns start, const Transfer& op) {
    return op.kind == OpKind::BatchSendRecv && start > op.ready + kEndTolerance &&
           op.span.end - kEndTolerance <= start && start <= op.span.end + kClockSlack;
  };
  auto from = pair.second->begin();
  for (Transfer& op : *pair.first) {
    while (from != pair.second->end() && pair.secondSpan(*from).end + kClockSlack < op.span.start)
      ++from;
    for (auto other = from;
         other != pair.second->end() && pair.secondSpan(*other).start <= op.span.end + kClockSlack;
         ++other) {
      if (releases(pair.secondSpan(*other).start, op) ||
          releases(op.span.start + pair.offset, *other))
        join(pair, op, *other, pairs);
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
  matchFromEnds(neighbours, pairs);
  const bool batchesArePaired = batchesPairUp(transfers);
  for (const Neighbours& pair : neighbours) {
    matchBuffered(pair, OpKind::Send, pairs);
    matchBuffered(pair, OpKind::Receive, pairs);
    if (!batchesArePaired) matchBatchesInOrder(pair, pairs);
  }
  for (const Neighbours& pair : neighbours) {
    if (!batchesArePaired) matchReleasers(pair, pairs);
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
