#include "rankscope/matching.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>
#include <set>

#include "facts/clocks.hpp"

namespace rankscope {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

constexpr Ns kMs = 1'000'000;

TimedOp op(OpKind kind, Ns startMs, Ns endMs, std::uint64_t name = 0) {
  return {{startMs * kMs, endMs * kMs}, name, kind};
}

std::vector<Member> membersOf(const std::vector<std::vector<TimedOp>>& ops,
                              std::optional<Ns> offset = 0) {
  std::vector<Member> members;
  members.reserve(ops.size());
  for (const std::vector<TimedOp>& own : ops) members.push_back({own, offset});
  return members;
}

TEST(MatchCollectives, GoesByNameAndThenByOrder) {
  const auto reduce = [](std::uint64_t name) { return op(OpKind::AllReduce, 0, 1, name); };
  const std::vector<std::vector<TimedOp>> ops{{reduce(7), reduce(8), reduce(8)},
                                              {op(OpKind::Send, 0, 1, 7), reduce(8), reduce(8)}};
  EXPECT_THAT(matchCollectives(membersOf(ops)),
              ElementsAre(ElementsAre(OpRef{0, 0}), ElementsAre(OpRef{0, 1}, OpRef{1, 1}),
                          ElementsAre(OpRef{0, 2}, OpRef{1, 2})));
}

/// A job whose steps repeat, but for 1% of jitter. Its collectives end up to 40 us apart.
class RepeatingJob {
 public:
  RepeatingJob(int steps, int opsPerStep, unsigned seed) : random_(seed) {
    Ns now = 0;
    for (int i = 0; i < steps * opsPerStep; ++i) {
      const Ns work = (300 / opsPerStep + i % opsPerStep % 3) * kMs;
      ends_.push_back(now += work + upTo(work / 100));
      kinds_.push_back(i % opsPerStep % 4 == 3 ? OpKind::AllGather : OpKind::AllReduce);
    }
  }

