// Pairs sends with receives, by the surest evidence first.
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "facts/transfer_ends.hpp"

namespace rankscope {
namespace {

using namespace matching;

void join(const Neighbours& pair, Transfer& first, Transfer& second, std::vector<OpPair>& pairs) {
  first.pairedWith = pair.second;
  second.pairedWith = pair.first;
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

/// Captures that begin a step apart have equally many transfers too. Pairing them by order then
/// puts the clocks far from where they are known, or likely, to be.
bool orderFitsClocks(std::span<const Member> members, std::span<const OpPair> pairs) {
  if (pairs.empty()) return true;
  std::vector<OpSpans> spans;
  for (std::size_t i = 0; i < pairs.size(); i += pairs.size() / 32 + 1)
    spans.emplace_back(members[0].ops[pairs[i].first.op].span,
                       members[1].ops[pairs[i].second.op].span);
  const Ns implied = clockDifference(spans).offset;
  const Ns expected = members[0].clockOffset && members[1].clockOffset
                          ? *members[1].clockOffset - *members[0].clockOffset
                          : 0;
  if (std::abs(implied - expected) <= kWidestSkew) return true;

  std::vector<Transfers> transfers = transfersOf(members);
  const auto closenessAt = [&](Ns offset) {
    return closenessOf({&transfers.front(), &transfers.back(), offset});
  };
  return closenessAt(expected) <= closenessAt(implied) + 1;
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
    if (candidate.first->pairedWith == nullptr && candidate.second->pairedWith == nullptr) {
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

/// From the first to the last end of the transfers that are paired, on the first's clock. Absent
/// unless there are several.
std::optional<Interval> pairedStretch(const Neighbours& pair) {
  std::vector<Ns> ends;
  for (const Transfer& op : *pair.first) {
    if (op.pairedWith == pair.second) ends.push_back(op.span.end);
  }
  return ends.size() < 3 ? std::nullopt : std::optional(Interval{ends.front(), ends.back()});
}

/// A buffered send ends before its receive begins: what is left is matched in order.
void matchBuffered(const Neighbours& pair, OpKind firstKind, std::vector<OpPair>& pairs) {
  const auto nextFree = [](Transfers& ops, auto from, auto isWanted) {
    return std::find_if(from, ops.end(), [&](const Transfer& op) {
      return op.pairedWith == nullptr && isWanted(op.kind);
    });
  };
  const std::optional<Interval> paired = pairedStretch(pair);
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
    // A send is not overtaken by all the others: its receive came before that rank's capture.
    if (paired && send.end < paired->start && paired->end < receive.end) {
      ++(firstSends ? a : b);
    } else if (send.start <= receive.end + kClockSlack) {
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
      single += op.pairedWith == nullptr ? 1 : 0;
    }
  }
  return single * 10 <= batches;
}

std::vector<OpPair> matchWithoutEnds(std::span<const Member> members) {
  std::vector<OpPair> pairs;
  if (members.size() < 2 || linksAmong(members).empty()) return pairs;
  if (members.size() == 2 && matchByOrder(members, pairs) && orderFitsClocks(members, pairs))
    return pairs;
  pairs.clear();

  std::vector<Transfers> transfers = transfersOf(members);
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

bool namesItsEnds(const Member& member) {
  return member.ops.empty() ||
         (std::ranges::any_of(member.ends, [](const Ends& ends) { return ends.own >= 0; }) &&
          std::ranges::none_of(member.ends, &Ends::namesMore));
}

/// Each two ranks apart, which leaves no partner to guess.
std::vector<OpPair> matchByRecordedEnds(std::span<const Member> members) {
  struct Side {
    std::vector<TimedOp> ops;
    std::vector<OpRef> refs;
  };
  std::map<std::pair<std::int32_t, std::int32_t>, std::array<Side, 2>> links;
  for (std::uint32_t member = 0; member < members.size(); ++member) {
    for (std::uint32_t op = 0; op < members[member].ends.size(); ++op) {
      const Ends& ends = members[member].ends[op];
      for (const std::int32_t other : {ends.other, ends.another}) {
        if (other < 0) continue;
        Side& side = links[std::minmax(ends.own, other)][ends.own < other ? 0 : 1];
        side.ops.push_back(members[member].ops[op]);
        side.refs.push_back({member, op});
      }
    }
  }
  std::vector<OpPair> pairs;
  for (const auto& [ranks, sides] : links) {
    if (sides[0].ops.empty() || sides[1].ops.empty()) continue;
    const auto memberOf = [&](const Side& side) {
      return Member{side.ops, members[side.refs.front().member].clockOffset};
    };
    for (const OpPair& pair :
         matchWithoutEnds(std::array{memberOf(sides[0]), memberOf(sides[1])})) {
      const OpRef a = sides[0].refs[pair.first.op];
      const OpRef b = sides[1].refs[pair.second.op];
      pairs.push_back(a.member < b.member ? OpPair{a, b} : OpPair{b, a});
    }
  }
  return pairs;
}

}  // namespace

std::vector<OpPair> matchTransfers(std::span<const Member> members) {
  return std::ranges::all_of(members, namesItsEnds) ? matchByRecordedEnds(members)
                                                    : matchWithoutEnds(members);
}

}  // namespace rankscope