  /// Adds a rank that records the ops from `first` to `last`, but `lost`, and numbers them itself.
  void record(int first, int last, Ns clock, int lost = -1, std::uint64_t number = 0) {
    std::vector<TimedOp>& own = ops_.emplace_back();
    std::vector<int>& truth = truth_.emplace_back();
    for (int i = first; i < last; ++i) {
      if (i == lost) continue;
      const Ns end = ends_[i] + clock + upTo(40'000);
      own.push_back({{end - kMs / 2 - upTo(kMs), end},
                     16 * number++ + static_cast<std::uint64_t>(kinds_[i]),
                     kinds_[i]});
      truth.push_back(i);
    }
  }

  /// Whether each collective that was recorded is one instance.
  bool isMatched(std::optional<Ns> offset = std::nullopt) const {
    std::set<int> seen;
    return std::ranges::all_of(matchCollectives(membersOf(ops_, offset)), [&](const auto& refs) {
      const int truth = truth_[refs[0].member][refs[0].op];
      return seen.insert(truth).second &&
             std::ranges::all_of(refs, [&](OpRef r) { return truth_[r.member][r.op] == truth; });
    });
  }

 private:
  Ns upTo(Ns most) { return static_cast<Ns>(random_() % (most + 1)); }

  std::mt19937 random_;
  std::vector<Ns> ends_;
  std::vector<OpKind> kinds_;
  std::vector<std::vector<TimedOp>> ops_;
  std::vector<std::vector<int>> truth_;
};

TEST(MatchCollectives, AlignsRanksThatStartApartAndNumberFromZero) {
  EXPECT_TRUE(rc::check([] {
    const int perStep = *rc::gen::inRange(4, 40);
    RepeatingJob job(8, perStep, *rc::gen::arbitrary<unsigned>());
    const bool shareAClock = *rc::gen::arbitrary<bool>();
    for (int rank = 0; rank < 4; ++rank) {
      const int first = perStep * *rc::gen::inRange(0, 3);
      job.record(first, first + 6 * perStep, shareAClock ? 0 : *rc::gen::inRange<Ns>(0, 50 * kMs));
    }
    RC_ASSERT(job.isMatched());
  }));
}

TEST(MatchCollectives, KeepsRightNamesWhateverTheClocks) {
  EXPECT_TRUE(rc::check([] {
    const int perStep = *rc::gen::inRange(1, 40);
    const int steps = *rc::gen::inRange(1, 6);
    RepeatingJob job(steps, perStep, *rc::gen::arbitrary<unsigned>());
    for (int rank = 0; rank < 4; ++rank)
      job.record(0, steps * perStep, *rc::gen::inRange<Ns>(0, 700 * kMs));
    RC_ASSERT(job.isMatched());
  }));
}

TEST(MatchCollectives, AlignsRanksWhoseClocksAreAnHourApart) {
  RepeatingJob job(7, 20, 1);
  job.record(20, 140, 0);
  job.record(0, 120, 3'600'000 * kMs);
  job.record(0, 120, 3'600'000 * kMs);
  EXPECT_TRUE(job.isMatched());
}

TEST(MatchCollectives, MendsTheNumbersAfterALostRecord) {
  for (const int lost : {0, 7, 50, 98}) {
    RepeatingJob job(5, 20, 1);
    job.record(0, 100, 0, 30);
    job.record(0, 100, 20 * kMs, lost);
    job.record(0, 100, 0);
    EXPECT_TRUE(job.isMatched()) << lost;
  }
}

TEST(MatchCollectives, AlignsRanksThatShareNoName) {
  for (const int perStep : {1, 2, 20}) {
    RepeatingJob job(1, perStep, 1);
    job.record(0, perStep, 0);
    job.record(0, perStep, 30 * kMs, -1, 1000);
    EXPECT_TRUE(job.isMatched()) << perStep;
  }
}

TEST(MatchCollectives, LeavesApartRanksThatRecordedDifferentSteps) {
  RepeatingJob job(4, 2, 1);
  job.record(0, 2, 0);
  job.record(6, 8, 0, -1, 6);
  EXPECT_TRUE(job.isMatched());
}

TEST(MatchCollectives, AlignsEvenTwoOpsByKnownClocks) {
  RepeatingJob job(3, 1, 1);
  job.record(0, 2, 0);
  job.record(1, 3, 0);
  EXPECT_TRUE(job.isMatched(0));
}

TEST(ClockSolver, ChainsOffsetsAndKeepsAHostOnOneClock) {
  const auto meetings = [](Ns offset) {
    std::vector<OpSpans> ops;
    for (const Ns end : {10 * kMs, 20 * kMs, 30 * kMs})
      ops.push_back({{end - 3 * kMs, end}, {end - kMs + offset, end + offset}});
    return ops;
  };
  ClockSolver solver({0, 1, 1, 2, 3});
  solver.addMeetings(0, 1, meetings(40 * kMs));
  solver.addMeetings(1, 2, meetings(kMs / 10));
  solver.addMeetings(3, 2, meetings(15 * kMs));
  std::vector<std::pair<Ns, int>> clocks;
  for (const auto [offset, anchor] : solver.solve()) clocks.emplace_back(offset / kMs, anchor);
  EXPECT_THAT(clocks, ElementsAre(Pair(0, 0), Pair(40, 0), Pair(40, 0), Pair(25, 0), Pair(0, 4)));
}

TEST(MatchTransfers, DoesNotPairByOrderCapturesThatBeginAStepApart) {
  std::vector<std::vector<TimedOp>> ops(2);
  const std::vector<Ns> ends{100, 203, 301, 406, 502, 609};
  for (std::size_t i = 0; i < 5; ++i) {
    ops[0].push_back(op(OpKind::Send, ends[i] - 1, ends[i]));
    ops[1].push_back(op(OpKind::Receive, ends[i + 1] - 9, ends[i + 1]));
  }
  EXPECT_THAT(matchTransfers(membersOf(ops)),
              ElementsAre(OpPair{{0, 1}, {1, 0}}, OpPair{{0, 2}, {1, 1}}, OpPair{{0, 3}, {1, 2}},
                          OpPair{{0, 4}, {1, 3}}));
}

TEST(MatchTransfers, DoesNotPairRanksThatSendToOthers) {
  const std::vector<std::vector<TimedOp>> ops(2, {op(OpKind::BatchSendRecv, 0, 1)});
  std::vector<Member> members = membersOf(ops);
  members[0].hasAbsentPeer = members[1].hasAbsentPeer = true;
  EXPECT_THAT(matchTransfers(members), IsEmpty());
}

TEST(MatchTransfers, FollowsTheEndsThatBatchesName) {
  // All end together, and the rank in the middle of the pipeline is the first member.
  const std::vector<std::vector<TimedOp>> ops(3, {op(OpKind::BatchSendRecv, 0, 1)});
  const std::vector<Ends> ends{{1, 0, 2}, {0, 1}, {2, 1}};
  std::vector<Member> members = membersOf(ops);
  for (std::size_t i = 0; i < 3; ++i) members[i].ends = std::span(ends).subspan(i, 1);
  EXPECT_THAT(matchTransfers(members),
              UnorderedElementsAre(OpPair{{0, 0}, {1, 0}}, OpPair{{0, 0}, {2, 0}}));
}

TEST(MatchTransfers, PairsTwoRanksByOrderWhateverTheirClocks) {
  const std::vector<std::vector<TimedOp>> ops{
      {op(OpKind::Send, 0, 1), op(OpKind::Receive, 2, 9)},
      {op(OpKind::Receive, 500, 501), op(OpKind::Send, 508, 509)}};
  EXPECT_THAT(matchTransfers(membersOf(ops, std::nullopt)),
              UnorderedElementsAre(OpPair{{0, 0}, {1, 0}}, OpPair{{0, 1}, {1, 1}}));
}

TEST(MatchTransfers, PairsABufferedSendWithALaterReceive) {
  const std::vector<std::vector<TimedOp>> ops{
      {op(OpKind::Send, 0, 1)},
      {op(OpKind::Receive, 30, 31), op(OpKind::Send, 60, 61)},
      {op(OpKind::Receive, 0, 61)}};
  EXPECT_THAT(matchTransfers(membersOf(ops)),
              ElementsAre(OpPair{{0, 0}, {1, 0}}, OpPair{{1, 1}, {2, 0}}));
}

TEST(MatchTransfers, GivesABatchBothItsNeighbours) {
  const std::vector<std::vector<TimedOp>> ops{{op(OpKind::BatchSendRecv, 0, 11)},
                                              {op(OpKind::BatchSendRecv, 10, 51)},
                                              {op(OpKind::BatchSendRecv, 50, 51)}};
  EXPECT_THAT(matchTransfers(membersOf(ops)),
              ElementsAre(OpPair{{0, 0}, {1, 0}}, OpPair{{1, 0}, {2, 0}}));
}

TEST(MatchTransfers, RecoversAnyForwardPipelineOnUnknownClocks) {
  EXPECT_TRUE(rc::check([] {
    const auto stages = *rc::gen::inRange<std::uint32_t>(3, 6);
    const int microbatches = *rc::gen::inRange(4, 9);
    std::vector<std::vector<TimedOp>> ops(stages);
    std::vector<Ns> now(stages);
    std::vector<OpPair> expected;
    for (int microbatch = 0; microbatch < microbatches; ++microbatch) {
      for (std::uint32_t stage = 0; stage + 1 < stages; ++stage) {
        // Distinct at any size, so that no shift of the clocks fits as well as the true one.
        now[stage] += 20 + 7 * microbatch * microbatch + 3 * stage + *rc::gen::inRange(0, 3);
        const Ns end = std::max(now[stage], now[stage + 1]) + 1;
        expected.push_back({{stage, static_cast<std::uint32_t>(ops[stage].size())},
                            {stage + 1, static_cast<std::uint32_t>(ops[stage + 1].size())}});
        ops[stage].push_back(op(OpKind::Send, std::exchange(now[stage], end), end));
        ops[stage + 1].push_back(op(OpKind::Receive, std::exchange(now[stage + 1], end), end));
      }
    }
    for (std::vector<TimedOp>& own : ops) {
      const Ns offset = *rc::gen::inRange<Ns>(0, 50 * kMs);
      for (TimedOp& timed : own) timed.span = {timed.span.start + offset, timed.span.end + offset};
    }
    const std::vector<OpPair> found = matchTransfers(membersOf(ops, std::nullopt));
    RC_ASSERT(std::is_permutation(found.begin(), found.end(), expected.begin(), expected.end()));
  }));
}

}  // namespace
}  // namespace rankscope
